#' Sparse linear and additive models
#'
#' `sparse_linear()` fits a linear model with a sparse penalty. `sparse_additive()` fits a smooth
#' curve for each needle; it does not see interactions.
#'
#' @inheritParams qutsparse
#' @param penalty `"lasso"`, `"concave"`, `"group"`, `"coop"` and `"adaptive"` are set by the
#'   threshold. `"lhalf"`, `"subset"` and `"ridge"` have none, and are cross-validated unless given
#'   `lambda` or `size`.
#' @param loss For a Gaussian response, `"sqrt"` is the norm of the residuals, and `"squared"` is
#'   their sum of squares over 2n, as in glmnet.
#' @param size For best subset, how many features or groups to keep.
#' @param df The number of spline functions for each feature. 1 is a straight line.
#' @param solver `"coordinate"`, `"fista"` or `"adaptive_ridge"`. They reach the same solution.
#' @param tol The duality gap at which to stop, as a share of the objective.
#'
#' @return A fit like that of [qutsparse()], with the duality `gap` in place of the network.
#' @seealso [solution_path()].
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' coef(fit)
#'
#' sparse_additive(Ozone ~ ., airquality, missing = "drop")$table
#' @export
sparse_linear <- function(x, y = NULL, family = "gaussian", penalty = "lasso", loss = "sqrt",
                          size = NULL, alpha = 0.05, lambda = NULL, weights = NULL, strata = NULL,
                          clusters = NULL, status = NULL, unpenalized = NULL, adjust = "spline",
                          groups = NULL, missing = "raise", null = NULL, draws = NULL,
                          nfolds = NULL, foldid = NULL, solver = NULL, tol = NULL, seed = 0,
                          n_jobs = NULL, progress = NULL, data = NULL, assay = NULL,
                          background = "auto", effort = 1, positive = NULL,
                          normalize = NULL, offset = NULL, trials = NULL, matched = NULL,
                          entry = NULL, subset = NULL,
                          na.action = NULL, # nolint: object_name_linter.
                          treatment = NULL, cause = NULL, prior = NULL) {
  fit_model("SparseLinear", environment(), match.call(), parent.frame())
}

#' @rdname sparse_linear
#' @export
sparse_additive <- function(x, y = NULL, family = "gaussian", df = NULL, loss = "sqrt",
                            alpha = 0.05, lambda = NULL, weights = NULL, strata = NULL,
                            clusters = NULL, status = NULL, unpenalized = NULL, adjust = "spline",
                            groups = NULL, missing = "raise", null = NULL, draws = NULL,
                            nfolds = NULL, foldid = NULL, solver = NULL, tol = NULL, seed = 0,
                            n_jobs = NULL, progress = NULL, data = NULL, assay = NULL,
                            background = "auto", effort = 1, positive = NULL,
                            normalize = NULL, offset = NULL, trials = NULL, matched = NULL,
                            entry = NULL, subset = NULL,
                            na.action = NULL, # nolint: object_name_linter.
                            treatment = NULL, cause = NULL, prior = NULL) {
  fit_model("SparseAdditive", environment(), match.call(), parent.frame())
}
