# Point reticulate at a Python that has the requirements, making one if there is none.
choose_python <- function() {
  home <- file.path(tools::R_user_dir("qutsparse", "data"), "python")
  windows <- .Platform$OS.type == "windows"
  own <- file.path(home, if (windows) "Scripts/python.exe" else "bin/python")
  found <- Sys.which(c("python3", "python", paste0("python3.", 14:11)))
  base <- NULL
  for (python in unique(c(own[file.exists(own)], found[nzchar(found)]))) {
    unmet <- unmet_requirements(python)
    if (identical(unmet, character())) {
      return(reticulate::use_python(python, required = TRUE))
    }
    if (is.null(base) && !is.null(unmet)) {
      base <- python
    }
  }
  if (is.null(base)) {
    stop_setup(
      "qutsparse needs Python 3.11 or newer, built as a shared library, and found none on the ",
      "PATH. Install it from https://www.python.org or your system's packages, and try again."
    )
  }
  message("qutsparse is setting up its Python side in ", home, ". This happens once.")
  if (base != own) {
    run_setup_step(base, c("-m", "venv", "--clear", home))
  }
  # Only the dependencies come from a registry. qutsparse itself is the carried copy.
  run_setup_step(own, c("-m", "pip", "install", "--quiet", unmet_requirements(own)))
  reticulate::use_python(own, required = TRUE)
}

# The requirements that `python` lacks, or NULL if it cannot be used at all.
unmet_requirements <- function(python) {
  tryCatch(
    system2(python, shQuote(carried("unmet.py")), stdout = TRUE, stderr = FALSE),
    warning = function(failed) NULL,
    error = function(absent) NULL
  )
}

run_setup_step <- function(python, arguments) {
  output <- suppressWarnings(system2(python, shQuote(arguments), stdout = TRUE, stderr = TRUE))
  if (!is.null(attr(output, "status"))) {
    stop_setup(
      "Setting up Python failed at: ", python, " ", paste(arguments, collapse = " "), "\n",
      paste(utils::tail(output, 10), collapse = "\n"), "\n",
      "Mend that and try again, or set RETICULATE_PYTHON to a Python that has these packages."
    )
  }
}
