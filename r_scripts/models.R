# Fits of a user's formula. R keeps nothing between calls: a `model` is a list of formula, data, reml, contrasts,
# optimizer and, once it has been fitted, theta, from which one evaluation rebuilds the fit.

is_bar <- function(term) is.call(term) && as.character(term[[1]])[1] %in% c("|", "||")

# The variables in a product such as a:b, or NULL for anything else.
product_of <- function(term) {
  if (is.name(term)) return(as.character(term))
  if (!is.call(term) || !identical(term[[1]], as.name(":"))) return(NULL)
  parts <- lapply(term[-1], product_of)
  if (!any(vapply(parts, is.null, logical(1)))) unlist(parts)
}

parse_formula <- function(text) {
  call <- str2lang(text)
  if (!is.call(call) || !identical(call[[1]], as.name("~")) || length(call) != 3) {
    stop("a formula has the form response ~ terms")
  }
  stats::as.formula(call, env = new.env(parent = globalenv()))
}

# `plain` formulas have only factors, their products and random intercepts.
describe_formula <- function(text) {
  formula <- parse_formula(text)
  layout <- stats::terms(formula)
  terms <- lapply(attr(layout, "term.labels"), str2lang)
  fixed <- lapply(Filter(Negate(is_bar), terms), product_of)
  random <- lapply(Filter(is_bar, terms), function(bar) if (identical(bar[[2]], 1)) product_of(bar[[3]]))
  plain <- is.name(formula[[2]]) && attr(layout, "intercept") == 1 && is.null(attr(layout, "offset")) &&
    !any(vapply(c(fixed, random), is.null, logical(1)))
  list(variables = all.vars(formula), fixed = fixed, random = random, plain = plain)
}

compose_formula <- function(response, fixed, random) {
  products <- function(terms) vapply(terms, function(term) paste(unlist(term), collapse = ":"), character(1))
  deparse1(stats::reformulate(c("1", products(fixed), sprintf("(1 | %s)", products(random))), response))
}

control_for <- function(optimizer) lme4::lmerControl(optimizer = optimizer)

# The data live in the formula's own environment, where update() and lmerTest look for them by name.
fit_model <- function(model, unit = 1) {
  options(contrasts = c(paste0("contr.", model$contrasts), "contr.poly"))
  formula <- parse_formula(model$formula)
  home <- environment(formula)
  rows <- model$data
  response <- eval(formula[[2]], rows, home)
  if (!is.numeric(response) || is.matrix(response)) stop("the response must be one numeric column")
  if (!all(is.finite(response))) stop("the response is not finite in ", sum(!is.finite(response)), " rows")
  # A large offset would cost digits. pamer.fnc needs the response as a plain column.
  centre <- if (attr(stats::terms(formula), "intercept") == 1) mean(response) else 0
  name <- if (is.name(formula[[2]])) make.names(as.character(formula[[2]])) else ".response"
  rows[[name]] <- (response - centre) / unit
  formula[[2]] <- as.name(name)
  home$.rows <- rows
  if (is.null(model$optimizer)) {
    fit <- eval(bquote(stats::lm(.(formula), data = .rows)), home)
  } else {
    need("lme4")
    home$.control <- control_for(model$optimizer)
    call <- bquote(lme4::lmer(formula = .(formula), data = .rows, REML = .(model$reml), control = .control))
    fit <- if (is.null(model$theta)) eval(call, home) else evaluate_at(call, home, model)
  }
  if (stats::nobs(fit) != nrow(rows)) stop("a term of the formula is missing or undefined in some rows")
  list(fit = fit, centre = centre)
}

