# Part of crosscheck.R: whether the means can be trusted, the verdict on ranks, and each pair's wins and median.

# Column a less column b, with ties as exact zeros.
difference <- function(table, slack, a, b) {
  d <- table[, a] - table[, b]
  replace(d, abs(d) <= slack[, a] + slack[, b], 0)
}

# Wins, and the median with the interval of the sign test.
count_pairs <- function(layout, scale) {
  pairs <- claimed_pairs(layout, scale)
  for (key in names(pairs)) {
    d <- sort(difference(layout$table, layout$slack, pairs[[key]][1], pairs[[key]][2]))
    m <- length(d)
    wins <- c(a_ahead = sum(sign_of_cost * d < 0), ties = sum(d == 0), b_ahead = sum(sign_of_cost * d > 0))
    keep(key, c(wins, chance = (wins[[1]] + wins[[2]] / 2 + 0.5) / (m + 1)))
    outside <- sum(pbinom(0:m, m, 0.5) <= alpha / 2)
    limits <- c(-Inf, unname(d), Inf)[c(outside + 1, m + 2 - outside)]
    keep(key, c(median = median(d), median_lower = limits[1], median_upper = limits[2]), scale = 1e-6 * layout$spread)
  }
}

# The basis ------------------------------------------------------------------------------------------------------------

kurtosis <- function(deviations) {
  z <- deviations / max(abs(deviations), na.rm = TRUE)
  colSums(!is.na(z)) * colSums(z^4, TRUE) / colSums(z^2, TRUE)^2
}

# The 80th percentile of the pairs' mean kurtosis in normal tables, with and without one erratic algorithm.
normal_limit <- function(n, k) {
  if (n > 100) return(3 * (n - 1) / (n + 1) + (normal_limit(100, k) - 3 * 99 / 101) * sqrt(100 / n))
  set.seed(1)
  samples <- replicate(min(k, 12), scale(matrix(rnorm(n * 3000), n), scale = FALSE), simplify = FALSE)
  max(sapply(c(1, 5), function(erratic) {
    samples[[1]] <- erratic * samples[[1]]
    quantile(rowMeans(combn(samples, 2, function(pair) kurtosis(pair[[1]] - pair[[2]]))), 0.8)
  }))
}

check_basis <- function(layout) {
  table <- layout$table
  k <- ncol(table)
  fits <- lapply(layout$groups, function(rows) additive(table[rows, , drop = FALSE]))
  pairs <- combn(k, 2)
  if (ncol(pairs) > 2000) { # each algorithm with a few that follow it in the order of the means
    steps <- max(1, 2000 %/% k)
    first <- rep(seq_len(k), each = steps)
    by_mean <- order(rowMeans(sapply(fits, `[[`, "means")))
    pairs <- rbind(by_mean[first], by_mean[(first + seq_len(steps) - 1) %% k + 1])
  }
  d <- apply(pairs, 2, function(pair) difference(table, layout$slack, pair[1], pair[2]))
  shared <- colSums(!is.na(d))
  tied <- any(shared >= 6 & colSums(d != 0, TRUE) == 0)
  d <- d - mean_by(d, layout$units$group)[layout$units$group, , drop = FALSE]
  varies <- shared > 3 & colSums(abs(d) > layout$slack[, pairs[1, ]] + layout$slack[, pairs[2, ]], TRUE) > 0
  keep("basis", c(tied = 1 * tied, ranks = 1 * tied, trend_p = 1))
  if (!any(varies)) return()
  found_kurtosis <- mean(kurtosis(d[, varies, drop = FALSE]))

  # Does the size of a unit's interactions follow its place by level?
  trend <- do.call(rbind, Map(function(fit, rows) {
    size <- sqrt(rowSums(fit$residuals^2) / rowSums(!is.na(table[rows, , drop = FALSE])))
    has_size <- size > 1e-13 * max(abs(table[rows, ]), na.rm = TRUE)
    place <- rank(signif(fit$levels[has_size] + layout$centre, 13)) / (sum(has_size) + 1)
    data.frame(group = rep(rows[1], sum(has_size)), place, size = round(log(size[has_size]), 9))
  }, fits, layout$groups))
  x <- model.matrix(if (length(unique(trend$group)) > 1) ~ factor(group) else ~1, trend)
  trend_p <- anova(lm(size ~ 0 + x + place, trend))["place", "Pr(>F)"]

  # The limit comes from a simulation, which R repeats with other random numbers. The decision uses pyspot's limit.
  keep("basis", c(limit = normal_limit(round(mean(shared[varies])), k)), 0.06)
  on_ranks <- tied || found_kurtosis > claims$pyspot[claims$key == "basis limit"] || isTRUE(trend_p < 0.02)
  keep("basis", c(kurtosis = found_kurtosis, trend_p = trend_p, ranks = 1 * on_ranks), 1e-6)
}

