# Part of crosscheck.R: the table of means, its global tests, and its intervals and pairs.

subsets <- function(names) {
  c(list(character()), unlist(lapply(seq_along(names), combn, x = names, simplify = FALSE), recursive = FALSE))
}
mean_by <- function(table, by) {
  matrix(apply(table, 2, tapply, by, mean, na.rm = TRUE), ncol = ncol(table), dimnames = list(NULL, colnames(table)))
}
welch_df <- function(variances, df) {
  if (any(variances != 0, na.rm = TRUE)) 1 / sum((variances / sum(variances))^2 / df) else sum(df)
}
only_rounding <- function(deviations, values) {
  all(abs(deviations) <= 2e-13 * max(abs(values), na.rm = TRUE), na.rm = TRUE)
}

# The layout ---------------------------------------------------------------------------------------------------------

# aov's additive fit, which adjusts the algorithms' means for the instances that they have.
additive <- function(table) {
  fitted <- outer(rowMeans(table), colMeans(table), "+") - mean(table)
  if (anyNA(table)) {
    long <- data.frame(y = c(table), unit = factor(row(table)), algorithm = factor(col(table)))
    fitted <- matrix(predict(aov(y ~ unit + algorithm, long), long), nrow(table))
  }
  list(means = colMeans(fitted), levels = rowMeans(fitted), residuals = replace(table - fitted, is.na(table), 0))
}

# `table` has a row for each instance or family and a column for each algorithm. It holds the means less `centre`,
# since an offset would cost digits. `groups` are the rows that share their features.
layout_of <- function(runs) {
  runs <- droplevels(runs)
  centre <- runs$y[which.min(abs(runs$y))]
  y <- runs$y - centre
  cell <- runs[c("instance", "algorithm")]
  table <- tapply(y, cell, mean)
  counts <- tapply(y, cell, length)
  variances <- tapply(y, cell, var)
  within_df <- sum(counts - 1, na.rm = TRUE)
  within <- sum((counts - 1) * variances, na.rm = TRUE) / within_df
  # Means that are no further apart than their slack are tied. Means of whole numbers are tied only if equal.
  slack <- 1e-13 * (abs(table + centre) + ifelse(counts > 1, sqrt(variances * (counts - 1) / counts), 0))
  if (all(runs$y == round(runs$y))) slack <- pmin(slack, 0.25 / max(counts, na.rm = TRUE)^2)

  unit <- runs[[settings$unit]]
  between <- Filter(function(name) nrow(unique(data.frame(unit, runs[[name]]))) == nlevels(unit), features)
  runs$group <- interaction(c(rev(runs[between]), list(rep(1, nrow(runs)))), drop = TRUE)
  instances <- runs[match(levels(runs$instance), runs$instance), ]
  units <- runs[match(levels(unit), unit), ]
  list(
    table = if (settings$unit == "family") family_means(table, instances) else table,
    slack = mean_by(slack, instances[[settings$unit]]), instance_table = table, instance_slack = slack,
    centre = centre, spread = if (length(y) > 1) sd(y) else 0, instances = instances, units = units,
    groups = split(seq_len(nrow(units)), units$group), factors = factors, features = between,
    counts = counts, within = within, within_df = within_df,
    cell_variances = ifelse(counts > 1, variances, within) / counts,
    cell_df = ifelse(counts > 1, counts - 1, within_df / max(1, sum(counts == 1)))
  )
}

# Each instance's level is taken out first, so that skipping a hard one is no advantage.
family_means <- function(table, instances) {
  level <- numeric(nrow(table))
  for (rows in split(seq_along(level), instances$group)) level[rows] <- additive(table[rows, , drop = FALSE])$levels
  compared <- table - level
  compared[rowSums(!is.na(table)) == 1 & ncol(table) > 1, ] <- NA
  compared <- mean_by(compared, instances$family)
  unknown <- is.na(compared)
  compared[unknown] <- mean_by(table - level, instances$family)[unknown]
  compared + c(tapply(level, instances$family, mean))
}

# Features that vary within the families become further factors: a column for each algorithm at each of their levels.
within_families <- function(layout, instance_table) {
  varying <- setdiff(features, layout$features)
  level <- interaction(rev(layout$instances[varying]), drop = TRUE)
  columns <- apply(instance_table, 2, tapply, list(layout$instances$family, level), mean)
  modifyList(layout, list(table = matrix(columns, nrow(layout$table)), factors = c(factors, varying)))
}

