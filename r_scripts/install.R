# Rscript install.R LIBRARY PACKAGE[=VERSION]...: install from CRAN. An empty LIBRARY means the user's own.
arguments <- commandArgs(trailingOnly = TRUE)
target <- arguments[1]
packages <- sub("=.*", "", arguments[-1])
versions <- sub("^[^=]*=?", "", arguments[-1])
if (!nzchar(target)) target <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
dir.create(target, recursive = TRUE, showWarnings = FALSE)
.libPaths(c(target, .libPaths()))

repositories <- getOption("repos")
if (is.null(repositories) || "@CRAN@" %in% repositories) {
  repositories <- utils::getCRANmirrors(local.only = TRUE)$URL[1]
}
utils::install.packages(packages, lib = target, repos = repositories, quiet = TRUE)

# CRAN offers only the newest version, and keeps the others in its archive.
is_other <- function(i) nzchar(versions[i]) && utils::packageVersion(packages[i]) != versions[i]
for (i in Filter(is_other, seq_along(packages))) {
  archive <- sprintf("%s/src/contrib/Archive/%2$s/%2$s_%3$s.tar.gz", repositories[1], packages[i], versions[i])
  utils::install.packages(archive, lib = target, repos = NULL, quiet = TRUE)
}

# install.packages only warns when it fails.
loads <- function(i) suppressMessages(requireNamespace(packages[i], quietly = TRUE)) && !is_other(i)
quit(status = as.integer(!all(vapply(seq_along(packages), loads, logical(1)))))
