# Rscript versions.R PACKAGE...: one line of name and version for R and each package, empty if it does not load.
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "bridge.R"))
found <- installation(commandArgs(trailingOnly = TRUE))
lines <- c(R = found$version, home = found$home, libraries = toString(found$libraries), unlist(found$packages))
writeLines(paste(names(lines), lines, sep = "\t"))
