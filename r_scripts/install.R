# Rscript install.R LIBRARY [--source] PACKAGE[=VERSION]...: install from CRAN. An empty LIBRARY means the user's own.
arguments <- commandArgs(trailingOnly = TRUE)
target <- arguments[1]
type <- if ("--source" %in% arguments) "source" else getOption("pkgType")
requests <- setdiff(arguments[-1], "--source")
packages <- sub("=.*", "", requests)
versions <- sub("^[^=]*=?", "", requests)
if (!nzchar(target)) target <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
dir.create(target, recursive = TRUE, showWarnings = FALSE)
.libPaths(c(target, .libPaths()))

repositories <- getOption("repos")
if (is.null(repositories) || "@CRAN@" %in% repositories) {
  repositories <- utils::getCRANmirrors(local.only = TRUE)$URL[1]
}
offered <- utils::available.packages(repos = repositories)

# CRAN's index has only the newest version of a package, and none once it is archived. These are then taken.
last_known <- c(LMERConvenienceFunctions = "3.2", LCFdata = "2.0")

is_installed <- function(package) nzchar(system.file(package = package))

install_missing <- function(fields) {
  needed <- trimws(sub("\\(.*", "", unlist(strsplit(gsub("\n", " ", fields[!is.na(fields)]), ","))))
  for (package in setdiff(needed, c("R", ""))) if (!is_installed(package)) install(package)
}

download_archived <- function(package, version) {
  file <- file.path(tempdir(), sprintf("%s_%s.tar.gz", package, version))
  for (repository in sub("/$", "", repositories)) {
    url <- paste(repository, "src/contrib/Archive", package, basename(file), sep = "/")
    status <- tryCatch(utils::download.file(url, file, quiet = TRUE, mode = "wb"), error = function(condition) 1)
    if (status == 0) return(file)
  }
  stop("found ", package, " ", version, " neither in the repository's index nor in its archive", call. = FALSE)
}

# Dependencies come first and one by one, since install.packages finds none in the archive.
install <- function(package, version = "") {
  fields <- c("Depends", "Imports", "LinkingTo")
  if (package %in% rownames(offered) && version %in% c("", offered[package, "Version"])) {
    install_missing(offered[package, fields])
    return(utils::install.packages(package, lib = target, repos = repositories, type = type, quiet = TRUE))
  }
  if (!nzchar(version)) version <- last_known[package]
  if (is.na(version)) stop("the repository does not offer ", package, call. = FALSE)
  file <- download_archived(package, version)
  description <- file.path(package, "DESCRIPTION")
  utils::untar(file, description, exdir = tempdir(), tar = "internal")
  install_missing(read.dcf(file.path(tempdir(), description), fields))
  utils::install.packages(file, lib = target, repos = NULL, type = "source", quiet = TRUE)
}

# install.packages only warns when it fails.
works <- function(package, version) {
  in_target <- nzchar(system.file(package = package, lib.loc = target))
  in_target && suppressMessages(requireNamespace(package, quietly = TRUE)) &&
    (!nzchar(version) || utils::packageVersion(package) == version)
}

for (i in seq_along(packages)) try(install(packages[i], versions[i]))
quit(status = as.integer(!all(mapply(works, packages, versions))))
