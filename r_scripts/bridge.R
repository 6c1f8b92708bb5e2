# The one entry through which Python calls the functions in this folder.

# Warnings, messages and printed text come back with the value, and no call leaves state behind for the next.
invoke <- function(name, arguments) {
  saved <- options(contrasts = c("contr.treatment", "contr.poly"), warn = 0, width = 100, useFancyQuotes = FALSE)
  on.exit(options(saved))
  findings <- character()
  collect <- function(restart) {
    function(condition) {
      findings <<- c(findings, trimws(conditionMessage(condition)))
      invokeRestart(restart)
    }
  }
  reply <- tryCatch(
    list(value = withCallingHandlers(
      do.call(name, arguments, envir = environment(invoke)),
      warning = collect("muffleWarning"), message = collect("muffleMessage")
    )),
    missing_package = function(condition) list(missing = conditionMessage(condition)),
    error = function(condition) list(error = conditionMessage(condition))
  )
  while (sink.number() > 0) sink()
  c(reply, list(findings = unique(findings)))
}

# Loaded, never attached: an attached lmerTest would mask lmer.
need <- function(package) {
  if (!suppressMessages(suppressWarnings(requireNamespace(package, quietly = TRUE)))) {
    stop(errorCondition(package, class = "missing_package"))
  }
  invisible()
}

printed <- function(expression) paste(utils::capture.output(expression), collapse = "\n")

# A table with its row names as the first column.
plain_table <- function(table, key) {
  names <- stats::setNames(list(as.character(rownames(table))), key)
  list2DF(c(names, lapply(as.data.frame(table), as.numeric)))
}

installation <- function(packages) {
  version <- function(name) {
    loads <- tryCatch(is.null(need(name)), error = function(condition) FALSE)
    if (loads) utils::packageDescription(name, fields = "Version") else ""
  }
  list(
    version = paste(R.version$major, R.version$minor, sep = "."), home = R.home(), libraries = .libPaths(),
    packages = lapply(stats::setNames(nm = unlist(packages)), version)
  )
}

# A data set that ships with R or with a package.
dataset <- function(name, package) {
  home <- new.env()
  suppressWarnings(utils::data(list = name, package = package, envir = home))
  # Some, such as state.x77, share a file of another name.
  found <- if (exists(name, home, inherits = FALSE)) home[[name]] else getExportedValue(package, name)
  if (is.array(found) && (is.table(found) || length(dim(found)) > 2)) {
    found <- as.data.frame(as.table(found))
  } else if (is.atomic(found) && NCOL(found) == 1) {
    found <- list(value = if (is.numeric(found)) as.numeric(found) else found)
  } else if (is.matrix(found)) {
    found <- as.data.frame(found)
  } else if (!is.data.frame(found)) {
    stop(name, " is neither a table nor a vector")
  }
  # A column that is a matrix becomes several.
  columns <- lapply(found, function(column) if (is.matrix(column)) unclass(column) else column)
  do.call(data.frame, c(columns, check.names = FALSE))
}
