#' Genotypes from a PLINK file
#'
#' The calls stay on disk until a fit packs them, four to a byte. Results then carry each variant's
#' chromosome, position and counted allele, which is the first of the `.bim`.
#'
#' @param file A `.bed`, with its `.bim` and `.fam` beside it.
#' @param samples A data frame of traits and covariates. It is joined by its row names or by
#'   whichever column holds the sample IDs.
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
  x <- c(list(file = normalizePath(file)), call_python("plink", list(file = normalizePath(file))))
  if (!is.null(samples)) {
    x$samples <- joined_samples(x$samples, as.data.frame(samples))
  }
  structure(x, class = "qutsparse_genotypes")
}

joined_samples <- function(fam, samples) {
  named <- .row_names_info(samples) > 0
  keys <- c(lapply(samples, as.character), if (named) list(rownames(samples)))
  if (all(c("FID", "IID") %in% names(samples))) {
    keys <- list(keys$IID, paste(keys$FID, keys$IID, sep = "_"))
  }
  shared <- vapply(keys, function(key) sum(rownames(fam) %in% key), 1)
  if (!any(shared > 0)) {
    stop_input("No column of samples holds the IDs of the .fam, such as ", quoted(rownames(fam), 3))
  }
  key <- keys[[which.max(shared)]]
  repeated <- intersect(key[duplicated(key)], rownames(fam))
  if (length(repeated)) {
    stop_input("samples has more than one row for ", quoted(repeated), ".")
  }
  lost <- setdiff(rownames(fam), key)
  if (length(lost)) {
    warn_of_input(length(lost), " samples have no traits and are left out: ", quoted(lost), ".")
  }
  fam <- fam[rownames(fam) %in% key, ]
  fam[names(samples)] <- samples[match(rownames(fam), key), , drop = FALSE]
  fam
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
  samples <- x$samples[vapply(x$samples, is_usable, TRUE)]
  structure(list(x$file, plain_features(samples)), class = "genotypes", variants = colnames(x))
}

# The response and the row arguments may name or use the columns of the samples.
read_genotype_call <- function(frame, expressions, caller) {
  source <- as_source(frame$x$samples)
  read <- function(name) row_values(name, expressions[[name]], source, frame, caller)
  rows <- lapply(stats::setNames(nm = setdiff(names(expressions), "y")), read)
  y <- if (!is.null(expressions$y)) read("y")
  list(
    x = frame$x, y = y$values, response = if (length(y$uses) == 1) y$uses else "y",
    rows = lapply(rows, `[[`, "values"), by_row = again_formulas(rows)
  )
}
