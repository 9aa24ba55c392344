#' Read a fit
#'
#' These methods read plain R data, so they work without Python.
#'
#' @param x,object A fit from [qutsparse()], [sparse_linear()], [sparse_additive()] or
#'   [support_vector_machine()].
#' @param ... Not used.
#' @param within Whether to take the effects of the batches in `strata` out of the residuals.
#'
#' @return `coef()` gives the intercept and each column's slope in the units of the data, with a
#'   column for each of many classes. For a network or an additive model it is the average slope.
#'   A covariate has the coefficient of a straight line refitted in its spline's place.
#'   `fitted()` is what [predict()] gives for the rows of the fit. `residuals()` is the response
#'   less its fitted mean, or for survival the martingale residuals. `summary()` gives the lines of
#'   the printed `report`, and the whole `table`. Both it and `print()` begin with the answer in
#'   sentences.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' summary(fit)
#' coef(fit)
#' head(cbind(fitted(fit), residuals(fit)))
#' @name qutsparse-methods
NULL

#' @rdname qutsparse-methods
#' @export
print.qutsparse <- function(x, ...) {
  warn_of_extra_arguments(...)
  lines <- sub(" Results$", "", trimws(x$report[1]))
  if (inherits(x, "qutsparse_svm")) {
    lines <- c(
      sprintf("%s (%s), C = %.4g", lines, x$loss, x$C),
      sprintf("Support vectors: %d of %d rows", x$n_support, x$nobs)
    )
  } else {
    count <- length(x$needles)
    shown <- encodeString(c(utils::head(x$needles, 20), if (count > 20) "..."))
    lines <- c(
      sprintf("%s (%s) on %d rows, lambda = %.4g", lines, x$family, x$nobs, x$lambda),
      strwrap(encodeString(as.character(x[["answer"]])), exdent = 2),
      sprintf("Needles: %d of %d features", count, x$n_features),
      if (count) strwrap(toString(shown), indent = 2, exdent = 2),
      if (!is.null(x$findings)) sprintf("Findings: %d (see summary)", nrow(x$findings))
    )
  }
  writeLines(c(
    lines,
    if (length(x$classes) == 2) paste("Positive class:", x$classes[2]),
    if (!x$converged) "The solver stopped before it converged."
  ))
  invisible(x)
}

#' @rdname qutsparse-methods
#' @export
summary.qutsparse <- function(object, ...) {
  warn_of_extra_arguments(...)
  structure(unclass(object)[c("report", "table")], class = "summary.qutsparse")
}

#' @export
print.summary.qutsparse <- function(x, ...) {
  warn_of_extra_arguments(...)
  writeLines(x$report)
  invisible(x)
}

#' @rdname qutsparse-methods
#' @export
coef.qutsparse <- function(object, ...) {
  refuse_extra_arguments(...)
  if (is.null(object$coefficients)) {
    stop_input("Only linear kernels have a slope for each column. See fit$table.")
  }
  object$coefficients
}

#' @rdname qutsparse-methods
#' @export
fitted.qutsparse <- function(object, ...) {
  refuse_extra_arguments(...)
  require_rows(object, "fitted()")
  stats::napredict(object$na.action, object$fitted.values)
}

#' @rdname qutsparse-methods
#' @export
residuals.qutsparse <- function(object, ..., within = FALSE) {
  refuse_extra_arguments(...)
  require_rows(object, "residuals()")
  within <- within && !is.null(object$residuals_within)
  stats::naresid(object$na.action, if (within) object$residuals_within else object$residuals)
}

#' @rdname qutsparse-methods
#' @importFrom stats nobs
#' @export
nobs.qutsparse <- function(object, ...) {
  warn_of_extra_arguments(...)
  object$nobs
}

#' @importFrom stats vcov
#' @export
vcov.qutsparse <- function(object, ...) {
  stop_input(
    "There are no standard errors: the same data chose the model, so classical ones would be too ",
    "small. fit$findings says how sure each needle is, and effects(fit) gives intervals."
  )
}

# A mistyped argument, or glmnet's `s`, would otherwise vanish into the dots.
refuse_extra_arguments <- function(...) {
  if (...length()) {
    names <- names(list(...))
    stop_input("Unused argument", if (any(nzchar(names))) paste0(": ", quoted(names)), ".")
  }
}

# For methods whose released callers may pass more, or to which R itself may.
warn_of_extra_arguments <- function(...) {
  names <- setdiff(names(list(...)), c("use.fallback", "useS4"))
  if (...length() > length(names(list(...))) - length(names)) {
    warn_of_input("Unused argument", if (any(nzchar(names))) paste0(": ", quoted(names)), ".")
  }
}
