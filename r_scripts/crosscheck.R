# Redoes a pyspot analysis in plain R, and compares the two number by number. It needs lme4 and lmerTest, not pyspot.
#
#   Rscript crosscheck.R [FOLDER]
#
# crosscheck-data.csv has a row per run: the response y after any transform, and codes for the algorithm, its factors,
# the instance and its features. crosscheck-pyspot.csv has pyspot's numbers. The exit status is 1 if one differs.

folder <- c(commandArgs(trailingOnly = TRUE), ".")[1]
path <- function(name) file.path(folder, paste0("crosscheck-", name, ".csv"))
settings <- with(read.csv(path("settings"), colClasses = "character"), as.list(setNames(value, setting)))
words <- function(name) strsplit(settings[[name]], " ")[[1]]
factors <- words("factors")
features <- words("features")
alpha <- as.numeric(settings$alpha)
fixed_instances <- as.logical(settings$chance_in_runs)
options(contrasts = c("contr.sum", "contr.poly"))

runs <- read.csv(path("data"))
runs <- runs[!endsWith(names(runs), "_name")]
runs[-1] <- lapply(runs[-1], factor)
centre <- runs$y[which.min(abs(runs$y))] # an offset would cost digits, and so would subtracting the mean
runs$y <- runs$y - centre
runs$group <- interaction(c(rev(runs[features]), list(rep(1, nrow(runs)))), drop = TRUE)
claims <- read.csv(path("pyspot"))

found <- new.env()
# A number agrees if it is within `tolerance` of its own size plus `scale`.
keep <- function(key, values, tolerance = 1e-7, scale = 0) {
  keys <- if (is.null(names(values))) key else paste(key, names(values))
  for (i in seq_along(values)) found[[keys[i]]] <- c(values[[i]], tolerance * (abs(values[[i]]) + scale) + 1e-300)
}
subsets <- function(names) {
  c(list(character()), unlist(lapply(seq_along(names), combn, x = names, simplify = FALSE), recursive = FALSE))
}
mean_by <- function(table, by) apply(table, 2, function(column) tapply(column, by, mean, na.rm = TRUE))
welch_df <- function(variances, df) 1 / sum((variances / sum(variances))^2 / df)
# Where nothing but rounding varies, pyspot uses a sign test, and this script computes nothing.
only_rounding <- function(deviations, values) {
  all(abs(deviations) <= 1e-12 * max(abs(values), na.rm = TRUE), na.rm = TRUE)
}

# The table of means: a row for each instance or family, a column for each algorithm ------------------------------

cell <- runs[c("instance", "algorithm")]
means <- tapply(runs$y, cell, mean)
counts <- tapply(runs$y, cell, length)
k <- ncol(means)
describe <- function(unit) runs[match(levels(runs[[unit]]), runs[[unit]]), , drop = FALSE]

# aov's additive fit, which adjusts the algorithms' means for the instances that they have.
additive <- function(table) {
  fitted <- outer(rowMeans(table), colMeans(table), "+") - mean(table)
  if (anyNA(table)) {
    long <- data.frame(y = c(table), unit = factor(row(table)), algorithm = factor(col(table)))
    fitted <- matrix(predict(aov(y ~ unit + algorithm, long), long), nrow(table))
  }
  list(means = colMeans(fitted), levels = rowMeans(fitted), residuals = replace(table - fitted, is.na(table), 0))
}

if (settings$unit == "family") {
  instances <- describe("instance")
  level <- numeric(nrow(means))
  for (rows in split(seq_along(level), instances$group)) level[rows] <- additive(means[rows, , drop = FALSE])$levels
  means <- mean_by(means - level, instances$family) + c(tapply(level, instances$family, mean))
}
units <- describe(settings$unit)
groups <- split(seq_len(nrow(units)), units$group)
spread <- sd(runs$y)
within_df <- sum(counts - 1, na.rm = TRUE)
within <- sum((runs$y - ave(runs$y, runs$instance, runs$algorithm))^2) / within_df

# Tests ------------------------------------------------------------------------------------------------------------

# Orthonormal contrasts of a term. The first factor varies slowest.
contrasts_of <- function(all, term) {
  part <- function(name, size = nlevels(runs[[name]])) {
    if (name %in% term) qr.Q(qr(contr.helmert(size))) else matrix(size^-0.5, size)
  }
  Reduce(kronecker, lapply(all, part), matrix(1))
}

# Each unit's pull on a group's means. The means' covariance is crossprod(pulls): var(table) / n without gaps.
estimate <- function(table) {
  fit <- additive(table)
  seen <- 1 * !is.na(table)
  n <- nrow(table)
  present <- colSums(seen[rowSums(seen) > min(1, k - 1), , drop = FALSE]) # in the company of another algorithm
  normal <- diag(colSums(seen), k) - crossprod(seen, seen / rowSums(seen)) + 1
  pulls <- sweep(fit$residuals, 2, sqrt(present / (present - 1)), "*") %*% solve(normal)
  pulls <- pulls - rowMeans(pulls)
  level <- (fit$levels - mean(fit$levels)) / sqrt(n * (n - 1)) - c(pulls %*% colMeans(seen / rowSums(seen)))
  list(means = fit$means, pulls = pulls + level, df = present - 1)
}

