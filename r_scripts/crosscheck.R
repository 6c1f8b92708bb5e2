# Redoes a pyspot analysis in plain R, and compares the two number by number. It needs lme4 and lmerTest, not pyspot.
#
#   Rscript crosscheck.R [FOLDER]
#
# crosscheck-data.csv has a row per run: the response y after any transform, and codes for the algorithm, its factors,
# the instance and its features. crosscheck-pyspot.csv has pyspot's numbers. The exit status is 1 if one differs.
# The formulas are in crosscheck-means.R and crosscheck-ranks.R.

folder <- c(commandArgs(trailingOnly = TRUE), ".")[1]
path <- function(name) file.path(folder, paste0("crosscheck-", name, ".csv"))
settings <- with(read.csv(path("settings"), colClasses = "character"), as.list(setNames(value, setting)))
words <- function(name) strsplit(settings[[name]], " ")[[1]]
factors <- words("factors")
features <- words("features")
alpha <- as.numeric(settings$alpha)
fixed_instances <- as.logical(settings$chance_in_runs)
sign_of_cost <- if (as.logical(settings$maximize)) -1 else 1
options(contrasts = c("contr.sum", "contr.poly"))
for (part in c("means", "ranks")) source(file.path(folder, paste0("crosscheck-", part, ".R")))

runs <- read.csv(path("data"))
runs <- runs[!endsWith(names(runs), "_name")]
runs[-1] <- lapply(runs[-1], factor)
claims <- read.csv(path("pyspot"))
is_claimed <- function(beginning) any(startsWith(claims$key, beginning))

found <- new.env()
# A number agrees if it is within `tolerance` of its own size plus `scale`.
keep <- function(key, values, tolerance = 1e-7, scale = 0) {
  keys <- if (is.null(names(values))) key else paste(key, names(values))
  size <- replace(abs(values), is.infinite(values), 0)
  for (i in seq_along(values)) found[[keys[i]]] <- c(values[[i]], tolerance * (size[[i]] + scale) + 1e-300)
}

# Means, ranks and pairs -----------------------------------------------------------------------------------------------

compare <- function(runs, scale, on_ranks, sharing = 1) {
  layout <- layout_of(runs)
  if (!on_ranks) {
    compare_means(layout, scale)
    compare_pairs(layout, scale, settings$pairs, sharing)
  } else if (fixed_instances) {
    ranks <- layout_of(ranked_runs(runs))
    compare_means(ranks, scale, c(1, ncol(ranks$table)))
    compare_pairs(ranks, scale, "bonferroni", sharing)
  } else {
    compare_ranks(layout, scale, sharing)
  }
  count_pairs(layout, scale)
}

layout <- layout_of(runs)
if (!identical(layout$features, features) && !anyNA(layout$instance_table)) {
  test_terms(within_families(layout, layout$instance_table), "value")
}
test_terms(layout, "value")
compare(runs, "value", FALSE)
if (fixed_instances) keep("variance residual", layout$within)
if (is_claimed("basis ")) check_basis(layout)
if (is_claimed("rank ")) {
  if (fixed_instances) test_terms(layout_of(ranked_runs(runs)), "rank", factors) else test_ranks(layout)
  compare(runs, "rank", TRUE)
}
for (level in levels(runs$level)) {
  compare(runs[runs$level %in% level, ], paste0("level", level), is_claimed("rank "), nlevels(runs$level))
}
if (!anyNA(layout$table) && nrow(layout$table) > 1) for (a in seq_len(ncol(layout$table))) {
  limits <- predict(lm(layout$table[, a] ~ 1), data.frame(new = 1), interval = "prediction", level = 1 - alpha)
  keep(paste("prediction", a), c(lower = limits[2], upper = limits[3]) + layout$centre, scale = layout$spread)
}

# The mixed model ----------------------------------------------------------------------------------------------------

if ("criterion" %in% claims$key) {
  fixed <- paste(c(factors, features), collapse = " * ")
  model <- reformulate(c(if (nzchar(fixed)) fixed, sprintf("(1 | %s)", words("random"))), "y")
  control <- lme4::lmerControl("bobyqa", calc.derivs = FALSE, optCtrl = list(rhoend = 1e-9, maxfun = 1e5))
  # pyspot reports the criterion for one coefficient per algorithm, and treatment contrasts have the same.
  options(contrasts = c("contr.treatment", "contr.poly"))
  # lmerTest differentiates with fixed steps, so the response needs a unit near the residual's deviation.
  unit <- sqrt(claims$pyspot[claims$key == "variance residual"])
  runs$y <- (runs$y - layout$centre - mean(runs$y - layout$centre)) / unit
  criterion <- function(fit) lme4::REMLcrit(fit) + 2 * (nobs(fit) - length(lme4::fixef(fit))) * log(unit)
  fit <- lme4::lmer(model, runs, control = control)
  variances <- function(fit) with(as.data.frame(lme4::VarCorr(fit)), setNames(vcov * unit^2, tolower(grp)))
  claimed <- setNames(claims$pyspot[match(paste("variance", names(variances(fit))), claims$key)], names(variances(fit)))
  # The search stops where the criterion is flat to rounding, which leaves a variance about four digits, and fewer if
  # the variances differ by many orders of magnitude. Then lme4 judges pyspot's estimates against its own.
  if (any(abs(variances(fit) - claimed) > 2e-4 * (variances(fit) + unit^2 / 10))) {
    theta <- unname(sqrt(head(claimed, -1) / claimed[["residual"]]))
    at_claim <- lme4::lmer(model, runs, start = theta, control = lme4::lmerControl(optimizer = NULL))
    print(c("criterion after lmer's search" = criterion(fit), "at pyspot's estimates" = criterion(at_claim)), 12)
    if (criterion(at_claim) <= criterion(fit) + 1e-6) fit <- at_claim
  }
  keep("variance", variances(fit), 2e-4, unit^2 / 10)
  keep("criterion", criterion(fit), 1e-8, 100 + 1e-5 * max(claimed) / unit^2) # its rounding grows with that ratio
  if (anyNA(layout$table) && settings$unit == "instance") {
    tests <- anova(lmerTest::as_lmerModLmerTest(fit))
    for (term in rownames(tests)) {
      values <- setNames(unlist(tests[term, c("F value", "NumDF", "DenDF")]), c("F", "df1", "df2"))
      keep(paste("value test", term), values, 1e-3) # lmerTest differentiates numerically
      keep(paste("value test", term), c(p_uncorrected = tests[term, "Pr(>F)"]), 1e-3, 1e-3)
    }
  }
}

# The comparison -----------------------------------------------------------------------------------------------------

computed <- unname(sapply(mget(claims$key, found, ifnotfound = list(c(NA, NA))), identity))
claims$R <- computed[1, ]
claims$status <- ifelse(claims$R == claims$pyspot | abs(claims$R - claims$pyspot) <= computed[2, ], "agrees", "differs")
claims$status[is.na(claims$status)] <- "not recomputed"
write.csv(claims[-1], path("comparison"), row.names = FALSE)
print(table(claims$status))
if (any(claims$status == "differs")) {
  print(claims[claims$status == "differs", -1], digits = 10)
  quit(status = 1)
}
