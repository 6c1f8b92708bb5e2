# What Python needs to know about a formula, since it parses none itself.

is_call_to <- function(term, names) is.call(term) && is.name(term[[1]]) && as.character(term[[1]]) %in% names
is_bar <- function(term) is_call_to(term, c("|", "||"))

# The variables in a product such as a:b, or NULL for anything else.
product_of <- function(term) {
  if (is.name(term)) return(as.character(term))
  if (!is_call_to(term, ":")) return(NULL)
  parts <- lapply(term[-1], product_of)
  if (!any(vapply(parts, is.null, logical(1)))) unlist(parts)
}

# Each formula gets an environment of its own. lme4 is not attached, so its helper for formulas is put there.
parse_formula <- function(text, sides = 2) {
  call <- str2lang(text)
  if (!is_call_to(call, "~") || !(length(call) - 1) %in% sides) stop("a formula has the form response ~ terms")
  home <- new.env(parent = globalenv())
  home$dummy <- function(...) lme4::dummy(...)
  stats::as.formula(call, env = home)
}

# The variables of a right-hand side, each named after its use: "plain" as a term, "label" where only the identity
# of the values matters, and "computed" inside any other function.
uses_in <- function(term, use = "plain", random = TRUE) {
  named <- function(variables, use) stats::setNames(variables, rep(use, length(variables)))
  if (!is.call(term)) return(named(all.vars(term), use))
  parts <- as.list(term)[-1]
  if (is_bar(term)) return(if (random) c(uses_in(parts[[1]]), uses_in(parts[[2]], "label")))
  is_operator <- is_call_to(term, c("+", "-", "*", "/", ":", "^", "(", "%in%"))
  is_structure <- length(parts) > 0 && is_bar(parts[[1]]) && is_call_to(term, c("us", "diag", "cs", "ar1"))
  if (is_operator) return(unlist(lapply(unname(parts), uses_in, use, random)))
  if (is_structure) return(uses_in(parts[[1]], use, random))
  only_names <- is.null(names(parts)) && all(vapply(parts, is.name, logical(1)))
  one_factor <- is_call_to(term, c("factor", "as.factor")) && length(parts) == 1
  named(all.vars(term), if (only_names && (one_factor || is_call_to(term, "interaction"))) "label" else "computed")
}

# The variables of each grouping factor.
groups_in <- function(term) {
  if (is_bar(term)) return(list(all.vars(term[[3]])))
  if (is.call(term)) do.call(c, lapply(unname(as.list(term)[-1]), groups_in))
}

summands <- function(term) {
  if (is_call_to(term, "+") && length(term) == 3) c(summands(term[[2]]), summands(term[[3]])) else list(term)
}

# The fixed and random products of a formula that has nothing but an intercept, products of columns and random
# intercepts, or NULL. terms() sees only the fixed part, because it would merge random terms that lme4 keeps apart.
plain_terms <- function(formula) {
  parts <- summands(formula[[3]])
  is_random <- vapply(parts, function(part) is_call_to(part, "(") && is_call_to(part[[2]], "|"), logical(1))
  random <- lapply(parts[is_random], function(part) if (identical(part[[2]][[2]], 1)) product_of(part[[2]][[3]]))
  formula[[3]] <- Reduce(function(left, right) call("+", left, right), parts[!is_random], 1)
  layout <- stats::terms(formula)
  fixed <- lapply(attr(layout, "term.labels"), function(label) product_of(str2lang(label)))
  variables <- as.list(attr(layout, "variables"))[-1]
  names <- c(all.vars(formula), unlist(random))
  plain <- all(vapply(variables, is.name, logical(1))) && attr(layout, "intercept") == 1 &&
    all(names == make.names(names)) && !any(vapply(random, is.null, logical(1)))
  if (plain) list(fixed = fixed, random = random)
}

# In a refit, a dot stands for that side of the `previous` formula. Otherwise it stands for the other `columns`.
describe_formula <- function(text, columns, previous = NULL) {
  formula <- parse_formula(text, if (is.null(previous)) 2 else 1:2)
  if (!is.null(previous) && (length(formula) == 2 || "." %in% all.vars(formula))) {
    formula <- stats::update.formula(parse_formula(previous), formula)
    text <- deparse1(formula)
  }
  expanded <- text
  if ("." %in% all.vars(formula[[3]])) {
    header <- list2DF(lapply(stats::setNames(nm = unlist(columns)), function(name) numeric()))
    formula <- stats::formula(stats::terms(formula, data = header))
    expanded <- deparse1(formula)
  }
  response <- all.vars(formula[[2]])
  predictors <- uses_in(formula[[3]])
  uses <- c(predictors, uses_in(if (is.name(formula[[2]])) formula[[2]] else call("I", formula[[2]])))
  variables <- all.vars(formula)
  list(
    text = text, expanded = expanded, variables = variables, response = deparse1(formula[[2]]),
    uses = lapply(variables, function(name) unique(names(uses)[uses %in% name])),
    known_to_r = vapply(variables, exists, logical(1), envir = environment(formula), USE.NAMES = FALSE),
    predictors = all.vars(formula[[3]]), fixed_predictors = as.character(uses_in(formula[[3]], random = FALSE)),
    groups = as.list(groups_in(formula[[3]])), plain = if (!any(response %in% predictors)) plain_terms(formula)
  )
}

compose_formula <- function(response, fixed, random) {
  products <- function(terms) vapply(terms, function(term) paste(unlist(term), collapse = ":"), character(1))
  deparse1(stats::reformulate(c("1", products(fixed), sprintf("(1 | %s)", products(random))), response))
}

# The formula of a reduced fit, with the response as the user wrote it.
formula_text <- function(fit, model) {
  formula <- stats::formula(fit)
  formula[[2]] <- str2lang(model$formula)[[2]]
  deparse1(formula)
}
