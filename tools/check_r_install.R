# Install rbridge/ as a new user would, into an empty library with no Python set up, and fit.
# Usage: Rscript tools/check_r_install.R

home <- tempfile()
library <- file.path(home, "library")
dir.create(library, recursive = TRUE)
Sys.unsetenv(c("RETICULATE_PYTHON", "PYTHONPATH", "VIRTUAL_ENV"))
Sys.setenv(R_LIBS = library, R_USER_DATA_DIR = home)
stopifnot(system2(file.path(R.home("bin"), "R"), "CMD INSTALL rbridge") == 0)

# The first Python on the PATH has no packages, and the others are hidden behind it.
bare <- file.path(home, "bare")
stopifnot(system2(file.path(R.home(), "../../bin/python"), c("-m venv --without-pip", bare)) == 0)
Sys.setenv(PATH = paste0(bare, "/bin:/usr/bin:/bin"))
setwd(home)

run <- function(code) {
  rscript <- file.path(R.home("bin"), "Rscript")
  output <- suppressWarnings(system2(rscript, c("-e", shQuote(code)), stdout = TRUE, stderr = TRUE))
  writeLines(output)
  output
}
fit <- 'cat(qutsparse::sparse_linear(mpg ~ wt + drat, mtcars)$needles[1], "\\n", sep = "")'
stopifnot(
  "a script is told the call" = any(grepl("qutsparse::install_python()", run(fit), fixed = TRUE)),
  "nothing is installed unasked" = !dir.exists(file.path(home, "R", "qutsparse")),
  "the call works" = is.null(attr(run("qutsparse::install_python()"), "status")),
  "the next fit finds it" = "wt" %in% run(fit)
)
