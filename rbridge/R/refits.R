#' Compare a fit with the lasso and glmnet
#'
#' Runs other methods on the data of a fit. glmnet is called from this R session. A method that
#' fails gives a warning, and the rest are kept.
#'
#' @param fit A fit from [qutsparse()], [sparse_linear()] or [sparse_additive()].
#' @param baselines Any of `"lasso_qut"`, `"lasso_cv"`, `"glmnet"` (`cv.glmnet` at `lambda.1se`
#'   and at `lambda.min`) and `"lasso_zero"`. The default is the first three.
#' @param nfolds,foldid The number of folds, or each row's fold. With either, every method is redone
#'   in each fold to measure its held-out error.
#' @param seed The default is the seed of the fit. `NULL` draws one from R's generator.
#' @inheritParams qutsparse
#'
#' @return A list with a `table` of the methods, the `needles` of each, and `notes`. It can be
#'   printed and plotted.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' compare_baselines(fit)
#' @export
compare_baselines <- function(fit, baselines = NULL, nfolds = NULL, foldid = NULL, seed = fit$seed,
                              n_jobs = NULL, progress = NULL) {
  arguments <- refit_arguments(environment(), "compare_baselines()")
  call_python("compare", c(arguments, has_glmnet = requireNamespace("glmnet", quietly = TRUE)))
}

#' How reliably each feature is selected
#'
#' Redoes the whole fit, scaling and threshold included, on random halves of the rows.
#'
#' @inheritParams compare_baselines
#' @param subsamples How many halves to fit.
#' @param cutoff A feature is stable if it is selected in at least this share of them.
#'
#' @return A list with a `table`, the `frequencies` of all features, the names of the `stable` ones
#'   and the Meinshausen-Buhlmann `bound` on how many of those are false. It can be printed and
#'   plotted.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' stability(fit, subsamples = 20)
#' @export
stability <- function(fit, subsamples = NULL, cutoff = NULL, seed = fit$seed, n_jobs = NULL,
                      progress = NULL) {
  call_python("stability", refit_arguments(environment(), "stability()"))
}

#' The solutions along a grid of penalties
#'
#' @inheritParams compare_baselines
#' @inheritParams sparse_linear
#' @param fit A fit from [sparse_linear()] or [sparse_additive()].
#' @param lambda The penalties. By default they run down from the one that selects nothing.
#' @param steps The most penalties to take.
#' @param ratio The last penalty over the first.
#' @param nfolds,foldid The number of folds, or each row's fold, to add cross-validated errors.
#'
#' @return A list with a `table` of the steps and, as in glmnet, `lambda`, the slopes `beta` with a
#'   column for each step, the intercepts `a0`, and after cross-validation `lambda.min` and
#'   `lambda.1se`. It can be printed and plotted.
#' @examplesIf has_python()
#' path <- solution_path(sparse_linear(mpg ~ ., mtcars), nfolds = 5)
#' path$lambda.min
#' plot(path)
#' @export
solution_path <- function(fit, lambda = NULL, steps = NULL, ratio = NULL, nfolds = NULL,
                          foldid = NULL, solver = NULL, tol = NULL, seed = fit$seed, n_jobs = NULL,
                          progress = NULL) {
  if (!inherits(fit, c("qutsparse_linear", "qutsparse_additive"))) {
    stop_input("Only a fit from sparse_linear() or sparse_additive() has a path.")
  }
  arguments <- refit_arguments(environment(), "solution_path()")
  warn_of_glmnet_habits(c(arguments, family = fit$family))
  names(arguments)[names(arguments) == "lam"] <- "lams"
  path <- call_python("path", arguments)
  path$family <- fit$family
  path$fit <- fit
  path
}

require_selection <- function(fit, what) {
  if (!inherits(fit, "qutsparse") || inherits(fit, "qutsparse_svm")) {
    stop_input(what, " needs a fit that selects features, not ", kind_of(fit), ".")
  }
}

refit_arguments <- function(frame, what) {
  if (what != "discoveries()" || !inherits(frame$fit, "qutsparse_finemap")) {
    require_selection(frame$fit, what)
  }
  options <- plain_options(mget(setdiff(ls(frame), "fit"), frame))
  c(list(model = frame$fit$model), python_names(options))
}

#' @export
print.qutsparse_report <- function(x, ...) {
  if (is.null(x$report)) {
    print(x$table, ...)
  } else {
    warn_of_extra_arguments(...)
    writeLines(x$report)
  }
  invisible(x)
}

#' @export
summary.qutsparse_report <- function(object, ...) {
  warn_of_extra_arguments(...)
  object
}

#' Sets of features at a false discovery rate
#'
#' Lists as many and as narrow sets as keep the expected share of false sets within `fdr`. A set is
#' false if none of its members matters. `fit$findings` is the stricter list, in which every set has
#' probability 0.95 or more.
#'
#' @param fit A fit from [qutsparse()], [sparse_linear()] or [sparse_additive()].
#' @param fdr The expected share of false sets, between 0 and 1.
#'
#' @return A data frame with a row for each set: its likeliest `feature`, its `members`, the
#'   `probability` that one of them matters, and `purity`, the least absolute correlation in it.
#' @examplesIf has_python()
#' fit <- qutsparse(mpg ~ ., mtcars)
#' fit$findings
#' discoveries(fit, fdr = 0.2)
#' @export
discoveries <- function(fit, fdr = 0.1) {
  call_python("discoveries", refit_arguments(environment(), "discoveries()"))
}
