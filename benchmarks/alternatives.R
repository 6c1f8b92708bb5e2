# Rscript alternatives.R JOB FILE: an alternative in R. It prints its seconds, then its answer.
job <- commandArgs(TRUE)[1]
d <- read.csv(commandArgs(TRUE)[2], stringsAsFactors = TRUE)
model <- value ~ algorithm + (1 | instance) + (1 | instance:algorithm)
variances <- function(fit) sort(as.data.frame(lme4::VarCorr(fit))$vcov)

race <- function() {
  costs <- tapply(d$value, d[c("instance", "algorithm")], mean)
  scenario <- irace::checkScenario(list(
    targetRunner = function(run, scenario) list(cost = costs[run$instance, run$configuration$candidate]),
    parameters = irace::readParameters(text = 'candidate "" i (1, 100000)'), instances = seq_len(nrow(costs)),
    maxExperiments = length(costs), elitist = FALSE, sampleInstances = FALSE, deterministic = TRUE, quiet = TRUE,
    logFile = "", seed = 1
  ))
  state <- irace:::RaceState$new(scenario)
  irace:::generateInstances(state, scenario, nrow(costs))
  state$next_instance <- 1L
  candidates <- data.frame(.ID. = seq_len(ncol(costs)), candidate = seq_len(ncol(costs)), .PARENT. = NA_integer_)
  function() {
    found <- irace:::race(state, length(costs), 1L, candidates, scenario)
    c(found$experimentsUsed, sort(found$configurations$candidate))
  }
}

# Each entry prepares what is not timed, and returns what is.
call <- switch(job,
  lmer = {
    loadNamespace("lme4")
    function() with(list(fit = lme4::lmer(model, d)), c(lme4::REMLcrit(fit), variances(fit)))
  },
  analyze = function() {
    fit <- lmerTest::lmer(model, d)
    means <- emmeans::emmeans(fit, "algorithm", lmer.df = "satterthwaite", lmerTest.limit = Inf)
    pairs <- summary(pairs(means, adjust = "bonferroni"), infer = TRUE)
    c(anova(fit)[["F value"]], variances(fit), max(abs(pairs$estimate)))
  },
  factorial = {
    loadNamespace("lmerTest")
    terms <- c("", ":a", ":b", ":c", ":a:b", ":a:c", ":b:c", ":a:b:c")
    model <- reformulate(c("a * b * c", sprintf("(1 | instance%s)", terms)), "value")
    function() with(list(fit = lmerTest::lmer(model, d)), c(anova(fit)[["F value"]], variances(fit)))
  },
  tukey = function() TukeyHSD(aov(value ~ algorithm, d))$algorithm[, "p adj"],
  race = race()
)
times <- numeric()
while (length(times) < (if (job == "analyze") 1 else 5) && sum(times) < 10) {
  times <- c(times, system.time(answer <- call())[["elapsed"]])
}
cat("\n", sprintf("%.17g", c(min(times), answer)))
