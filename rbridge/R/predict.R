#' Predict from a fit
#'
#' @param object A fit.
#' @param ... Not used.
#' @param average Whether to average over the plausible models, background included. That predicts
#'   better, and needs every feature.
#' @param newx,newdata New rows, under either name. Named columns are matched by name, and only the
#'   needles and covariates are needed. Without new rows, those of the fit are predicted.
#' @param type `"response"` is the expected response, the probability of the positive class, each of
#'   many classes' probabilities, or the relative hazard. `"link"` is the score. For classes,
#'   `"class"` is the likeliest and `"prob"` has a named column for each. A support vector machine
#'   also has `"bounds"` on the probability. The default is `"response"`, or `"class"` for a machine
#'   whose loss estimates no probability. `"survival"` is the chance of no event by each of `times`,
#'   and `"incidence"` that of the fit's `cause`. `"benefit"` is the score under each other arm of
#'   the treatment, less that under the first.
#' @param times For `type = "survival"`. The default is the times of the fit's events.
#' @param treatment The new rows' arms, if the new data lack them or are to have others.
#' @param offset,strata The new rows' log exposures, and for survival their strata, if the fit had
#'   them. If the fit took them from its data, the default is to take them from the new data.
#'
#' @return A vector named by row, or a matrix with a column for each class or time. A row that
#'   lacks a value which the fit needs gets `NA`, unless the fit imputes.
#' @examplesIf has_python()
#' fit <- sparse_linear(am ~ ., mtcars, family = "binomial")
#' predict(fit, mtcars[1:3, ], type = "prob")
#' @export
predict.qutsparse <- function(object, newx = NULL, type = NULL, newdata = NULL, ...,
                              average = FALSE, times = NULL, offset = NULL, strata = NULL,
                              treatment = NULL) {
  refuse_extra_arguments(...)
  rows <- list(offset = offset, strata = strata, times = times, treatment = treatment)
  asked <- prediction_request(object, newx, type, newdata, average, rows)
  as_prediction(call_python("predict", asked), object, asked)
}

as_prediction <- function(values, fit, asked) {
  values <- as_classes(values, fit)
  values[is.na(values)] <- NA # and not NaN
  if (is.null(asked[["x"]])) stats::napredict(fit$na.action, values) else values
}

prediction_request <- function(object, newx, type, newdata, average, rows) {
  types <- c(response = "mean", link = "linear", class = "class", prob = "probabilities")
  if (inherits(object, "qutsparse_svm")) {
    types <- c(types, bounds = "bounds")
  } else {
    types <- c(types, survival = "survival", incidence = "incidence", benefit = "benefit")
  }
  which <- if (!is.null(type)) unname(types[pmatch(type, names(types))])
  if (!is.null(type) && (length(which) != 1 || is.na(which))) {
    stop_input("type must be one of ", quoted(names(types), 8), ", not ", deparse1(type), ".")
  }
  if (!is.null(newx) && !is.null(newdata)) {
    stop_input("Give either newx or newdata, not both.")
  }
  newx <- if (is.null(newx)) newdata else newx
  x <- new_features(object, newx)
  if (!isFALSE(average) && (!isTRUE(average) || inherits(object, "qutsparse_svm"))) {
    stop_input("average must be FALSE or, for a model that selects features, TRUE.")
  }
  asked <- list(model = object$model, x = x, which = which, average = if (average) TRUE)
  wanted <- c(
    if (!identical(which, "benefit")) c("offset", "treatment"),
    if (isTRUE(which %in% c("survival", "incidence"))) "strata"
  )
  for (name in intersect(wanted, names(object$by_row))) {
    if (is.null(rows[[name]]) && !is.null(newx)) {
      data <- if (inherits(newx, "qutsparse_genotypes")) newx$samples else newx
      rows[[name]] <- evaluate_in(object$by_row[[name]], as_source(data, object$recipe$assay))
    }
  }
  rows <- Filter(Negate(is.null), rows)
  if (length(rows) && inherits(object, "qutsparse_svm")) {
    stop_input("A support vector machine takes no ", names(rows)[1], ".")
  }
  for (name in names(rows)) {
    values <- plain_vector(rows[[name]], name)
    asked[[name]] <- if (name == "times") values else with_labels(values, rows[[name]])
  }
  asked
}

new_features <- function(fit, newx) {
  if (is.null(newx)) {
    return(NULL)
  }
  if (is.atomic(newx) && is.null(dim(newx)) && length(fit$support) > 1) {
    newx <- t(newx) # one row, which `x[1, ]` has dropped to a vector
  }
  if (!is.null(fit$recipe) && !(is.matrix(newx) && is.null(colnames(newx)))) {
    newx <- rebuild_features(fit$recipe, newx)
  }
  if (is.data.frame(newx)) {
    return(usable_columns(newx))
  }
  plain_features(newx, "newx", blocks = !inherits(fit, "qutsparse_svm"))
}
