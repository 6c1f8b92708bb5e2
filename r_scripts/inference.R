# Tests, intervals and predictions for a fitted `model`.

# Some refits in lme4 and lmerTest look for the data outside the formula's environment.
with_global_data <- function(fit, expression) {
  home <- as.list(environment(stats::formula(fit)), all.names = TRUE)
  list2env(home, globalenv())
  on.exit(rm(list = names(home), envir = globalenv()))
  expression
}

# Evaluates `call` on lmerTest's version of the fit, as `.fit`. lmerTest differentiates with fixed steps, which gives
# wrong degrees of freedom for a tiny response, so it gets the response in units of the residual's deviation.
with_satterthwaite <- function(model, call) {
  need("lmerTest")
  model$data <- with_logicals_as_factors(model)
  original <- fit_model(model)
  fitted <- fit_model(model, stats::sigma(original$fit))
  # If the new unit changed the model, the residual's deviation is not 1.
  if (!isTRUE(abs(stats::sigma(fitted$fit) - 1) < 1e-6)) fitted <- original
  home <- environment(stats::formula(fitted$fit))
  with_global_data(fitted$fit, {
    home$.fit <- fitted$fit
    home$.fit <- eval(quote(lmerTest::as_lmerModLmerTest(.fit)), home)
    list(value = eval(call, home), unit = fitted$unit)
  })
}

# lmerTest fails on a logical term unless the contrasts are treatment ones. Its factor has the same model matrix.
with_logicals_as_factors <- function(model) {
  formula <- str2lang(model$formula)
  uses <- uses_in(formula[[3]])
  rows <- model$data
  for (name in setdiff(uses, c(uses[names(uses) == "computed"], all.vars(formula[[2]])))) {
    used <- if (is.null(rows[["(subset)"]])) rows[[name]] else rows[[name]][rows[["(subset)"]]]
    if (is.logical(used) && any(used) && !all(used)) rows[[name]] <- factor(rows[[name]])
  }
  rows
}

in_original_units <- function(table, unit) {
  table[c("Sum Sq", "Mean Sq")] <- table[c("Sum Sq", "Mean Sq")] * unit^2
  plain_table(table, "term")
}

anova_model <- function(model, satterthwaite) {
  if (!satterthwaite) return(plain_table(stats::anova(fit_model(model)$fit), "term"))
  with(with_satterthwaite(model, quote(stats::anova(.fit))), in_original_units(value, unit))
}

# lmerTest drops the term with the largest p among those that no other term contains.
simplify_model <- function(model, alpha) {
  steps <- with_satterthwaite(model, bquote(lmerTest::step(.fit, reduce.random = FALSE, alpha.fixed = .(alpha))))
  formula <- formula_text(lmerTest::get_model(steps$value), model)
  list(steps = in_original_units(steps$value$fixed, steps$unit), formula = formula)
}

random_effects_model <- function(model) {
  effects <- lme4::ranef(fit_model(model)$fit, condVar = TRUE)
  one_group <- function(group) {
    modes <- effects[[group]]
    # An array [term, term, level], or a list of them if the group has several bars.
    blocks <- attr(modes, "postVar")
    if (!is.list(blocks)) blocks <- list(blocks)
    diagonal <- function(block) lapply(seq_len(nrow(block)), function(term) block[term, term, ])
    data.frame(
      group = group, term = rep(names(modes), each = nrow(modes)), level = rownames(modes),
      estimate = unlist(modes, use.names = FALSE), sd = sqrt(unlist(lapply(blocks, diagonal), use.names = FALSE))
    )
  }
  do.call(rbind, lapply(names(effects), one_group))
}

predict_model <- function(model, rows, random_effects, allow_new_levels, scale) {
  fitted <- fit_model(model)
  predictions <- if (model$kind == "lm") {
    stats::predict(fitted$fit, newdata = rows)
  } else {
    stats::predict(
      fitted$fit, newdata = rows, re.form = if (!random_effects) NA, allow.new.levels = allow_new_levels, type = scale
    )
  }
  as.numeric(predictions) + fitted$centre
}

# lme4's own profile of the fixed effects is wrong with weights: its limits lie next to the estimate. Here a
# coefficient is held as an offset, and moved until the ML deviance has risen by the quantile of chi-square.
profile_fixed_effects <- function(fit, level) {
  staged <- stats::getCall(fit)
  staged[[1]] <- quote(lme4::lFormula)
  parts <- eval(staged, environment(stats::formula(fit)))
  least_deviance <- function(columns, offset) {
    parts$fr[["(offset)"]] <- offset
    criterion <- lme4::mkLmerDevfun(parts$fr, parts$X[, columns, drop = FALSE], parts$reTrms, REML = FALSE)
    lme4::optimizeLmer(criterion, start = fit@optinfo$val, calc.derivs = FALSE)$fval
  }
  all_columns <- seq_len(ncol(parts$X))
  limit <- least_deviance(all_columns, NULL) + stats::qchisq(level, 1)
  table <- stats::coef(summary(lme4::refitML(fit)))
  one_limit <- function(column, sign) {
    value <- function(errors) table[column, 1] + sign * errors * table[column, 2]
    excess <- function(errors) least_deviance(all_columns[-column], parts$X[, column] * value(errors)) - limit
    value(stats::uniroot(excess, c(0, 3), extendInt = "upX", tol = 1e-7)$root)
  }
  limits <- cbind(vapply(all_columns, one_limit, 0, sign = -1), vapply(all_columns, one_limit, 0, sign = 1))
  rownames(limits) <- colnames(parts$X)
  limits
}

confint_model <- function(model, level, method, simulations, seed) {
  fitted <- fit_model(model)
  arguments <- list(quote(fitted$fit), level = level)
  if (model$kind != "lm") {
    # lme4 renamed the argument that asks for readable names.
    naming <- if ("signames" %in% names(formals(lme4::confint.merMod))) "signames" else "oldNames"
    arguments <- c(arguments, method = method, nsim = simulations, quiet = TRUE, stats::setNames(list(FALSE), naming))
    set.seed(seed)
  }
  weighted_profile <- model$kind == "lmer" && method == "profile" && !is.null(model$weights)
  if (weighted_profile) arguments$parm <- "theta_"
  limits <- with_global_data(fitted$fit, do.call(stats::confint, arguments))
  if (weighted_profile) limits <- rbind(limits, profile_fixed_effects(fitted$fit, level))
  intercept <- rownames(limits) == "(Intercept)"
  limits[intercept, ] <- limits[intercept, ] + fitted$centre
  list2DF(list(term = as.character(rownames(limits)), lower = unname(limits[, 1]), upper = unname(limits[, 2])))
}
