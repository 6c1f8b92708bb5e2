# Rscript versions.R PACKAGE...: one line of name and version for R and each package, empty if it does not load.
# The line `failure` says why lme4 cannot fit a model, if so.
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "bridge.R"))

# lme4 can load and yet be built for another Matrix. Then it warns of that, or fails when it fits.
trial <- function() {
  mismatch <- function(condition) if (grepl("ABI", conditionMessage(condition))) stop(conditionMessage(condition))
  withCallingHandlers(lme4::lmer(Yield ~ 1 + (1 | Batch), lme4::Dyestuff), warning = mismatch, message = mismatch)
  ""
}
failure <- tryCatch(trial(), error = function(condition) gsub("\\s+", " ", conditionMessage(condition)))

found <- installation(commandArgs(trailingOnly = TRUE))
lines <- c(R = found$version, home = found$home, libraries = toString(found$libraries), unlist(found$packages))
lines <- c(lines, failure = failure)
writeLines(paste(names(lines), lines, sep = "\t"))
