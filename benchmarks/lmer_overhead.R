# The plain side of lmer_overhead.py: fits each formula on the standard input, and prints CPU seconds and criterion.
suppressMessages(library(lme4))
runs <- read.csv(commandArgs(trailingOnly = TRUE), stringsAsFactors = TRUE)
input <- file("stdin", "r")
while (length(formula <- readLines(input, 1))) {
  time <- system.time(fit <- lmer(as.formula(formula), runs), gcFirst = FALSE)
  cat(sprintf("%.4f %.8f\n", time[["user.self"]] + time[["sys.self"]], REMLcrit(fit)))
  flush(stdout())
}
