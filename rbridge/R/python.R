# What this R session knows of its Python side: `serve`, once that has started.
session <- new.env(parent = emptyenv())

# The function that answers requests. When R runs inside Python, the option holds that Python's.
python_server <- function() {
  embedding <- getOption("qutsparse.server")
  if (!is.null(embedding)) {
    return(embedding)
  }
  if (is.null(session$serve)) {
    session$serve <- start_python()
  }
  session$serve
}

start_python <- function() {
  if (!dir.exists(carried("qutsparse"))) {
    stop_setup(
      "This installation lacks its Python code, because it came from a clone without symbolic ",
      "links. Clone with `git clone -c core.symlinks=true`, and install again."
    )
  }
  if (!reticulate::py_available(initialize = FALSE) && !python_is_chosen()) {
    choose_python()
  }
  config <- tryCatch(reticulate::py_config(), error = function(error) {
    stop_setup(
      "Python could not start: ", conditionMessage(error), "\n",
      "Set RETICULATE_PYTHON to Python 3.11 or newer, or unset it, and restart R."
    )
  })
  calls <- tryCatch(
    reticulate::import_from_path("qutsparse.r.calls", carried(), convert = FALSE),
    error = function(error) stop_setup(import_failure(config$python, conditionMessage(error)))
  )
  as_raw <- function(bytes) {
    reticulate::py_to_r(reticulate::import_builtins(convert = FALSE)$bytearray(bytes))
  }
  function(request, call_r) {
    callback <- reticulate::r_to_py(function(bytes) call_r(as_raw(bytes)))
    as_raw(calls$serve(request, callback))
  }
}

# The Python package that was installed with this one, so that the two always match.
carried <- function(...) {
  system.file("python", ..., package = "qutsparse")
}

python_is_chosen <- function() {
  # Without this setting, merely looking makes reticulate download a Python.
  before <- Sys.getenv("RETICULATE_USE_MANAGED_VENV", NA)
  Sys.setenv(RETICULATE_USE_MANAGED_VENV = "no")
  on.exit(
    if (is.na(before)) {
      Sys.unsetenv("RETICULATE_USE_MANAGED_VENV")
    } else {
      Sys.setenv(RETICULATE_USE_MANAGED_VENV = before)
    }
  )
  if (any(nzchar(Sys.getenv(c("RETICULATE_PYTHON", "RETICULATE_PYTHON_ENV"))))) {
    return(TRUE)
  }
  found <- tryCatch(
    suppressWarnings(reticulate::py_discover_config()),
    error = function(error) NULL
  )
  any(grepl("use_", found$forced, fixed = TRUE))
}

import_failure <- function(python, message) {
  unmet <- unmet_requirements(python)
  remedy <- if (is.null(unmet)) {
    "It must be Python 3.11 or newer, built as a shared library."
  } else if (length(unmet)) {
    paste(c("Run:", shQuote(python), "-m pip install", shQuote(unmet)), collapse = " ")
  } else {
    "Reinstall the Python package that the error names."
  }
  paste0(
    "qutsparse could not load its Python side.\n",
    "Interpreter: ", python, "\n",
    "Error: ", trimws(sub("\n[^\n]*py_last_error.*", "", message)), "\n",
    remedy, "\n",
    "Or restart R without RETICULATE_PYTHON or use_python(), and qutsparse sets up its own."
  )
}