# Ranks on sampled units ---------------------------------------------------------------------------------------------

# For algorithm a, a column for each other: 1 on the instances where the other is ahead, and 1/2 for a tie.
others_ahead <- function(layout, a) {
  others <- setdiff(seq_len(ncol(layout$table)), a)
  signs <- sapply(others, difference, table = layout$instance_table, slack = layout$instance_slack, a = a)
  (1 + sign_of_cost * sign(matrix(signs, ncol = length(others)))) / 2
}

# Each unit's ranks. With gaps they are pseudo-values, whose mean is 1 plus the chances that each other is ahead.
pseudo_ranks <- function(layout) {
  sapply(seq_len(ncol(layout$table)), function(a) {
    ahead <- mean_by(others_ahead(layout, a), layout$instances[[settings$unit]])
    ranks <- rep(1, nrow(ahead))
    for (rows in layout$groups) for (b in seq_len(ncol(ahead))) {
      shared <- rows[!is.na(ahead[rows, b])]
      chance <- if (length(shared)) mean(ahead[shared, b]) else 0.5
      ranks[rows] <- ranks[rows] + chance
      ranks[shared] <- ranks[shared] + (ahead[shared, b] - chance) * length(rows) / length(shared)
    }
    ranks
  })
}

# As one_group, with the variance moderated by three units whose ranks are unrelated.
moderated <- function(layout, ranks, rows, columns) {
  values <- ranks[rows, columns, drop = FALSE] %*% c(1, -1)[seq_along(columns)]
  m <- sum(complete.cases(layout$table[rows, columns]))
  unrelated <- mean(apply(ranks[rows, , drop = FALSE], 1, var)) * if (length(columns) == 2) 2 else 1 - 1 / ncol(ranks)
  squares <- sum((values - mean(values))^2) * (m / length(rows))^2
  c(mean(values), (squares + 3 * unrelated) / (m + 2) / m, m + 2)
}

# The ranks of two algorithms are wins and losses, and get the sign test, unless they are averaged or weighted.
two_ranks_p <- function(layout) {
  if (ncol(layout$table) != 2 || length(layout$groups) > 1) return(NA)
  behind <- na.omit(c(mean_by(others_ahead(layout, 1), layout$instances[[settings$unit]])))
  if (!all(behind %in% c(0, 0.5, 1))) return(NA)
  if (all(behind == 0.5)) 1 else binom.test(sum(behind == 1), sum(behind != 0.5))$p.value
}

