# Tests, intervals and predictions for a fitted `model`.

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
  # Some of its refits look for the data outside the formula's environment.
  list2env(mget(c(".rows", ".control"), home), globalenv())
  on.exit(rm(".rows", ".control", envir = globalenv()))
  home$.fit <- fitted$fit
  home$.fit <- eval(quote(lmerTest::as_lmerModLmerTest(.fit)), home)
  list(value = eval(call, home), unit = fitted$unit)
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

confint_model <- function(model, level, method, simulations, seed) {
  fitted <- fit_model(model)
  arguments <- list(quote(fitted$fit), level = level)
  if (model$kind != "lm") {
    # lme4 renamed the argument that asks for readable names.
    naming <- if ("signames" %in% names(formals(lme4::confint.merMod))) "signames" else "oldNames"
    arguments <- c(arguments, method = method, nsim = simulations, quiet = TRUE, stats::setNames(list(FALSE), naming))
    set.seed(seed)
  }
  limits <- do.call(stats::confint, arguments)
  intercept <- rownames(limits) == "(Intercept)"
  limits[intercept, ] <- limits[intercept, ] + fitted$centre
  list2DF(list(term = as.character(rownames(limits)), lower = unname(limits[, 1]), upper = unname(limits[, 2])))
}
