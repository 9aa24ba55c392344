#' Fine-map a region from its summary statistics
#'
#' The model is that of [sparse_linear()], fitted from z-scores and linkage disequilibrium (LD)
#' without any rows. A variant whose z disagrees with its neighbours', as that of a flipped allele
#' does, is left out with a warning.
#'
#' @inheritParams qutsparse
#' @param z Each variant's z-score. With names, they are lined up with the columns of `ld`.
#' @param ld The variants' correlations, or a panel's genotypes with a row for each person, such as
#'   [read_plink()] gives. They must count the alleles that `z` is for.
#' @param nobs The number of people behind `z`.
#' @param reference The number of people behind the correlations, if those are other people.
#' @param background `FALSE` leaves out the modules and the many tiny effects.
#'
#' @return A list with the `answer` in sentences, the `findings`, their leading variants as
#'   `needles`, and a row of `features` for each variant, which says whether it is `consistent`.
#'   It has a [plot()] method, and [discoveries()] takes it.
#' @examplesIf has_python()
#' set.seed(1)
#' x <- matrix(rbinom(500 * 30, 2, 0.3), 500)
#' y <- 0.5 * x[, 7] + rnorm(500)
#' z <- apply(x, 2, function(calls) cor.test(calls, y)$statistic)
#' finemap(z, cor(x), nobs = 500)$findings
#' @export
finemap <- function(z, ld, nobs = NULL, reference = NULL, prior = NULL, background = "auto",
                    alpha = 0.05, draws = NULL, seed = 0, n_jobs = NULL, progress = NULL,
                    effort = 1) {
  options <- plain_options(mget(setdiff(ls(), c("z", "ld"))))
  z <- with_labels(plain_vector(z, "z"), z)
  call_python("finemap", c(list(z = z, x = plain_features(ld, "ld")), options))
}
