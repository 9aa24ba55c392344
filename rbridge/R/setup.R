#' Set up the Python side
#'
#' qutsparse computes with a copy of its Python package, which needs Python 3.11 or newer and some
#' libraries. The first fit uses the Python named by `RETICULATE_PYTHON` or
#' [reticulate::use_python()], or else looks for one that has those libraries. If there is none, an
#' interactive R asks whether to install them, and a script must call `install_python()` once.
#'
#' @return `install_python()` installs about 700 MB in `tools::R_user_dir("qutsparse")`, unless a
#'   Python has the libraries already, and invisibly gives that Python's path. `has_python()` says
#'   whether a fit could start now.
#' @examples
#' has_python()
#' if (interactive()) install_python()
#' @export
install_python <- function() {
  found <- find_python()
  invisible(if (is.null(found$ready)) install_requirements(found) else found$ready)
}

#' @rdname install_python
#' @export
has_python <- function() {
  if (!is.null(getOption("qutsparse.server", session$serve))) {
    return(TRUE)
  }
  chosen <- reticulate::py_available(initialize = FALSE) || python_is_chosen()
  started <- function() is.function(tryCatch(python_server(), qutsparse_setup_error = identity))
  if (chosen) started() else !is.null(find_python()$ready)
}

# A Python that is `ready`, or else a `base` from which to make our `own` in its `home`.
find_python <- function() {
  home <- file.path(tools::R_user_dir("qutsparse", "data"), "python")
  own <- file.path(home, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
  found <- list(home = home, own = own)
  others <- Sys.which(c("python3", "python", paste0("python3.", 14:11)))
  for (python in unique(c(own[file.exists(own)], others[nzchar(others)]))) {
    unmet <- unmet_requirements(python)
    if (identical(unmet, character())) {
      return(list(ready = python))
    }
    if (is.null(found$base) && !is.null(unmet)) {
      found$base <- python
    }
  }
  found
}

# Point reticulate at a Python that has the requirements. Our own is kept up to date unasked, since
# the user agreed to it once.
choose_python <- function() {
  found <- find_python()
  if (is.null(found$ready) && !is.null(found$base) && found$base != found$own) {
    question <- paste0("Install the Python libraries that qutsparse needs in ", found$home, "?")
    if (!interactive() || !isTRUE(utils::askYesNo(question))) {
      stop_setup("qutsparse lacks its Python libraries. Run qutsparse::install_python() once.")
    }
  }
  python <- if (is.null(found$ready)) install_requirements(found) else found$ready
  reticulate::use_python(python, required = TRUE)
}

install_requirements <- function(found) {
  if (is.null(found$base)) {
    stop_setup(
      "qutsparse needs Python 3.11 or newer, built as a shared library, and found none on the ",
      "PATH. Install it from https://www.python.org or your system's packages, and then run ",
      "qutsparse::install_python()."
    )
  }
  message("qutsparse is setting up its Python side in ", found$home, ". This happens once.")
  if (found$base != found$own) {
    run_setup_step(found$base, c("-m", "venv", "--clear", found$home))
  }
  # Only the dependencies come from a registry. qutsparse itself is the carried copy.
  needed <- c(unmet_requirements(found$own), "bed-reader")
  run_setup_step(found$own, c("-m", "pip", "install", "--quiet", needed))
  found$own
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
