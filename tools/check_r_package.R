# Build rbridge/ and run R CMD check on it. An error or a warning fails.
# Usage: Rscript tools/check_r_package.R FOLDER

source_folder <- normalizePath("rbridge")
folder <- commandArgs(trailingOnly = TRUE)
unlink(file.path(folder, c("qutsparse.Rcheck", "qutsparse_*.tar.gz")), recursive = TRUE)
dir.create(file.path(folder, "src", "contrib"), recursive = TRUE, showWarnings = FALSE)
setwd(folder)

# An empty local repository stands in for CRAN, so that the check needs no network.
invisible(file.create("src/contrib/PACKAGES"))
writeLines(sprintf("options(repos = c(CRAN = %s))", deparse(paste0("file://", getwd()))), "profile")
Sys.setenv(
  R_PROFILE_USER = normalizePath("profile"),
  QUTSPARSE_QUICK = "1",
  `_R_CHECK_CRAN_INCOMING_` = "false", # these two need the network
  `_R_CHECK_SYSTEM_CLOCK_` = "false",
  `_R_CHECK_FORCE_SUGGESTS_` = "false" # conda-forge has no Bioconductor
)

r <- file.path(R.home("bin"), "R")
stopifnot(system2(r, c("CMD build", shQuote(source_folder))) == 0)
# `make test` runs the tests, and the build has just run the vignette.
options <- c("--as-cran", "--no-manual", "--no-tests", "--no-vignettes")
stopifnot(system2(r, c("CMD check", options, Sys.glob("qutsparse_*.tar.gz"))) == 0)
status <- grep("^Status:", readLines("qutsparse.Rcheck/00check.log"), value = TRUE)
stopifnot(length(status) == 1, !grepl("ERROR|WARNING", status))
