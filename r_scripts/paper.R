# Recomputes the paper's analyses with R alone, from the files that `pyspot reproduce` wrote.
#
#   Rscript paper.R FOLDER > numbers.csv
#
# It prints the columns study, quantity and value, with quantities named as in comparison.csv.

suppressMessages({
  library(lme4)
  library(LMERConvenienceFunctions)
})
options(contrasts = c("contr.sum", "contr.poly"))
folder <- c(commandArgs(trailingOnly = TRUE), ".")[1]
control <- lmerControl(optimizer = "bobyqa")
numbers <- NULL

read_runs <- function(name) {
  runs <- read.csv(file.path(folder, paste0(name, ".csv")))
  codes <- setdiff(names(runs), c("y", "yLog"))
  runs[codes] <- lapply(runs[codes], factor)
  runs
}
keep <- function(quantity, value) {
  if (length(quantity) < length(value)) quantity <- sprintf("%s [%d]", quantity, seq_along(value))
  numbers <<- rbind(numbers, data.frame(study, quantity, value = as.numeric(value))[!is.na(value), ])
}
keep_table <- function(name, table, columns, rows = sub("Residuals", "residual", trimws(rownames(table)))) {
  for (i in seq_along(columns)) keep(paste0(name, ": ", rows, ": ", columns[i]), table[, i])
}
keep_anova <- function(name, formula, runs) {
  table <- anova(aov(formula, runs))
  keep_table(name, table, c("df", "sum_squares", "mean_square", "F", "p"))
  table[["Mean Sq"]]
}
keep_fit <- function(name, fit) {
  keep(paste0(name, ": ", c("AIC", "BIC", "logLik", "REMLdev")), c(AIC(fit), BIC(fit), logLik(fit), REMLcrit(fit)))
  variances <- as.data.frame(VarCorr(fit))
  keep_table(name, variances[c("vcov", "sdcor")], c("variance", "sd"), variances$grp)
  keep_table(name, coef(summary(fit)), c("estimate", "standard_error", "t"))
}
keep_ratio <- function(step, name, small, large) {
  table <- anova(small, large)
  keep(paste(step, "Chisq, Df and p against", name), unlist(table[2, c("Chisq", "Df", "Pr(>Chisq)")]))
}
keep_pamer <- function(name, fit) {
  columns <- c("df", "sum_squares", "mean_square", "F", "df2_upper", "p_upper", "df2_lower", "p_lower")
  keep_table(name, pamer.fnc(fit, ndigits = 12), columns)
}
keep_interval <- function(runs, between) {
  keep("SAMP-5 interval from ANOVA", exp(mean(runs$yLog) + c(-1, 1) * qt(0.975, 5) * sqrt(between / nrow(runs))))
}

study <- "samp"
runs <- read_runs("samp-constructed")
squares <- keep_anova("SAMP-3 M1", yLog ~ fSeed, runs)
keep("SAMP-3 var.A", (squares[1] - squares[2]) / 5)
keep_fit("SAMP-3 samp.lmer", lmer(yLog ~ 1 + (1 | fSeed), runs, start = 0, control = lmerControl(optimizer = NULL)))
keep_interval(runs, squares[1])

study <- "samp2"
runs <- read_runs("samp2-constructed")
keep_interval(runs, keep_anova("SAMP-3 M2", yLog ~ fSeed, runs)[1])
keep_fit("SAMP-3 samp2.lmer", lmer(yLog ~ 1 + (1 | fSeed), runs, control = control))

study <- "mamp"
runs <- read_runs("mamp")
squares <- keep_anova("MAMP-3 M1", yLog ~ sreco * fSeed, runs)
keep("MAMP-3 var.A, var.B, var.AB, var.E", (squares - c(squares[c(3, 3, 4)], 0)) / c(45, 20, 5, 1))
invisible(keep_anova("MAMP-3 mamp.aov2", yLog ~ sreco + fSeed, runs))
invisible(keep_anova("MAMP-3 M3", yLog ~ sreco, runs))
keep_table("MAMP-3 TukeyHSD", TukeyHSD(aov(yLog ~ sreco, runs))$sreco, c("difference", "lower", "upper", "p"))
fit <- lmer(yLog ~ sreco + (1 | fSeed) + (1 | fSeed:sreco), runs, control = control)
keep_fit("MAMP-3 mamp.lmer", fit)
keep_ratio("MAMP-4a", "mamp.lmer2", update(fit, . ~ . - (1 | fSeed)), fit)
keep_ratio("MAMP-4a", "mamp.lmer1", update(fit, . ~ . - (1 | fSeed:sreco)), fit)
keep_table("MAMP-4b anova(mamp.lmer)", anova(fit), c("df", "sum_squares", "mean_square", "F"))
means <- tapply(runs$yLog, runs$sreco, mean)
half <- qtukey(0.95, 4, 24) * sqrt((sigma(fit)^2 + 5 * VarCorr(fit)[["fSeed:sreco"]][1]) / 45) / 2
keep_table("MAMP-5 Y.j.", cbind(means, means - half, means + half), c("mean", "lower", "upper"))

study <- "mamp2"
runs <- read_runs("mamp2")
fixed <- yLog ~ (mut + sreco + oreco)^2
full <- yLog ~ (mut + sreco + oreco)^2 + (1 | fSeed) + (1 | fSeed:mut) + (1 | fSeed:sreco) + (1 | fSeed:oreco)
by_ml <- lmer(full, runs, REML = FALSE, control = control)
keep("MAMP-4a 1 - pchisq(LRT, 1)", pchisq(2 * (logLik(by_ml) - logLik(lm(fixed, runs))), 1, lower.tail = FALSE))
instances_only <- lmer(update(fixed, . ~ . + (1 | fSeed)), runs, REML = FALSE, control = control)
keep_ratio("MAMP-4a", "mamp2.lmer1", instances_only, by_ml)
fit <- lmer(full, runs, control = control)
keep_pamer("MAMP-4b pamer.fnc(mamp2.fixed)", fit)
log <- capture.output({
  trimmed <- romr.fnc(fit, runs, trim = 2.5)$data
  reduced <- bfFixefLMER_F.fnc(lmer(full, trimmed, control = control), alpha = 0.005, log.file = FALSE)
})
keep("MAMP-4c n.removed", nrow(runs) - nrow(trimmed))
keep_pamer("MAMP-4c pamer.fnc(mamp2.lmer5)", reduced)

write.csv(numbers, row.names = FALSE)