compare_ranks <- function(layout, scale, sharing) {
  ranks <- pseudo_ranks(layout)
  k <- ncol(ranks)
  parts_of <- function(columns) sapply(layout$groups, moderated, layout = layout, ranks = ranks, columns = columns)
  for (a in seq_len(k)) {
    values <- setNames(pmin(pmax(combine(parts_of(a), alpha)[1:3], 1), k), c("mean", "lower", "upper"))
    keep(paste(scale, "mean", colnames(layout$table)[a]), values)
  }
  pairs <- claimed_pairs(layout, scale)
  for (key in names(pairs)) {
    parts <- parts_of(pairs[[key]])
    value <- round(mean(parts[1, ]), 12)
    keep(key, c(difference = value), scale = 1e-3)
    if (any(parts[3, ] < 4)) next
    error <- sqrt(sum(parts[2, ])) / ncol(parts)
    df <- floor(welch_df(parts[2, ], parts[3, ]) + 1e-9)
    t <- if (value == 0) 0 else abs(value) / error
    if (length(pairs) == choose(k, 2) && k > 2) {
      # Beyond 12 algorithms, each t becomes a normal deviate first.
      inside <- function(t) if (k > 12) ptukey(-sqrt(2) * qnorm(pt(-t, df)), k, Inf) else ptukey(sqrt(2) * t, k, df)
      p <- 1 - inside(t)
      critical <- uniroot(function(q) inside(q) - 1 + alpha / sharing, c(0, 1e3), tol = 1e-10)$root
      tolerance <- tukey_accuracy(df)
    } else {
      p <- length(pairs) * 2 * pt(-t, df)
      critical <- qt(alpha / sharing / length(pairs) / 2, df, lower.tail = FALSE)
      tolerance <- 1e-7
    }
    p <- min(1, p * sharing)
    shared <- sum(parts[3, ] - 2)
    p <- max(p, 2^(1 - shared), min(1, two_ranks_p(layout) * sharing), na.rm = TRUE)
    half <- if (2^(1 - shared) >= alpha) Inf else critical * error
    limits <- range(value - half, value + half, if (p >= alpha) 0)
    keep(key, c(lower = max(limits[1], 1 - k), upper = min(limits[2], k - 1)), tolerance, error + 1e-3)
    keep(key, c(p = p), tolerance, sharing * (tolerance > 1e-7))
  }
}

# For the global tests, an instance with gaps is stretched to the middle rank of the others.
test_ranks <- function(layout) {
  k <- ncol(layout$table)
  ranks <- sapply(seq_len(k), function(a) 1 + rowSums(others_ahead(layout, a), TRUE))
  ranks[is.na(layout$instance_table)] <- NA
  ranks <- ranks * (k + 1) / (rowSums(!is.na(ranks)) + 1)
  features_vary <- !identical(layout$features, features)
  if (features_vary && !anyNA(ranks)) test_terms(within_families(layout, ranks), "rank", factors)
  layout$table <- mean_by(ranks, layout$instances[[settings$unit]])
  test_terms(layout, "rank", factors)
  if (length(factors) > 1) return()
  # No rank test has a smaller p than the chance that all units show one order, and that is the p of a perfect order.
  ties <- apply(round(layout$table, 9), 1, table, simplify = FALSE)
  log_orders <- sapply(ties, function(sizes) lfactorial(sum(sizes)) - sum(lfactorial(sizes)))
  log_orders <- log_orders[log_orders > 1e-9]
  least <- if (length(log_orders)) exp(min(log_orders) - sum(log_orders)) else 1
  key <- paste("rank test", factors, "p")
  p <- found[[key]][1]
  perfect <- p < 1 && is.null(found[[paste("rank test", factors, "epsilon")]])
  keep(key, if (!is.na(two_ranks_p(layout))) two_ranks_p(layout) else if (perfect) least else max(p, least), 1e-6)
}

# Ranks on fixed instances ---------------------------------------------------------------------------------------------

# A run's rank is 1/2 plus, summed over the algorithms, the share of their runs that are ahead of it.
ranked_runs <- function(runs) {
  cost <- sign_of_cost * ifelse(runs$y == round(runs$y), runs$y, signif(runs$y, 13))
  for (rows in split(seq_along(cost), runs$instance, drop = TRUE)) {
    shares <- lapply(split(cost[rows], runs$algorithm[rows], drop = TRUE), function(others) {
      (ecdf(others)(cost[rows]) + 1 - ecdf(-others)(-cost[rows])) / 2
    })
    runs$y[rows] <- round(0.5 + Reduce(`+`, shares), 12)
  }
  runs
}