# Tests --------------------------------------------------------------------------------------------------------------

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
  k <- ncol(table)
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
uncorrected <- function(layout, across, between) {
  z <- layout$table %*% across
  design <- reformulate(if (length(layout$features)) paste(layout$features, collapse = " * ") else "1")
  x <- model.matrix(design, layout$units)
  labels <- c("", labels(terms(design)))
  tested <- labels[attr(x, "assign") + 1] == paste(between, collapse = ":")
  squares <- function(columns) if (any(columns)) sum(residuals(aov(z ~ 0 + x[, columns]))^2) else sum(z^2)
  df <- c(sum(tested), nrow(x) - ncol(x)) * ncol(z)
  error <- squares(tested | TRUE) / df[2]
  if (fixed_instances) {
    df[2] <- layout$within_df
    error <- if (all(layout$counts == layout$counts[1])) layout$within / layout$counts[1] else NA
  }
  f <- (squares(!tested) - squares(tested | TRUE)) / df[1] / error
  c(F = f, df1 = df[1], df2 = df[2], p_uncorrected = pf(f, df[1], df[2], lower.tail = FALSE))
}

# Box's approximation, which for one complete group is Greenhouse and Geisser's, and the rotation test.
corrected <- function(layout, estimates, across, between) {
  among <- contrasts_of(layout$features, between)
  effect <- crossprod(among, do.call(rbind, lapply(estimates, `[[`, "means")) %*% across)
  projector <- tcrossprod(among)
  pulls <- lapply(estimates, function(group) group$pulls %*% across)
  shares <- diag(projector) * sapply(pulls, function(pull) sum(pull^2))
  overlaps <- projector^2 * crossprod(do.call(cbind, lapply(pulls, function(pull) c(crossprod(pull)))) / sum(shares))
  inverse_df <- mapply(function(pull, e) weighted.mean(1 / e$df, colSums(tcrossprod(pull, across)^2)), pulls, estimates)
  df <- 1 / c(sum(overlaps), sum(diag(overlaps) * inverse_df, na.rm = TRUE))
  p <- box <- pf(sum(effect^2) / sum(shares), df[1], df[2], lower.tail = FALSE)
  if (!anyNA(layout$table) && !length(between) && is.finite(box)) {
    group_df <- lengths(layout$groups) - 1
    rows <- max(welch_df(shares, group_df), min(sum(group_df), length(effect)))
    values <- svd(rbind(effect, do.call(rbind, pulls) * sqrt(rows / length(pulls))), 0, 0)$d^2
    values <- head(values, floor(rows + 1 + 1e-9))
    p <- min(1, positive(c(values, 0) - sum(effect^2), c(rep(1, length(values)), max(0, rows + 1 - length(values)))))
  }
  c(epsilon = df[1] / length(effect), p_greenhouse_geisser = box, p = p)
}

# On fixed instances the means are independent, and this is the test of Brunner, Dette and Munk (1997).
welch_box <- function(layout, across, between) {
  parts <- do.call(cbind, lapply(layout$groups, function(rows) {
    sapply(seq_len(ncol(layout$table)), one_group, layout = layout, rows = rows)
  }))
  contrasts <- kronecker(contrasts_of(layout$features, between), across)
  total <- sum(rowSums(contrasts^2) * parts[2, ])
  weighted <- sweep(tcrossprod(contrasts), 2, parts[2, ] / total, "*")
  df <- 1 / c(sum(weighted * t(weighted)), sum(diag(weighted)^2 / parts[3, ]))
  p <- pf(sum(crossprod(contrasts, parts[1, ])^2) / total, df[1], df[2], lower.tail = FALSE)
  c(epsilon = df[1] / ncol(contrasts), p_greenhouse_geisser = p, p = p)
}

# Every term that has one of the factors `needed`, or every term at all.
test_terms <- function(layout, scale, needed = NULL) {
  table <- layout$table
  if (!fixed_instances && nrow(table) == 1) return()
  if (!fixed_instances) estimates <- lapply(layout$groups, function(rows) estimate(table[rows, , drop = FALSE]))
  for (term in subsets(layout$factors)) for (between in subsets(layout$features)) {
    if (!length(c(term, between)) || (length(needed) && !any(needed %in% term))) next
    key <- paste(scale, "test", paste(c(term, between), collapse = ":"))
    across <- contrasts_of(layout$factors, term)
    if (fixed_instances) {
      keep(key, c(uncorrected(layout, across, between), welch_box(layout, across, between)), 1e-6)
    } else if (only_rounding(sapply(estimates, function(group) max(abs(group$pulls %*% across))), table)) {
      # Nothing varies: all units have the effect, or none has. That calls for a sign test.
      means <- do.call(rbind, lapply(estimates, `[[`, "means"))
      effect <- crossprod(contrasts_of(layout$features, between), means %*% across)
      keep(key, c(p = if (only_rounding(effect, table)) 1 else 2^-sum(sapply(estimates, function(e) min(e$df)))))
    } else {
      if (!anyNA(table)) keep(key, uncorrected(layout, across, between), 1e-6)
      keep(key, corrected(layout, estimates, across, between), 1e-6)
    }
  }
}

