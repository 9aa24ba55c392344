is_bioconductor <- function(x) {
  isS4(x) && (methods::is(x, "ExpressionSet") || methods::is(x, "SummarizedExperiment"))
}

# The measurements, with samples in rows.
bioconductor_features <- function(x, assay = NULL) {
  if (methods::is(x, "ExpressionSet")) {
    assays <- as.list(Biobase::assayData(x))
    assays <- assays[order(names(assays) != "exprs")]
  } else {
    assays <- as.list(SummarizedExperiment::assays(x))
  }
  assay <- if (is.null(assay)) 1 else assay
  known <- if (is.character(assay)) names(assays) else seq_along(assays)
  if (length(assay) != 1 || !assay %in% known) {
    choices <- if (is.null(names(assays))) seq_along(assays) else names(assays)
    stop_input("assay must be one of ", quoted(choices), ", not ", quoted(assay), ".")
  }
  values <- assays[[assay]]
  features <- if (inherits(values, "sparseMatrix")) Matrix::t(values) else t(as.matrix(values))
  if (is.null(colnames(features))) {
    colnames(features) <- paste0("x", seq_len(ncol(features)))
  }
  features
}

sample_table <- function(x) {
  if (methods::is(x, "ExpressionSet")) {
    Biobase::pData(x)
  } else {
    as.data.frame(SummarizedExperiment::colData(x), optional = TRUE)
  }
}
