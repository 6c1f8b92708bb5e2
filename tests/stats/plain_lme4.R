# Rscript plain_lme4.R FOLDER: fits each case in FOLDER/cases.csv as a user of R would, with none of pyspot's R code.
# It prints lines of case, quantity and values, separated by tabs.
suppressMessages(library(lme4))
setwd(commandArgs(trailingOnly = TRUE))
cases <- read.csv("cases.csv", colClasses = "character")
say <- function(quantity, values) {
  if (is.numeric(values)) values <- sprintf("%.17g", values)
  writeLines(paste(c(case$name, quantity, gsub("\\s+", " ", values)), collapse = "\t"))
}
run <- function(code) eval(parse(text = code), globalenv())

reference <- function() {
  d <<- read.csv(case$file, check.names = FALSE, stringsAsFactors = TRUE, na.strings = "")
  run(case$prepare)
  options(contrasts = c(paste0("contr.", case$contrasts), "contr.poly"))
  control <- if (case$kind == "lmer") ", control = lmerControl('bobyqa')" else ""
  fit <- function(more = "") run(sprintf("%s(%s, d%s%s%s)", case$kind, case$formula, case$arguments, control, more))
  m <- fit()
  say("own_criterion", -2 * as.numeric(logLik(m)))
  if (nzchar(case$written_out)) {
    with_dot <- m
    case$formula <- case$written_out
    m <- fit()
    stopifnot(all.equal(fixef(m), fixef(with_dot)))
  }
  if (case$kind == "lmer" && nzchar(case$theta)) {
    at_pyspots <- fit(", devFunOnly = TRUE")(run(case$theta))
    say("criterion_at_pyspots", at_pyspots)
    if (at_pyspots < -2 * logLik(m) - 1e-7) m <- fit(paste(", start =", case$theta))
  }
  say("criteria", c(logLik(m), AIC(m), BIC(m)))
  say("rows", nobs(m))
  table <- coef(summary(m))
  say("terms", rownames(table))
  say("estimates", table[, 1])
  say("errors", table[, 2])
  say("residuals", as.numeric(residuals(m)))
  say("F", anova(m)[["F value"]])
  say("fitted", as.numeric(predict(m)))
  new <- d[run(case$new_rows), ]
  say("predicted", as.numeric(predict(m, new)))
  if (case$kind == "lm") return(say("variances", sigma(m)^2))
  say("population", as.numeric(predict(m, new, re.form = NA)))
  say("variances", subset(as.data.frame(VarCorr(m)), is.na(var2))$vcov)
  say("groups", ngrps(m))
  say("singular", as.numeric(isSingular(m)))
  say("modes", sort(unlist(ranef(m, condVar = FALSE))))
  if (case$kind == "lmer") {
    assign("m", m, globalenv())
    table <- run("anova(lmerTest::as_lmerModLmerTest(m))")
    say("satterthwaite_F", table[["F value"]])
    say("satterthwaite_df", table[["DenDF"]])
    say("satterthwaite_squares", table[["Sum Sq"]])
  }
}

for (i in seq_len(nrow(cases))) {
  case <- cases[i, ]
  say("lme4", packageVersion("lme4")$major)
  tryCatch(suppressMessages(suppressWarnings(reference())), error = function(e) say("error", conditionMessage(e)))
}
