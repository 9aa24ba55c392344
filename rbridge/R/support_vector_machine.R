#' Support vector machines with a reject option and learned kernels
#'
#' A classifier that is sparse in examples: only its support vectors are used to predict.
#'
#' @inheritParams qutsparse
#' @param x The features or a formula, as in [qutsparse()]. With `kernel = "precomputed"`, the
#'   kernel matrix or a list of them.
#' @param y The class labels.
#' @param loss `"hinge"`, `"squared_hinge"`, `"asymmetric_hinge"`, `"double_hinge"` (which may
#'   predict `"reject"`) or `"truncated_logistic"`.
#' @param interval `c(lo, hi)`, on the probability of the positive class: the grey zone of the
#'   double hinge, or where the truncated logistic is exact. The asymmetric hinge takes its
#'   threshold twice.
#' @param kernel `"gaussian"`, `"linear"`, `"polynomial"`, `"precomputed"`, or a list such as
#'   `list(kernel = "gaussian", gamma = 0.1, columns = 1:3)`. For several, sparse weights are
#'   learned.
#' @param gamma,degree,coef0 The constants of the Gaussian and polynomial kernels.
#' @param groups A group for each column. Each kernel is then built on each group, and weighted.
#' @param exponents `c(a, b)`, for sparsity among groups of kernels and among single kernels.
#' @param C The weight of the loss. `NULL` cross-validates it, and `Inf` is the hard margin.
#' @param tol The duality gap at which to stop, as a share of the objective.
#'
#' @return A fit with the methods of [qutsparse()]'s. It has no needles, but `support_vectors` (row
#'   names, or positions from 1), their `table`, `support_share`, `C`, `cv`, `gap`,
#'   `kernel_weights`, `error_rate` and `reject_rate`.
#' @examplesIf has_python()
#' flowers <- droplevels(iris[51:150, ])
#' fit <- support_vector_machine(Species ~ ., flowers, loss = "double_hinge", C = 1)
#' table(predict(fit), flowers$Species)
#' @export
support_vector_machine <- function(x, y = NULL, loss = "hinge", interval = NULL,
                                   kernel = "gaussian", gamma = NULL, degree = NULL, coef0 = NULL,
                                   groups = NULL, exponents = NULL,
                                   C = NULL, # nolint: object_name_linter.
                                   missing = "raise", nfolds = NULL, foldid = NULL, tol = NULL,
                                   seed = 0, n_jobs = NULL, progress = NULL, data = NULL,
                                   assay = NULL, positive = NULL, normalize = NULL, subset = NULL,
                                   na.action = NULL) { # nolint: object_name_linter.
  fit_model("SupportVectorMachine", environment(), match.call(), parent.frame())
}
