#' Coefficients and predictions along a path
#'
#' @param object A path from [solution_path()].
#' @param s Penalties on the path's own scale, or `"lambda.min"` or `"lambda.1se"` for a
#'   cross-validated path. Between two steps the coefficients are interpolated. Beyond the path's
#'   ends they are solved afresh, with a warning. The default is every step.
#' @param newx,newdata,type,times,offset,strata As for [predict.qutsparse()].
#' @param ... Not used.
#'
#' @return A matrix with a column for each penalty. For `coef()` its rows are the intercepts, which
#'   a Cox model lacks, and then those of `object$beta`. Predictions that have several columns
#'   themselves come as an array, with the penalties last.
#' @examplesIf has_python()
#' path <- solution_path(sparse_linear(mpg ~ ., mtcars))
#' coef(path, s = 1)
#' predict(path, mtcars[1:3, ], s = c(1, 2))
#' @export
coef.qutsparse_path <- function(object, s = NULL, ...) {
  refuse_extra_arguments(...)
  found <- locate_steps(object, s)
  steps <- rbind(intercept_rows(found$path), found$path$beta)
  place <- found$places
  share <- rep(place %% 1, each = nrow(steps))
  steps[, floor(place), drop = FALSE] * (1 - share) + steps[, ceiling(place), drop = FALSE] * share
}

#' @rdname coef.qutsparse_path
#' @export
predict.qutsparse_path <- function(object, newx = NULL, s = NULL, type = NULL, newdata = NULL, ...,
                                   times = NULL, offset = NULL, strata = NULL) {
  refuse_extra_arguments(...)
  if (is.null(object[["fit"]])) {
    stop_input("This path does not hold its fit. Make it again with solution_path().")
  }
  found <- locate_steps(object, s)
  rows <- list(offset = offset, strata = strata, times = times)
  asked <- prediction_request(object$fit, newx, type, newdata, FALSE, rows)
  steps <- list(path = found$path$model, places = found$places)
  each <- call_python("predict_path", c(asked, steps))
  each <- lapply(each, as_prediction, object$fit, asked)
  first <- as.matrix(each[[1]])
  values <- array(unlist(lapply(each, as.vector)), c(dim(first), length(each)))
  dimnames(values) <- list(rownames(first), colnames(first), NULL)
  if (is.matrix(each[[1]])) values else array(values, dim(values)[-2], dimnames(values)[-2])
}

# A `path` that reaches every `s`, and their `places` among its steps.
locate_steps <- function(path, s) {
  if (is.null(s)) {
    return(list(path = path, places = seq_along(path$lambda)))
  }
  if (identical(s, "lambda.min") || identical(s, "lambda.1se")) {
    if (is.null(path[[s]])) {
      stop_input(s, " needs a cross-validated path. Give solution_path() nfolds.")
    }
    s <- path[[s]]
  }
  if (!is.numeric(s) || anyNA(s) || anyNA(path$lambda)) {
    stop_input("s must be penalties, 'lambda.min' or 'lambda.1se', on a path that has penalties.")
  }
  # Above a first step that selects nothing, every penalty gives that step.
  ends <- range(path$lambda)
  off <- s < ends[1] | (s > ends[2] & path$table$n_needles[1] > 0)
  if (any(off & s <= 0)) {
    stop_input("s must be positive. For no penalty, fit with lambda = 0.")
  }
  if (any(off)) {
    span <- sprintf(
      "The path runs from %.4g to %.4g, on a scale that is not glmnet's.", ends[2], ends[1]
    )
    if (is.null(path[["fit"]])) {
      stop_input(span, " s must lie on it.")
    }
    warn_of_input(span, " The s beyond it are solved afresh.")
    wider <- sort(unique(c(path$lambda, s[off])), decreasing = TRUE)
    path <- solution_path(path$fit, wider)
  }
  lambda <- path$lambda
  places <- if (length(lambda) > 1) stats::approx(lambda, seq_along(lambda), s, rule = 2)$y else s^0
  list(path = path, places = places)
}

intercept_rows <- function(path) {
  if (identical(path$family, "cox")) {
    return(NULL)
  }
  rows <- matrix(path$a0, ncol = length(path$lambda))
  rownames(rows) <- paste0("(Intercept)", if (nrow(rows) > 1) paste0(".", path$classes))
  rows
}
