#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' A fit as data frames
#'
#' @param x A fit.
#' @param exponentiate Whether `estimate` is a ratio of odds or hazards, and not its logarithm.
#' @param ... Not used.
#' @param data The data that were fitted, to put the new columns beside.
#' @param newdata New rows to predict.
#'
#' @return `tidy()` has a row for each needle, with its slope as `estimate`, or for each support
#'   vector. `glance()` has one row for the fit. `augment()` adds `.fitted` to the data, and for the
#'   rows of the fit `.resid`; with many classes there is one of each for every class.
#' @examples
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' tidy(fit)
#' glance(fit)
#' head(augment(fit, mtcars))
#' @name qutsparse-tidiers
NULL

#' @rdname qutsparse-tidiers
#' @export
tidy.qutsparse <- function(x, exponentiate = FALSE, ...) {
  warn_of_extra_arguments(...)
  table <- x$table
  if (exponentiate) {
    if (inherits(x, "qutsparse_svm")) {
      stop_input("A support vector machine has no estimates to exponentiate.")
    }
    table$slope <- exp(table$slope)
  }
  if (inherits(x, "qutsparse_svm")) {
    return(table)
  }
  names(table)[match(c("needle", "slope"), names(table))] <- c("term", "estimate")
  table[union(c("term", "estimate"), names(table))]
}

#' @rdname qutsparse-tidiers
#' @export
glance.qutsparse <- function(x, ...) {
  warn_of_extra_arguments(...)
  facts <- unclass(x)
  if (!inherits(x, "qutsparse_svm")) {
    facts <- c(facts, list(n_needles = length(x$needles), r.squared = x$rsquared))
  }
  wanted <- c(
    "n_needles", "n_features", "lambda", "r.squared", "deviance", "null.deviance", "concordance",
    "n_neurons", "n_support", "support_share", "C", "error_rate", "reject_rate", "objective",
    "converged", "nobs"
  )
  as.data.frame(Filter(Negate(is.null), facts[intersect(wanted, names(facts))]))
}

#' @rdname qutsparse-tidiers
#' @export
augment.qutsparse <- function(x, data = NULL, newdata = NULL, ...) {
  warn_of_extra_arguments(...)
  if (!is.null(newdata)) {
    return(beside(newdata, dotted(".fitted", stats::predict(x, newdata))))
  }
  added <- c(dotted(".fitted", x$fitted.values), dotted(".resid", x$residuals))
  rows <- rownames(as.matrix(x$residuals))
  if (is.null(data)) {
    data <- frame_like(Filter(length, list(y = x$y, status = x$status)), x$y)
    rownames(data) <- make.unique(rows)
  } else if (!identical(rownames(data), rows)) {
    places <- fitted_places(data, rows)
    added <- lapply(added, `[`, places)
  }
  beside(data, added)
}

# Where each row of `data` is among those of the fit: NA if it was dropped.
fitted_places <- function(data, rows) {
  labels <- if (is.null(rownames(data))) seq_len(NROW(data)) else rownames(data)
  if (all(rows %in% labels) && !anyDuplicated(rows)) {
    return(match(labels, rows))
  }
  if (NROW(data) != length(rows)) {
    stop_input("data has ", NROW(data), " rows but the fit has ", length(rows), ". See newdata.")
  }
  seq_along(rows)
}

dotted <- function(name, values) {
  if (is.matrix(values)) {
    stats::setNames(matrix_columns(values, name), paste0(name, "_", colnames(values)))
  } else {
    stats::setNames(list(unname(values)), name)
  }
}

beside <- function(data, columns) {
  if (is_bioconductor(data)) {
    data <- sample_table(data)
  } else if (!is.data.frame(data)) {
    data <- as.data.frame(as.matrix(data))
  }
  data[names(columns)] <- columns
  data
}
