is_bioconductor <- function(x) {
  isS4(x) && (methods::is(x, "ExpressionSet") || methods::is(x, "SummarizedExperiment"))
}

# The object as a formula's data. `samples` names the columns of its table of samples.
bioconductor_source <- function(x, assay) {
  assay <- assay_name(assays_of(x), assay)
  features <- bioconductor_features(x, assay)
  samples <- as.list(sample_table(x))
  source <- if (inherits(features, "sparseMatrix")) {
    sparse_source(features, samples)
  } else {
    genes <- stats::setNames(matrix_columns(features, "x"), colnames(features))
    list(columns = c(genes, samples), dot = names(genes), rows = features)
  }
  c(source, list(assay = assay, samples = names(samples)))
}

assays_of <- function(x) {
  if (!methods::is(x, "ExpressionSet")) {
    return(as.list(SummarizedExperiment::assays(x)))
  }
  assays <- as.list(Biobase::assayData(x))
  assays[order(names(assays) != "exprs")]
}

# The name of the chosen assay, by which a fit finds it in new data. One without has its position.
assay_name <- function(assays, assay) {
  assay <- if (is.null(assay)) 1 else assay
  known <- if (is.character(assay)) names(assays) else seq_along(assays)
  if (length(assay) != 1 || !assay %in% known) {
    choices <- if (is.null(names(assays))) seq_along(assays) else names(assays)
    stop_input("The data have no assay ", quoted(assay), ". They have ", quoted(choices), ".")
  }
  name <- if (is.character(assay)) assay else names(assays)[assay]
  if (length(name) && nzchar(name)) name else assay
}

# The measurements, with samples in rows.
bioconductor_features <- function(x, assay = NULL) {
  assays <- assays_of(x)
  values <- assays[[assay_name(assays, assay)]]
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
