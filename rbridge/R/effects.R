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
#' @examples
#' fit <- sparse_linear(mpg ~ ., mtcars, unpenalized = "am")
#' effects(fit)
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
