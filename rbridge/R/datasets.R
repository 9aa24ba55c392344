#' Public data sets
#'
#' Each file is looked for in the folder named by the environment variable `QUTSPARSE_DATA`, then in
#' the user's cache, and is otherwise downloaded to the cache. Its checksum is always checked.
#'
#' * `load_riboflavin()`: log riboflavin production of 71 samples of Bacillus subtilis, and 4088 log
#'   expressions. From DSM and Buhlmann, Kalisch and Meier (2014), through the package hdi (GPL).
#' * `load_hess_pcr()`: complete response to chemotherapy in 133 patients, and 26 genes that were
#'   chosen on these same patients. From Hess et al. (2006), through the package simone (GPL >= 2).
#' * `load_concrete()`: the strength of 1030 concrete mixes, and 8 features that act nonlinearly.
#'   From Yeh (1998), through the package modeldata (MIT).
#'
#' @return A list of the matrix `x` and the response `y`.
#' @examplesIf interactive() || nzchar(Sys.getenv("QUTSPARSE_DATA"))
#' riboflavin <- load_riboflavin()
#' sparse_linear(riboflavin$x, riboflavin$y)
#' @export
load_riboflavin <- function() {
  call_python("data", list(name = "riboflavin"))
}

#' @rdname load_riboflavin
#' @export
load_hess_pcr <- function() {
  call_python("data", list(name = "hess_pcr"))
}

#' @rdname load_riboflavin
#' @export
load_concrete <- function() {
  call_python("data", list(name = "concrete"))
}
