# Rscript install.R LIBRARY PACKAGE...: install from CRAN. An empty LIBRARY means the user's own.
arguments <- commandArgs(trailingOnly = TRUE)
target <- arguments[1]
packages <- arguments[-1]
if (!nzchar(target)) target <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
dir.create(target, recursive = TRUE, showWarnings = FALSE)
.libPaths(c(target, .libPaths()))

repositories <- getOption("repos")
if (is.null(repositories) || "@CRAN@" %in% repositories) {
  repositories <- utils::getCRANmirrors(local.only = TRUE)$URL[1]
}
utils::install.packages(packages, lib = target, repos = repositories, quiet = TRUE)

# install.packages only warns when it fails.
loads <- vapply(packages, function(name) suppressMessages(requireNamespace(name, quietly = TRUE)), logical(1))
quit(status = as.integer(!all(loads)))
