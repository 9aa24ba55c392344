#' The table for the paper
#'
#' The needles, the findings' leading features and the covariates are refitted without shrinkage.
#' The interval of a needle that leads no finding allows for its having been selected. A covariate's
#' is the Wald interval of [glm()] or [survival::coxph()].
#'
#' @param object A fit from [qutsparse()], [sparse_linear()] or [sparse_additive()].
#' @param ... Not used.
#' @param per `"unit"`, or `"sd"` for one standard deviation of each feature.
#'
#' @return A data frame with a row for each column of those: its `role`, its `estimate`, and the
#'   95% interval from `low` to `high`. For classes, counts and survival, `ratio`, `ratio_low` and
#'   `ratio_high` are their exponentials. A curved needle has its mean slope between its quartiles.
#'   `note` says so, or says why there is no number.
#' @seealso [effect_curve()].
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars, unpenalized = "am")
#' effects(fit)
#' effects(fit, per = "sd")
#' confint(fit)
#' @importFrom stats effects
#' @export
effects.qutsparse <- function(object, ..., per = "unit") {
  refuse_extra_arguments(...)
  if (!identical(per, "unit") && !identical(per, "sd")) {
    stop_input("per must be 'unit' or 'sd', not ", deparse1(per), ".")
  }
  if (inherits(object, "qutsparse_svm")) {
    stop_input("A support vector machine has no effects to estimate.")
  }
  if (is.null(object[["effects"]])) {
    stop_input("This fit was made before effects existed. They need a new fit.")
  }
  table <- object[[if (per == "sd") "effects_per_sd" else "effects"]]
  if (is.null(table)) {
    stop_input("This fit was made before per = 'sd' existed, which needs a new fit.")
  }
  for (caution in object$effects_cautions) {
    warn_of_input(caution)
  }
  table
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

#' A needle's effect along its values
#'
#' The effect is on the scale of the score, and averages zero over the rows of the fit. The levels
#' of a factor are compared with the first.
#'
#' @param fit A fit from [qutsparse()], [sparse_linear()] or [sparse_additive()].
#' @param feature The name of a needle.
#'
#' @return A data frame with the `estimate` at each `value`, and a 95% band from `low` to `high`.
#'   With many classes, each `class` is compared with the first.
#' @examplesIf has_python()
#' fit <- sparse_additive(mpg ~ wt + qsec, mtcars)
#' plot(estimate ~ value, effect_curve(fit, "wt"), type = "l")
#' @export
effect_curve <- function(fit, feature) {
  require_selection(fit, "effect_curve()")
  if (!is_column_name(feature) || is.na(feature)) {
    stop_input("feature must be the name of one needle, not ", deparse1(feature), ".")
  }
  call_python("curve", list(model = fit$model, feature = as.vector(feature)))
}
