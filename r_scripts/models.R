# Fits of a user's formula. R keeps nothing between calls. A `model` is the list that pyspot/stats/model.py builds.
# Once fitted, it also has a `state`: for lmer the optimum, from which one evaluation rebuilds the fit, and for glmer
# the serialized fit.

control_for <- function(model) {
  control <- if (model$kind == "lmer") lme4::lmerControl else lme4::glmerControl
  if (!is.null(model$optimizer)) return(control(optimizer = model$optimizer))
  # bobyqa ends closer to the optimum than lmer's default, but takes up to twice as long, which large fits feel.
  if (model$kind == "lmer" && nrow(model$data) < 20000) control(optimizer = "bobyqa") else control()
}

# Replaces the response by (response - centre) / unit in a new column, where that gives the same model.
# A large mean would cost digits. Subtracting it moves only the intercept, so there must be one.
standardize <- function(formula, rows, model, unit) {
  unchanged <- list(formula = formula, rows = rows, centre = 0, unit = 1)
  if (model$kind == "glmer") return(unchanged)
  response <- eval(formula[[2]], rows, environment(formula))
  if (is.factor(response) || is.character(response) || NCOL(response) != 1) {
    stop("the response must be one numeric column")
  }
  if (any(is.infinite(response))) stop("the response is not finite in ", sum(is.infinite(response)), " rows")
  # R drops a term that is the response itself, which it would not recognize under another name.
  incidence <- attr(stats::terms(formula), "factors")
  on_both_sides <- length(incidence) > 0 && any(incidence[1, ] > 0)
  if (on_both_sides || !is.numeric(response) || length(response) != nrow(rows)) return(unchanged)
  centre <- model$state$centre
  if (is.null(centre)) centre <- centre_of(response, formula, rows)
  name <- utils::tail(make.unique(c(names(rows), ".response")), 1)
  rows[[name]] <- (as.vector(response) - centre) / unit
  formula[[2]] <- as.name(name)
  if (unit != 1) assign("offset", function(object) object / unit, environment(formula))
  list(formula = formula, rows = rows, centre = centre, unit = unit)
}

centre_of <- function(response, formula, rows) {
  counted <- stats::complete.cases(rows) & !is.na(response)
  if (!is.null(rows[["(subset)"]])) counted <- counted & rows[["(subset)"]]
  has_intercept <- attr(stats::terms(formula), "intercept") == 1
  # An offset may already take the mean away.
  if (!has_intercept || "offset" %in% all.names(formula) || !any(counted)) return(0)
  weights <- rows[["(weights)"]][counted]
  if (any(weights > 0)) stats::weighted.mean(response[counted], weights) else mean(response[counted])
}

# The fit, with the centre and unit of its response. The data live in the formula's own environment, where update()
# and lmerTest look for them by name.
fit_model <- function(model, unit = 1) {
  options(contrasts = c(paste0("contr.", model$contrasts), "contr.poly"))
  if (model$kind != "lm") need("lme4")
  if (!is.null(model$state$saved)) return(list(fit = unpack(model$state$saved), centre = 0, unit = 1))
  formula <- parse_formula(model$formula)
  home <- environment(formula)
  prepared <- standardize(formula, model$data, model, unit)
  formula <- prepared$formula
  home$.rows <- prepared$rows
  if (model$kind != "lm") home$.control <- control_for(model)
  call <- switch(model$kind,
    lm = bquote(stats::lm(formula = .(formula), data = .rows)),
    lmer = bquote(lme4::lmer(formula = .(formula), data = .rows, REML = .(model$reml), control = .control)),
    glmer = bquote(lme4::glmer(
      formula = .(formula), data = .rows, family = .(family_call(model)), nAGQ = .(model$points), control = .control
    ))
  )
  if ("(weights)" %in% names(home$.rows)) call$weights <- as.name("(weights)")
  if ("(subset)" %in% names(home$.rows)) call$subset <- as.name("(subset)")
  home[["(subset)"]] <- TRUE # for back-fitting, which refits on the model frame
  fit <- if (is.null(model$theta)) eval(call, home) else evaluate_at(call, home, model)
  if (!is.null(model$state) && unit == 1) {
    now <- as.numeric(stats::logLik(fit))
    same <- all.equal(now, model$state$log_likelihood, tolerance = 1e-8, scale = nrow(home$.rows))
    if (!isTRUE(same)) stop("the formula no longer gives the same fit. Does it draw random numbers?")
  }
  list(fit = fit, centre = prepared$centre, unit = prepared$unit)
}

