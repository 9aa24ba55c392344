#' The table for the paper
#'
#' The needles and covariates are refitted without shrinkage. A needle's interval allows for its
#' having been selected. A covariate's is the Wald interval of [glm()] or [survival::coxph()].
#'
#' @param object A fit from [qutsparse()], [sparse_linear()] or [sparse_additive()].
#' @param ... Not used.
#'
#' @return A data frame with a row for each column of the needles and covariates: its `estimate` per
#'   unit, and the 95% interval from `low` to `high`. For classes, counts and survival, `ratio`,
#'   `ratio_low` and `ratio_high` are their exponentials. Where there is no number, as for a curved
#'   needle, `note` says why.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars, unpenalized = "am")
#' effects(fit)
#' confint(fit)
#' @importFrom stats effects
#' @export
effects.qutsparse <- function(object, ...) {
  refuse_extra_arguments(...)
  if (inherits(object, "qutsparse_svm")) {
    stop_input("A support vector machine has no effects to estimate.")
  }
  if (is.null(object[["effects"]])) {
    stop_input("This fit was made before effects existed. They need a new fit.")
  }
  for (caution in object$effects_cautions) {
    warn_of_input(caution)
  }
  object[["effects"]]
}

#' @rdname effects.qutsparse
#' @param parm The names of the terms, or their positions in [coef()]. The default is all.
#' @param level Only 0.95.
#' @return `confint()` gives `low` and `high` as a matrix.
#' @importFrom stats confint
#' @export
confint.qutsparse <- function(object, parm = NULL, level = 0.95, ...) {
  refuse_extra_arguments(...)
  refuse_other_levels(level)
  table <- effects.qutsparse(object)
  terms <- if (is.null(table[["class"]])) table$term else paste0(table$class, ":", table$term)
  limits <- matrix(c(table$low, table$high), ncol = 2, dimnames = list(terms, c("2.5 %", "97.5 %")))
  if (is.null(parm)) {
    return(limits)
  }
  if (!is.character(parm)) {
    parm <- rownames(as.matrix(object$coefficients))[parm]
  }
  unknown <- setdiff(parm, c(terms, table$term))
  if (length(unknown)) {
    stop_input("Only needles and covariates have intervals, and ", quoted(unknown), " is neither.")
  }
  rows <- lapply(parm, function(own) which(terms == own | table$term == own))
  limits[unlist(rows), , drop = FALSE]
}

refuse_other_levels <- function(level) {
  if (!isTRUE(all.equal(level, 0.95))) {
    stop_input("The intervals are worked out with the fit, at the level 0.95 only.")
  }
}
