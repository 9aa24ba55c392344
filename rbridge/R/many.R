#' One fit for each of many responses
#'
#' The features are prepared once. Each response is tested for any signal, and those that pass at
#' the false discovery rate `fdr` are fitted.
#'
#' @param x The features: a matrix, a sparse matrix, a data frame or what [read_plink()] gives.
#' @param y A matrix or data frame with a column for each response. For genotypes, the names of
#'   columns of their samples.
#' @param model `"network"`, `"linear"` or `"additive"`.
#' @param ... Further arguments of [qutsparse()], [sparse_linear()] or [sparse_additive()].
#' @param fdr The most that the share of reported responses with no signal may be, on average.
#'   `NULL` fits every response, and then a share `alpha` of those with no signal are reported.
#' @param checkpoint A file that keeps the work as it is done. The same call resumes from it.
#'
#' @return A list. `responses` has each one's `p_value` and `q_value`, and whether it is `reported`.
#'   `findings` has a row for each `response` and finding, and `table` one for each needle
#'   (`feature`). `needles` lists those by response, and `failed` gives the cause for each response
#'   that could not be fitted.
#' @examplesIf has_python()
#' fit_many(mtcars[-(1:3)], mtcars[1:3], model = "linear")$table
#' @export
fit_many <- function(x, y, model = "network", ..., fdr = 0.05, checkpoint = NULL) {
  if (inherits(x, "qutsparse_genotypes") && is.character(y) && is.null(dim(y))) {
    traits <- find_variables(y, as_source(x$samples), emptyenv())
    y <- frame_like(Map(as_trait, traits, names(traits), list(x)), x$samples)
  }
  x <- plain_features(x, blocks = TRUE)
  options <- list(...)
  if (length(options) != sum(nzchar(names(options)))) {
    stop_input("Name each further argument.")
  }
  rows <- Filter(Negate(is.null), options[intersect(names(options), row_arguments)])
  rows <- Map(function(own, name) with_labels(plain_vector(own, name), own), rows, names(rows))
  options <- c(plain_options(options[setdiff(names(options), row_arguments)]), rows)
  asked <- list(x = x, outcomes = plain_features(y, "y"), model = model)
  own <- list(fdr = if (is.null(fdr)) FALSE else fdr, checkpoint = checkpoint)
  asked <- c(asked, plain_options(own))
  call_python("many", c(asked, python_names(locate_columns(options, feature_names(x)))))
}
