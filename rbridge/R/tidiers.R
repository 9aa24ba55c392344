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
#' @param x A fit, its `findings` or `modules`, [discoveries()], a path, or what [validate_fit()]
#'   gives.
#' @param exponentiate Whether `estimate` is a ratio of odds or hazards, and not its logarithm.
#' @param conf.int,conf.level Whether to give the estimates and intervals of [effects.qutsparse()],
#'   covariates included. Those estimates are refitted without shrinkage. The level is 0.95.
#' @param what `"findings"` gives a row for each member of each finding, and with `conf.int` the
#'   effects of those that are needles.
#' @param return_zeros Whether a path keeps the rows of slopes that are zero.
#' @param ... Not used.
#' @param data The data that were fitted, to put the new columns beside.
#' @param newdata New rows to predict.
#'
#' @return `tidy()` has a row for each needle, with its slope as `estimate`, or for each support
#'   vector. For findings and modules it has one for each member, for a path one for each slope at
#'   each step, and for a validation one for each rule, with its accuracy as `estimate`.
#'   `glance()` has one row for the fit. `augment()` adds `.fitted` to the data, and for the
#'   rows of the fit `.resid`; with many classes there is one of each for every class.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' tidy(fit, conf.int = TRUE)
#' tidy(fit$findings)
#' head(tidy(solution_path(fit)))
#' glance(fit)
#' head(augment(fit, mtcars))
#' @name qutsparse-tidiers
NULL

# nolint start: object_name_linter.
#' @rdname qutsparse-tidiers
#' @export
tidy.qutsparse <- function(x, exponentiate = FALSE, ..., conf.int = FALSE, conf.level = 0.95,
                           what = c("needles", "findings")) {
  warn_of_extra_arguments(...)
  if (inherits(x, "qutsparse_svm")) {
    if (exponentiate || conf.int) {
      stop_input("A support vector machine has no estimates to exponentiate or to bound.")
    }
    return(x$table)
  }
  table <- x$table
  names(table)[match(c("needle", "slope"), names(table))] <- c("term", "estimate")
  table <- table[union(c("term", "estimate"), names(table))]
  if (conf.int) {
    refuse_other_levels(conf.level)
    own <- effects.qutsparse(x)
    names(own)[match(c("low", "high"), names(own))] <- c("conf.low", "conf.high")
    table <- with_columns_of(own[!startsWith(names(own), "ratio")], table)
  }
  if (match.arg(what) == "findings") {
    estimates <- table[intersect(names(table), c("term", "estimate", "conf.low", "conf.high"))]
    table <- with_columns_of(tidy.qutsparse_findings(x$findings), estimates)
  }
  exponentiated(table, exponentiate)
}

with_columns_of <- function(table, other) {
  added <- setdiff(names(other), names(table))
  table[added] <- other[match(table$term, other$term), added, drop = FALSE]
  table
}

exponentiated <- function(table, exponentiate) {
  own <- if (exponentiate) intersect(c("estimate", "conf.low", "conf.high"), names(table))
  table[own] <- lapply(table[own], exp)
  table
}

#' @rdname qutsparse-tidiers
#' @export
tidy.qutsparse_findings <- function(x, exponentiate = FALSE, ..., conf.int = FALSE) {
  warn_of_extra_arguments(...)
  if (exponentiate || conf.int) {
    stop_input("A set has no estimate. For its needles', use tidy(fit, what = 'findings').")
  }
  finding <- rep(seq_len(nrow(x)), lengths(x$members))
  own <- intersect(c("probability", "purity"), names(x))
  data.frame(finding, term = as.character(unlist(x$members)), lapply(x[own], `[`, finding))
}

#' @rdname qutsparse-tidiers
#' @export
tidy.qutsparse_modules <- function(x, ...) {
  warn_of_extra_arguments(...)
  module <- rep(seq_len(nrow(x)), lengths(x$members))
  own <- intersect(c("size", "p_adjusted"), names(x))
  data.frame(module, term = as.character(unlist(x$members)), lapply(x[own], `[`, module))
}

#' @rdname qutsparse-tidiers
#' @export
tidy.qutsparse_validation <- function(x, ...) {
  warn_of_extra_arguments(...)
  own <- x$measures
  data.frame(
    rule = own$rule, metric = x$accuracy_name, estimate = own$accuracy, conf.low = own$low,
    conf.high = own$high, loss = own$loss, calibration_slope = own$calibration_slope
  )
}

#' @rdname qutsparse-tidiers
#' @export
tidy.qutsparse_path <- function(x, exponentiate = FALSE, ..., conf.int = FALSE,
                                return_zeros = FALSE) {
  warn_of_extra_arguments(...)
  if (conf.int) {
    stop_input("Shrunken slopes have no intervals. Use tidy(fit, conf.int = TRUE).")
  }
  slopes <- stats::coef(x)
  cells <- which(return_zeros | slopes != 0, arr.ind = TRUE, useNames = FALSE)
  step <- cells[, 2]
  table <- data.frame(
    term = rownames(slopes)[cells[, 1]], step, estimate = slopes[cells], lambda = x$lambda[step],
    dev.ratio = x$table$explained[step]
  )
  exponentiated(table, exponentiate)
}

# nolint end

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
  residuals <- stats::residuals(x)
  added <- c(dotted(".fitted", stats::fitted(x)), dotted(".resid", residuals))
  rows <- rownames(as.matrix(residuals))
  if (is.null(data)) {
    known <- lapply(Filter(length, list(y = x$y, status = x$status)), function(values) {
      unname(stats::naresid(x$na.action, values))
    })
    data <- frame_like(known, known$y)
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
  if (inherits(data, "qutsparse_genotypes")) {
    data <- data$samples
  } else if (is_bioconductor(data)) {
    data <- sample_table(data)
  } else if (!is.data.frame(data)) {
    data <- as.data.frame(as.matrix(data))
  }
  data[names(columns)] <- columns
  data
}