# P(sum of weight * chi-square(df) > 0), integrating the moment generating function through its saddlepoint.
positive <- function(weights, df) {
  if (max(weights) <= 0) return(0)
  log_mgf <- function(s) -colSums(df * log(1 - 2 * outer(weights / max(weights), s))) / 2 - log(s)
  s <- exp(optimize(function(x) log_mgf(exp(x)), c(-40, log(0.5)), tol = 1e-9)$minimum)
  width <- (sum(2 * df * (weights / (max(weights) - 2 * s * weights))^2) + s^-2)^-0.5
  height <- function(u) Re(exp(log_mgf(complex(real = s, imaginary = width * sinh(u))) - log_mgf(s))) * cosh(u)
  exp(log_mgf(s)) * width * integrate(height, 0, 100, rel.tol = 1e-10, subdivisions = 2000)$value / pi
}

# The paper's F, for a term against its interaction with the units, or against the runs if those are fixed.
uncorrected <- function(z, between) {
  design <- reformulate(if (length(features)) paste(features, collapse = " * ") else "1")
  x <- model.matrix(design, units)
  labels <- c("", labels(terms(design)))
  tested <- labels[attr(x, "assign") + 1] == paste(between, collapse = ":")
  squares <- function(columns) if (any(columns)) sum(residuals(aov(z ~ 0 + x[, columns]))^2) else sum(z^2)
  df <- c(sum(tested), nrow(x) - ncol(x)) * ncol(z)
  error <- squares(tested | TRUE) / df[2]
  if (fixed_instances) {
    df[2] <- within_df
    error <- if (all(counts == counts[1])) within / counts[1] else NA
  }
  f <- (squares(!tested) - squares(tested | TRUE)) / df[1] / error
  c(F = f, df1 = df[1], df2 = df[2], p_uncorrected = pf(f, df[1], df[2], lower.tail = FALSE))
}

# Box's approximation, which for one complete group is Greenhouse and Geisser's, and the rotation test.
corrected <- function(estimates, across, between, complete) {
  among <- contrasts_of(features, between)
  effect <- crossprod(among, do.call(rbind, lapply(estimates, `[[`, "means")) %*% across)
  projector <- tcrossprod(among)
  pulls <- lapply(estimates, function(own) own$pulls %*% across)
  shares <- diag(projector) * sapply(pulls, function(own) sum(own^2))
  overlaps <- projector^2 * crossprod(do.call(cbind, lapply(pulls, function(own) c(crossprod(own)))) / sum(shares))
  inverse_df <- mapply(function(own, e) weighted.mean(1 / e$df, colSums(tcrossprod(own, across)^2)), pulls, estimates)
  df <- 1 / c(sum(overlaps), sum(diag(overlaps) * inverse_df, na.rm = TRUE))
  p <- box <- pf(sum(effect^2) / sum(shares), df[1], df[2], lower.tail = FALSE)
  if (complete && !length(between) && is.finite(box)) {
    own_df <- lengths(groups) - 1
    rows <- max(welch_df(shares, own_df), min(sum(own_df), length(effect)))
    values <- svd(rbind(effect, do.call(rbind, pulls) * sqrt(rows / length(pulls))), 0, 0)$d^2
    values <- head(values, floor(rows + 1 + 1e-9))
    p <- min(1, positive(c(values, 0) - sum(effect^2), c(rep(1, length(values)), max(0, rows + 1 - length(values)))))
  }
  c(epsilon = df[1] / length(effect), p_greenhouse_geisser = box, p = p)
}

# Means and pairs ----------------------------------------------------------------------------------------------------

# The mean of a column or of a difference in one group, with its variance and degrees of freedom.
one_group <- function(table, rows, columns) {
  values <- table[rows, columns, drop = FALSE] %*% c(1, -1)[seq_along(columns)]
  if (fixed_instances) {
    variances <- cell_variances[rows, columns]
    return(c(mean(values), sum(variances) / length(rows)^2, welch_df(variances, cell_df[rows, columns])))
  }
  constant <- only_rounding(values - mean(values, na.rm = TRUE), c(0, table[rows, columns]))
  test <- if (constant) list(stderr = NA, parameter = NA) else t.test(values)
  c(mean(values, na.rm = TRUE), test$stderr^2, test$parameter)
}

# Groups are weighted equally.
combine <- function(parts, level) {
  error <- sqrt(sum(parts[2, ])) / ncol(parts)
  df <- welch_df(parts[2, ], parts[3, ])
  value <- mean(parts[1, ])
  c(value, value + c(-1, 1) * qt(level / 2, df, lower.tail = FALSE) * error, 2 * pt(-abs(value / error), df))
}

