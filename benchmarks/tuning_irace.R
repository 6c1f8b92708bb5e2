# One tuning by irace. It prints the runs that it wants as JSON, and reads their values.
suppressMessages(library(irace))
input <- file("stdin", "r")
task <- jsonlite::fromJSON(readLines(input, 1))
say <- function(...) {
  cat("@", jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA, na = "null"), "\n", sep = "")
  flush(stdout())
}
evaluate <- function(experiments, ...) {
  say(runs = lapply(experiments, function(one) list(as.list(one$configuration), one$instance, one$seed)))
  lapply(jsonlite::fromJSON(readLines(input, 1)), function(value) list(cost = value))
}
parameters <- readParameters(text = task$parameters, digits = 7)
scenario <- list(
  parameters = parameters, instances = task$instances, maxExperiments = task$runs, seed = task$seed,
  testType = task$test, targetRunnerParallel = evaluate, logFile = "", quiet = TRUE,
  initConfigurations = readConfigurationsFile(text = task$defaults, parameters = parameters)
)
start <- proc.time()
elites <- irace(scenario)
say(best = as.list(removeConfigurationsMetaData(elites[1, ])), seconds = sum((proc.time() - start)[1:2]))
