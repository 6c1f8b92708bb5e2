# LMERConvenienceFunctions, as the paper uses it.

pamer_model <- function(model, digits) {
  need("LMERConvenienceFunctions")
  fit <- fit_model(model)$fit
  # pamer.fnc looks the response up in the model frame, by the text of the call.
  fit@frame[["(response)"]] <- as.vector(stats::model.response(fit@frame))
  fit@call$formula <- "(response) ~ ."
  # Without a term, pamer.fnc returns the intercept instead of a table.
  if (nrow(stats::anova(fit)) > 0) plain_table(LMERConvenienceFunctions::pamer.fnc(fit, ndigits = digits), "term")
}

# The numbers of the rows that remain.
romr_model <- function(model, trim) {
  need("LMERConvenienceFunctions")
  fit <- fit_model(model)$fit
  rows <- data.frame(row = seq_len(length(stats::residuals(fit))))
  printed(trimmed <- LMERConvenienceFunctions::romr.fnc(fit, rows, trim = trim))
  trimmed$data$row
}

backfit_model <- function(model, alpha, bound) {
  need("LMERConvenienceFunctions")
  predictors <- all.vars(str2lang(model$formula)[[3]])
  odd <- predictors[predictors != make.names(predictors)]
  if (length(odd)) stop("bfFixefLMER_F.fnc cannot match terms with the name ", odd[1], ". Rename that column")
  fit <- fit_model(model)$fit
  if (nrow(stats::anova(fit)) == 0) stop("the model has no fixed term to drop")
  log <- printed(reduced <- with_global_data(fit, LMERConvenienceFunctions::bfFixefLMER_F.fnc(
    fit, alpha = alpha, p.value = bound, log.file = FALSE, reset.REML.TRUE = !model$reml
  )))
  list(log = log, formula = formula_text(reduced, model))
}
