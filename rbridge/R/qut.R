#' The quantile universal threshold
#'
#' The penalty that keeps every feature out in a share `1 - alpha` of samples with no signal.
#'
#' @inheritParams qutsparse
#' @param y The response. With it the null is a permutation, and without it Gaussian noise.
#' @param hidden The widths of a published network, for its threshold. Without it the threshold is
#'   the square-root lasso's.
#'
#' @return A list with `lambda`, its Monte Carlo error `mc_error`, the simulated `draws` and the
#'   `observed` statistic. It can be printed and plotted.
#' @examplesIf has_python()
#' x <- matrix(rnorm(50 * 200), 50)
#' qut(x)
#' qut(x, hidden = 8)$lambda
#' @export
qut <- function(x, y = NULL, family = "gaussian", hidden = NULL, activation = NULL, alpha = 0.05,
                weights = NULL, strata = NULL, clusters = NULL, status = NULL, unpenalized = NULL,
                adjust = "spline", groups = NULL, missing = "raise", null = NULL, draws = NULL,
                seed = 0, n_jobs = NULL, progress = NULL, data = NULL, assay = NULL,
                normalize = NULL, offset = NULL, trials = NULL, matched = NULL, entry = NULL,
                cause = NULL) {
  call_python("qut", read_arguments(environment(), match.call(), parent.frame())$arguments)
}

#' @export
print.qutsparse_threshold <- function(x, ...) {
  warn_of_extra_arguments(...)
  cat(sprintf(
    "Threshold %.4g (Monte Carlo error %.2g) at alpha = %g, from %d draws of the %s null\n",
    x$lambda, x$mc_error, x$alpha, length(x$draws), x$null
  ))
  if (!is.null(x$observed)) {
    cat(sprintf("Observed statistic %.4g\n", x$observed))
  }
  invisible(x)
}