# Means and pairs ------------------------------------------------------------------------------------------------------

# The mean of a column or of a difference in one group, with its variance and degrees of freedom.
one_group <- function(layout, rows, columns) {
  table <- layout$table[rows, columns, drop = FALSE]
  values <- na.omit(c(table %*% c(1, -1)[seq_along(columns)]))
  if (fixed_instances) {
    variances <- layout$cell_variances[rows, columns, drop = FALSE]
    df <- layout$cell_df[rows, columns, drop = FALSE]
    df <- if (any(variances > 0)) welch_df(variances, df) else min(colSums(df))
    return(c(mean(values), sum(variances) / length(rows)^2, df))
  }
  if (length(values) < 2) return(c(mean(values), NA, NA))
  if (only_rounding(values - mean(values), c(0, table))) {
    return(c(mean(values) * !only_rounding(values, c(0, table)), 0, length(values) - 1))
  }
  test <- t.test(values)
  c(mean(values), test$stderr^2, test$parameter)
}

# The estimate, its limits and its p. Groups are weighted equally. Without any variance, p is the sign test's.
combine <- function(parts, level) {
  error <- sqrt(sum(parts[2, ])) / ncol(parts)
  df <- welch_df(parts[2, ], parts[3, ])
  value <- mean(parts[1, ])
  p <- if (isTRUE(error == 0)) 2^(-df * (value != 0)) else 2 * pt(-abs(value / error), df)
  c(value, value + c(-1, 1) * qt(level / 2, df, lower.tail = FALSE) * error, p)
}

# The keys of the pairs that pyspot reports, and their columns in the table.
claimed_pairs <- function(layout, scale) {
  keys <- sub(" difference$", "", grep(paste0("^", scale, " pair .* difference$"), claims$key, value = TRUE))
  setNames(lapply(strsplit(keys, " "), function(key) match(key[3:4], colnames(layout$table))), keys)
}

compare_means <- function(layout, scale, limits = c(-Inf, Inf)) {
  table <- layout$table
  if (anyNA(table)) estimates <- lapply(layout$groups, function(rows) estimate(table[rows, , drop = FALSE]))
  for (a in seq_len(ncol(table))) {
    parts <- sapply(layout$groups, one_group, layout = layout, columns = a)
    if (anyNA(table)) parts <- sapply(estimates, function(e) c(e$means[a], sum(e$pulls[, a]^2), e$df[a]))
    values <- pmin(pmax(combine(parts, alpha)[1:3] + layout$centre, limits[1]), limits[2])
    keep(paste(scale, "mean", colnames(table)[a]), setNames(values, c("mean", "lower", "upper")), scale = layout$spread)
  }
}

# `sharing` such sets of pairs share the error rate.
compare_pairs <- function(layout, scale, method, sharing) {
  pairs <- claimed_pairs(layout, scale)
  if (!length(pairs)) return()
  table <- layout$table
  k <- ncol(table)
  tested <- max(1, sum(paste(names(pairs), "p") %in% claims$key))
  results <- sapply(pairs, function(pair) {
    combine(sapply(layout$groups, one_group, layout = layout, columns = pair), alpha / tested / sharing)
  })
  tolerance <- 1e-7
  if (method %in% c("bonferroni", "holm")) {
    results[4, ] <- pmin(1, p.adjust(results[4, ], method, tested) * sharing)
    unproven <- which(results[2, ] == results[3, ] & results[1, ] != 0 & results[4, ] >= alpha)
    results[2:3, unproven] <- c(-Inf, Inf)
  } else if (length(layout$groups) == 1 && !anyNA(table) && all(layout$counts == layout$counts[1] | !fixed_instances)) {
    df <- if (fixed_instances) layout$within_df else (nrow(table) - 1) * (k - 1)
    variance <- if (fixed_instances) layout$within / layout$counts[1] else sum(additive(table)$residuals^2) / df
    error <- sqrt(variance / nrow(table))
    results[2:3, ] <- t(outer(results[1, ], c(-1, 1) * qtukey(1 - alpha / sharing, k, df) * error, "+"))
    results[4, ] <- pmin(1, ptukey(abs(results[1, ]) / error, k, df, lower.tail = FALSE) * sharing)
    tolerance <- tukey_accuracy(df)
  } else {
    return()
  }
  for (key in names(pairs)) {
    limits <- setNames(results[1:3, key], c("difference", "lower", "upper"))
    keep(key, limits, tolerance, if (tolerance > 1e-7) error else 1e-6 * layout$spread)
    keep(key, c(p = results[[4, key]]), tolerance, sharing * (tolerance > 1e-7))
  }
}

# Of R's ptukey and qtukey.
tukey_accuracy <- function(df) if (df < 5) 5e-3 else 1e-4
