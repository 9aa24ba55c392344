# Run a task of qutsparse/r/calls.py, and signal its warnings and its error as R conditions.
call_python <- function(task, arguments) {
  request <- pack(c(list(task = task), arguments))
  answer <- unserialize(python_server()(request, run_for_python))
  for (condition in answer$warnings) {
    warning(condition)
  }
  if (!is.null(answer$error)) {
    stop(answer$error)
  }
  answer$value
}

# Python's way back: it sends the R function that calls glmnet, with its arguments.
run_for_python <- function(bytes) {
  request <- unserialize(bytes)
  run <- eval(str2expression(request$source), baseenv())
  pack(tryCatch(do.call(run, request$arguments), error = conditionMessage))
}

# Version 2 of the format writes every vector out in full, which is all that Python reads.
pack <- function(value) {
  serialize(value, NULL, version = 2)
}

stop_input <- function(...) {
  stop(errorCondition(paste0(...), class = c("qutsparse_input_error", "qutsparse_error")))
}

warn_of_input <- function(...) {
  warning(warningCondition(paste0(...), class = c("qutsparse_data_warning", "qutsparse_warning")))
}

stop_setup <- function(...) {
  stop(errorCondition(paste0(...), class = c("qutsparse_setup_error", "qutsparse_error")))
}

quoted <- function(values, most = 5) {
  more <- length(values) - most
  shown <- paste0("'", utils::head(values, most), "'", collapse = ", ")
  if (more > 0) paste(shown, "and", more, "more") else shown
}
