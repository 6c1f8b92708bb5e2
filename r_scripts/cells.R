# REML for `analyze`, on cell means weighted by their runs. With the sum of squares within the cells added back, the
# criterion equals lme4's on the single runs, at a fraction of the memory.

# `cells` has y, runs, fixed and one factor per random term. `theta` is named after those factors.
fit_cells <- function(cells, theta, within, search) {
  need("lme4")
  fixed <- if (nlevels(cells$fixed) > 1) "0 + fixed" else "1"
  formula <- stats::reformulate(c(fixed, sprintf("(1 | %s)", names(theta))), "y")
  unchecked <- lme4::lmerControl(
    check.nobs.vs.nlev = "ignore", check.nobs.vs.nRE = "ignore", check.rankX = "ignore", check.scaleX = "ignore"
  )
  parts <- lme4::lFormula(formula, cells, weights = runs, control = unchecked)
  theta <- unlist(theta)[names(parts$reTrms$cnms)]
  on_means <- lme4::mkLmerDevfun(parts$fr, parts$X, parts$reTrms, start = unname(theta))
  state <- environment(on_means)
  df <- sum(cells$runs) - ncol(parts$X)
  residual <- function() (state$resp$wrss() + state$pp$sqrL(1) + within) / df
  criterion <- function(theta) {
    on_means(theta)
    state$pp$ldL2() + state$pp$ldRX2() + df * (1 + log(2 * pi * residual()))
  }
  if (search) {
    scale <- pmax(theta, 0.1)
    found <- stats::nlminb(pmax(theta / scale, 0.5), function(x) criterion(x * scale), lower = 0)
    theta[] <- found$par * scale
    if (!grepl("^(X-|relative|both|absolute|singular)", found$message)) warning("the search ended with ", found$message)
  }
  list(
    criterion = criterion(theta), residual = residual(), variances = as.list(theta^2 * residual()),
    versions = installation("lme4")
  )
}
