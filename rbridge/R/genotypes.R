#' Genotypes from a PLINK file
#'
#' The calls stay on disk until a fit packs them, four to a byte. Results then carry each variant's
#' chromosome, position and counted allele, which is the first of the `.bim`.
#'
#' @param file A `.bed`, with its `.bim` and `.fam` beside it.
#' @param samples A data frame of traits and covariates. It is joined by `FID` and `IID` if it has
#'   them, and otherwise by its row names or by whichever column holds the sample IDs. A table with
#'   an `IID` has PLINK's codes for missing: -9, and 0 in a response of 1 and 2.
#'
#' @return Features for any fit, whose `y`, `unpenalized`, `strata` and other row arguments may name
#'   the columns of its `samples`. `variants` says where each variant lies, and `x[rows, ]` takes
#'   some samples.
#' @examplesIf has_python()
#' x <- read_plink(system.file("extdata", "example.bed", package = "qutsparse"))
#' x
#' qutsparse(x, "phenotype", unpenalized = "sex", missing = "impute")$table
#' @export
read_plink <- function(file, samples = NULL) {
  if (!is.character(file) || length(file) != 1 || !file.exists(file)) {
    stop_input("file must be the path of a .bed file that exists.")
  }
  # The .fam and the .bim lie beside a symbolic link, and not beside its target.
  file <- file.path(normalizePath(dirname(file)), basename(file))
  table <- NULL
  if (!is.null(samples)) {
    samples <- as.data.frame(samples, optional = TRUE)
    table <- usable_columns(samples)
  }
  read <- call_python("plink", list(file = file, samples = table))
  x <- list(file = file, samples = read$samples, variants = read$variants)
  if (!is.null(samples)) {
    x$samples[names(samples)] <- joined_rows(samples, read)
    x$case_control <- read$case_control
  }
  structure(x, class = "qutsparse_genotypes")
}

# The rows of `samples` that Python has matched to the .fam, with NA for PLINK's codes.
joined_rows <- function(samples, join) {
  samples <- samples[join$rows, , drop = FALSE]
  for (name in names(join$gaps)) {
    samples[[name]][join$gaps[[name]]] <- NA
  }
  samples
}

# A column of the samples as a response. In a covariate, a 0 among 1 and 2 is a value.
as_trait <- function(values, name, x) {
  if (!isTRUE(name %in% x$case_control)) {
    return(values)
  }
  call_python("trait", list(values = plain_vector(values, name), name = name))
}

#' @export
dim.qutsparse_genotypes <- function(x) {
  c(nrow(x$samples), nrow(x$variants))
}

#' @export
dimnames.qutsparse_genotypes <- function(x) {
  list(rownames(x$samples), x$variants$variant)
}

#' @export
`[.qutsparse_genotypes` <- function(x, i, j, ...) {
  if (!missing(j)) {
    stop_input("Genotypes can be cut by sample only. To choose variants, use plink --extract.")
  }
  x$samples <- x$samples[unique(subset_rows(i, rownames(x))), , drop = FALSE]
  x
}

#' @export
print.qutsparse_genotypes <- function(x, ...) {
  warn_of_extra_arguments(...)
  cat(sprintf("Genotypes of %d samples at %d variants\n", nrow(x), ncol(x)))
  writeLines(strwrap(paste("Samples:", toString(names(x$samples))), exdent = 2))
  invisible(x)
}

plain_genotypes <- function(x) {
  structure(list(x$file, usable_columns(x$samples)), class = "genotypes", variants = colnames(x))
}

# The response and the row arguments may name or use the columns of the samples.
read_genotype_call <- function(frame, expressions, caller) {
  source <- as_source(frame$x$samples)
  read <- function(name) row_values(name, expressions[[name]], source, frame, caller)
  rows <- lapply(stats::setNames(nm = setdiff(names(expressions), "y")), read)
  y <- if (!is.null(expressions$y)) read("y")
  if (length(y$uses) == 1 && identical(y$values, source$columns[[y$uses]])) {
    y$values <- as_trait(y$values, y$uses, frame$x)
  }
  list(
    x = frame$x, y = y$values, response = if (length(y$uses) == 1) y$uses else "y",
    rows = lapply(rows, `[[`, "values"), by_row = again_formulas(rows)
  )
}
