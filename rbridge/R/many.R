#' One fit for each of many responses
#'
#' The features are prepared once. `alpha` holds for each response, so of m responses with no signal
#' about m times `alpha` get a false needle. To hold the chance of any at 5%, give `alpha = 0.05 /
#' m`.
#'
#' @param x The features: a matrix, a sparse matrix, a data frame or what [read_plink()] gives.
#' @param y A matrix or data frame with a column for each response. For genotypes, the names of
#'   columns of their samples.
#' @param model `"network"`, `"linear"` or `"additive"`.
#' @param ... Further arguments of [qutsparse()], [sparse_linear()] or [sparse_additive()].
#'
#' @return A list. `table` has a row for each `response` and needle (`feature`), `needles` lists
#'   them by response, and `failed` gives the cause for each response that could not be fitted.
#' @examplesIf has_python()
#' fit_many(mtcars[-(1:3)], mtcars[1:3], model = "linear")$table
#' @export
fit_many <- function(x, y, model = "network", ...) {
  if (inherits(x, "qutsparse_genotypes") && is.character(y) && is.null(dim(y))) {
    traits <- find_variables(y, as_source(x$samples), emptyenv())
    y <- frame_like(Map(as_trait, traits, names(traits), list(x)), x$samples)
  }
  x <- plain_features(x)
  options <- list(...)
  if (length(options) != sum(nzchar(names(options)))) {
    stop_input("Name each further argument.")
  }
  rows <- Filter(Negate(is.null), options[intersect(names(options), row_arguments)])
  rows <- Map(function(own, name) with_labels(plain_vector(own, name), own), rows, names(rows))
  options <- c(plain_options(options[setdiff(names(options), row_arguments)]), rows)
  asked <- list(x = x, outcomes = plain_features(y, "y"), model = model)
  call_python("many", c(asked, python_names(locate_columns(options, feature_names(x)))))
}
