# A sparse matrix as a formula's data. Its columns stand in the list of columns as their positions,
# and only those that an expression computes with are ever written out.

sparse_source <- function(features, samples = list()) {
  features <- general_sparse(features)
  names <- if (is.null(colnames(features))) paste0("x", seq_len(ncol(features)))
  names <- c(names, column_names(features))
  places <- lapply(seq_along(names), `class<-`, "qutsparse_place")
  columns <- c(stats::setNames(places, names), samples)
  list(columns = columns, dot = names, rows = features, sparse = features)
}

general_sparse <- function(x) {
  methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
}

is_place <- function(columns) {
  vapply(columns, inherits, TRUE, "qutsparse_place")
}

written_out <- function(columns, source) {
  own <- is_place(columns)
  columns[own] <- lapply(columns[own], function(place) unname(source$sparse[, unclass(place)]))
  columns
}

# What Python reads. `joined` is a data frame of further columns, which come last.
plain_sparse <- function(x, joined = NULL) {
  x <- general_sparse(x)
  parts <- list(x@x, x@i, x@p, dim(x))
  # A list can carry dimnames only if it has a dim, so they travel under another name.
  structure(parts, class = "sparse", labels = list(rownames(x), column_names(x)), joined = joined)
}

# The features of a list of columns, of which those flagged in `own` are places in the matrix.
sparse_features <- function(columns, own, source) {
  x <- source$sparse[, unlist(columns[own], use.names = FALSE), drop = FALSE]
  colnames(x) <- names(columns)[own]
  plain_sparse(x, if (!all(own)) plain_features(frame_like(columns[!own], x)))
}
