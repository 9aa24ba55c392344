#' Coefficients along a path
#'
#' @param object A path from [solution_path()].
#' @param s Penalties on the path's own scale, or `"lambda.min"` or `"lambda.1se"` for a
#'   cross-validated path. Between two steps the coefficients are interpolated. The default is every
#'   step.
#' @param ... Not used.
#'
#' @return A matrix with a column for each penalty. Its rows are the intercepts, which a Cox model
#'   lacks, and then those of `object$beta`.
#' @examples
#' path <- solution_path(sparse_linear(mpg ~ ., mtcars))
#' coef(path, s = 1)
#' @export
coef.qutsparse_path <- function(object, s = NULL, ...) {
  refuse_extra_arguments(...)
  lambda <- object$lambda
  steps <- rbind(intercept_rows(object), object$beta)
  if (is.null(s)) {
    return(steps)
  }
  if (identical(s, "lambda.min") || identical(s, "lambda.1se")) {
    if (is.null(object[[s]])) {
      stop_input(s, " needs a cross-validated path. Give solution_path() nfolds.")
    }
    s <- object[[s]]
  }
  if (!is.numeric(s) || anyNA(s) || anyNA(lambda)) {
    stop_input("s must be penalties, 'lambda.min' or 'lambda.1se', on a path that has penalties.")
  }
  # Above a first step that selects nothing, every penalty gives that step.
  highest <- if (object$table$n_needles[1] == 0) Inf else max(lambda)
  if (any(s < min(lambda) | s > highest)) {
    stop_input(
      "s must lie on the path, between ", signif(min(lambda), 4), " and ", signif(max(lambda), 4),
      ". Its scale is not glmnet's."
    )
  }
  place <- if (length(lambda) == 1) s^0 else stats::approx(lambda, seq_along(lambda), s, rule = 2)$y
  share <- rep(place %% 1, each = nrow(steps))
  steps[, floor(place), drop = FALSE] * (1 - share) + steps[, ceiling(place), drop = FALSE] * share
}

intercept_rows <- function(path) {
  if (identical(path$family, "cox")) {
    return(NULL)
  }
  rows <- matrix(path$a0, ncol = length(path$lambda))
  rownames(rows) <- paste0("(Intercept)", if (nrow(rows) > 1) paste0(".", path$classes))
  rows
}