# lmer's own stages, without the search. The fit keeps the ordinary call, so that update() searches again.
evaluate_at <- function(call, home, model) {
  staged <- call
  staged[[1]] <- quote(lme4::lFormula)
  if (isTRUE(model$full_rank)) staged$control <- lme4::lmerControl(check.rankX = "ignore", check.scaleX = "ignore")
  parts <- eval(staged, home)
  theta <- model$theta
  if (is.list(theta)) { # by term, each named after its variables in sorted order
    key <- function(group) paste(sort(product_of(str2lang(group)), method = "radix"), collapse = ":")
    theta <- unlist(theta[vapply(names(parts$reTrms$cnms), key, character(1))], use.names = FALSE)
  }
  if (length(theta) != length(parts$reTrms$lower)) stop("theta must have length ", length(parts$reTrms$lower))
  criterion <- lme4::mkLmerDevfun(parts$fr, parts$X, parts$reTrms, REML = model$reml, start = theta)
  optimum <- list(par = theta, fval = criterion(theta), conv = 0)
  lme4::mkMerMod(environment(criterion), optimum, parts$reTrms, parts$fr, mc = call)
}

variance_table <- function(fit) {
  if (inherits(fit, "lm")) {
    return(data.frame(group = "Residual", term = "", variance = stats::sigma(fit)^2, sd = stats::sigma(fit)))
  }
  table <- as.data.frame(lme4::VarCorr(fit))
  table <- table[is.na(table$var2), ]
  with(table, data.frame(group = grp, term = ifelse(is.na(var1), "", var1), variance = vcov, sd = sdcor))
}

# The ML deviance at the fit's estimates, which lme4 once printed beside the REML criterion.
ml_deviance <- function(fit) {
  parts <- lme4::getME(fit, "devcomp")$cmp
  n <- stats::nobs(fit)
  unname(parts["ldL2"] + n * (1 + log(2 * pi * parts["pwrss"] / n)))
}

summarize_model <- function(model) {
  fitted <- fit_model(model)
  fit <- shown <- fitted$fit
  likelihood <- stats::logLik(fit)
  if (inherits(fit, "lm")) {
    shown$coefficients[1] <- shown$coefficients[1] + fitted$centre
    shown$call <- call("lm", formula = str2lang(model$formula))
    extra <- list(deviance = -2 * as.numeric(likelihood), singular = FALSE, groups = list())
  } else {
    shown@beta[1] <- shown@beta[1] + fitted$centre
    shown@call <- call("lmer", formula = str2lang(model$formula), REML = model$reml)
    attr(shown@frame, "formula") <- parse_formula(model$formula)
    extra <- list(
      deviance = ml_deviance(fit), singular = lme4::isSingular(fit), groups = as.list(lme4::ngrps(fit)),
      theta = if (is.numeric(model$theta)) model$theta else unname(lme4::getME(fit, "theta"))
    )
  }
  summary <- summary(shown)
  c(extra, list(
    coefficients = plain_table(summary$coefficients[, 1:3, drop = FALSE], "term"),
    covariance = as.numeric(as.matrix(if (inherits(fit, "lm")) stats::vcov(fit, complete = FALSE) else summary$vcov)),
    variances = variance_table(fit), log_likelihood = as.numeric(likelihood), parameters = attr(likelihood, "df"),
    residuals = unname(stats::residuals(fit)),
    summary = printed(print(summary, correlation = nrow(summary$coefficients) <= 12))
  ))
}

# Evaluates `call` on lmerTest's version of the fit, as `.fit`. lmerTest differentiates with fixed steps, which gives
# wrong degrees of freedom for a tiny response, so it gets the response in units of the residual's deviation.
with_satterthwaite <- function(model, call) {
  need("lmerTest")
  unit <- stats::sigma(fit_model(model)$fit)
  fit <- fit_model(model, unit)$fit
  home <- environment(stats::formula(fit))
  # Some of its refits look for the data outside the formula's environment.
  list2env(mget(c(".rows", ".control"), home), globalenv())
  on.exit(rm(".rows", ".control", envir = globalenv()))
  home$.fit <- fit
  home$.fit <- eval(quote(lmerTest::as_lmerModLmerTest(.fit)), home)
  list(value = eval(call, home), unit = unit)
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

# The formula of a reduced fit, with the response as the user wrote it.
formula_text <- function(fit, model) {
  formula <- stats::formula(fit)
  formula[[2]] <- str2lang(model$formula)[[2]]
  deparse1(formula)
}