compare <- function(table, scale, shift, size) {
  sampled <- !fixed_instances && nrow(table) > 1
  estimates <- if (sampled) lapply(groups, function(rows) estimate(table[rows, , drop = FALSE]))
  for (term in subsets(factors)) for (between in subsets(features)) {
    if (!length(c(term, between)) || !(sampled || fixed_instances)) next
    key <- paste(scale, "test", paste(c(term, between), collapse = ":"))
    across <- contrasts_of(factors, term)
    if (sampled && only_rounding(sapply(estimates, function(own) max(abs(own$pulls %*% across))), table)) next
    if (!anyNA(table)) keep(key, uncorrected(table %*% across, between), 1e-6)
    if (sampled) keep(key, corrected(estimates, across, between, !anyNA(table)), 1e-6)
  }
  for (a in seq_len(k)) {
    parts <- sapply(groups, one_group, table = table, columns = a)
    if (anyNA(table)) parts <- sapply(estimates, function(own) c(own$means[a], sum(own$pulls[, a]^2), own$df[a]))
    limits <- setNames(combine(parts, alpha)[1:3] + shift, c("mean", "lower", "upper"))
    keep(paste(scale, "mean", a), limits, scale = size)
  }
  keys <- sub(" difference$", "", grep(paste0("^", scale, " pair .* difference$"), claims$key, value = TRUE))
  if (!length(keys)) return()
  pairs <- lapply(strsplit(keys, " "), function(key) as.integer(key[3:4]))
  tested <- sum(paste(keys, "p") %in% claims$key)
  results <- sapply(pairs, function(pair) {
    combine(sapply(groups, one_group, table = table, columns = pair), alpha / tested)
  })
  tolerance <- 1e-7
  if (settings$pairs %in% c("bonferroni", "holm")) {
    results[4, ] <- p.adjust(results[4, ], settings$pairs, tested)
  } else if (length(groups) == 1 && !anyNA(table) && all(counts == counts[1] | !fixed_instances)) {
    df <- if (fixed_instances) within_df else (nrow(table) - 1) * (k - 1)
    error <- sqrt((if (fixed_instances) within / counts[1] else sum(additive(table)$residuals^2) / df) / nrow(table))
    results[2:3, ] <- t(outer(results[1, ], c(-1, 1) * qtukey(1 - alpha, k, df) * error, "+"))
    results[4, ] <- ptukey(abs(results[1, ]) / error, k, df, lower.tail = FALSE)
    tolerance <- if (df < 5) 5e-3 else 1e-4 # the accuracy of ptukey and qtukey
  } else {
    return()
  }
  for (i in seq_along(keys)) {
    limits <- setNames(results[1:3, i], c("difference", "lower", "upper"))
    keep(keys[i], limits, tolerance, if (tolerance > 1e-7) error else 1e-6 * size)
    keep(keys[i], c(p = results[[4, i]]), tolerance, 1 * (tolerance > 1e-7))
  }
}

if (fixed_instances) {
  cell_variances <- ifelse(counts > 1, tapply(runs$y, cell, var), within) / counts
  cell_df <- ifelse(counts > 1, counts - 1, within_df / max(1, sum(counts == 1)))
  keep("variance residual", within)
}
compare(means, "value", centre, if (is.na(spread)) 0 else spread)
if (any(startsWith(claims$key, "rank "))) {
  costs <- signif(means + centre, 12) * (if (as.logical(settings$maximize)) -1 else 1)
  ranks <- t(apply(costs, 1, rank, na.last = "keep"))
  compare(ranks * (k + 1) / (rowSums(!is.na(ranks)) + 1), "rank", 0, 1)
}
if (!anyNA(means) && nrow(means) > 1) for (a in seq_len(k)) {
  limits <- predict(lm(means[, a] ~ 1), data.frame(new = 1), interval = "prediction", level = 1 - alpha) + centre
  keep(paste("prediction", a), c(lower = limits[2], upper = limits[3]), scale = spread)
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
  runs$y <- (runs$y - mean(runs$y)) / unit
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
  if (anyNA(means) && settings$unit == "instance") {
    tests <- anova(lmerTest::as_lmerModLmerTest(fit))
    for (term in rownames(tests)) {
      own <- setNames(unlist(tests[term, c("F value", "NumDF", "DenDF")]), c("F", "df1", "df2"))
      keep(paste("value test", term), own, 1e-3) # lmerTest differentiates numerically
      keep(paste("value test", term), c(p_uncorrected = tests[term, "Pr(>F)"]), 1e-3, 1e-3)
    }
  }
}

# The comparison -----------------------------------------------------------------------------------------------------

own <- unname(sapply(mget(claims$key, found, ifnotfound = list(c(NA, NA))), identity))
claims$R <- own[1, ]
claims$status <- ifelse(abs(claims$R - claims$pyspot) <= own[2, ], "agrees", "differs")
claims$status[!is.finite(claims$R)] <- "not recomputed"
write.csv(claims[-1], path("comparison"), row.names = FALSE)
print(table(claims$status))
if (any(claims$status == "differs")) {
  print(claims[claims$status == "differs", -1], digits = 10)
  quit(status = 1)
}