# An object as integers, which rpy2 copies quickly. It has no such way for bytes.
pack <- function(object) {
  bytes <- c(serialize(object, NULL), raw(3))
  readBin(bytes, "integer", length(bytes) %/% 4, endian = "little")
}
unpack <- function(integers) unserialize(writeBin(as.integer(integers), raw(), endian = "little"))

family_call <- function(model) as.call(c(as.name(model$family), link = model$link))

# lmer's own stages, without the search. The fit keeps the ordinary call, so that update() searches again.
# `theta` is what the optimizer varies. With cs() or ar1(), that is not what getME() calls theta.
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
  criterion <- lme4::mkLmerDevfun(parts$fr, parts$X, parts$reTrms, REML = model$reml, start = theta + 0)
  # Profiles and the bootstrap search again, with the optimizer that the fit names.
  optimizer <- c(model$optimizer, lme4::lmerControl()$optimizer)[1]
  optimum <- structure(list(par = theta, fval = criterion(theta), conv = 0), optimizer = optimizer, control = list())
  call$formula <- parts$formula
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
  if (!inherits(fit, "lmerMod")) return(-2 * as.numeric(stats::logLik(fit)))
  parts <- lme4::getME(fit, "devcomp")$cmp
  n <- stats::nobs(fit)
  unname(parts["ldL2"] - sum(log(stats::weights(fit))) + n * (1 + log(2 * pi * parts["pwrss"] / n)))
}

# The fit as the user asked for it: with the intercept moved back, and without our names in its call.
as_written <- function(fitted, model) {
  fit <- fitted$fit
  call <- call(model$kind, formula = str2lang(model$formula))
  if (!is.null(model$weights)) call$weights <- as.name(model$weights)
  if (model$kind == "lm") {
    if (fitted$centre != 0) fit$coefficients[1] <- fit$coefficients[1] + fitted$centre
    fit$call <- call
  } else {
    if (fitted$centre != 0) fit@beta[1] <- fit@beta[1] + fitted$centre
    fit@call <- call
    attr(fit@frame, "formula") <- parse_formula(model$formula)
  }
  fit
}

summarize_model <- function(model) {
  fitted <- fit_model(model)
  fit <- fitted$fit
  is_mixed <- model$kind != "lm"
  singular <- is_mixed && lme4::isSingular(fit)
  # lmer says this after its search, so an evaluation has to say it itself.
  if (singular && !is.null(model$theta)) message("boundary (singular) fit: see help('isSingular')")
  likelihood <- stats::logLik(fit)
  summary <- summary(as_written(fitted, model))
  # With the rows' names, their quantiles cost a tenth of a simple fit.
  if (is_mixed) summary$residuals <- unname(summary$residuals)
  estimates <- summary$coefficients
  if (NROW(estimates) == 0) estimates <- matrix(numeric(), 0, 4, dimnames = list(NULL, 1:4))
  list(
    state = list(
      centre = fitted$centre, log_likelihood = as.numeric(likelihood),
      saved = if (model$kind == "glmer") pack(fit)
    ),
    theta = if (model$kind == "lmer") unname(fit@optinfo$val),
    rows = as.integer(attr(stats::model.frame(fit), "row.names")), observations = stats::nobs(fit),
    coefficients = plain_table(estimates[, seq_len(if (model$kind == "glmer") 4 else 3), drop = FALSE], "term"),
    covariance = as.numeric(as.matrix(if (is_mixed) summary$vcov else stats::vcov(fit, complete = FALSE))),
    variances = variance_table(fit), groups = if (is_mixed) as.list(lme4::ngrps(fit)), singular = singular,
    log_likelihood = as.numeric(likelihood), parameters = attr(likelihood, "df"), deviance = ml_deviance(fit),
    residuals = as.numeric(stats::residuals(fit)),
    summary = printed(print(summary, correlation = nrow(estimates) <= 12))
  )
}
