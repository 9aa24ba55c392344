# Features as a bare matrix, sparse matrix or data frame, which is all that Python reads.
plain_features <- function(x, what = "x", assay = NULL, blocks = FALSE) {
  if (inherits(x, "qutsparse_genotypes")) {
    return(plain_genotypes(x))
  }
  if (is_bioconductor(x)) {
    x <- bioconductor_features(x, assay)
  }
  if (is.data.frame(x) || inherits(x, "DataFrame")) {
    columns <- flat_columns(as.data.frame(x, optional = TRUE))
    odd <- which(!vapply(columns, function(column) is.atomic(column) && is_bare(column), TRUE))
    columns[odd] <- Map(plain_vector, columns[odd], sprintf("Column '%s'", names(columns)[odd]))
    return(frame_like(columns, x))
  }
  if (inherits(x, "sparseMatrix")) {
    return(plain_sparse(x))
  }
  if (inherits(x, "sparse")) {
    return(x)
  }
  if (is.list(x) && length(x) && all(lengths(lapply(x, dim)) == 2)) {
    return(if (blocks) plain_blocks(x, what) else lapply(unname(x), plain_features, what))
  }
  plain_matrix(x, what)
}

plain_blocks <- function(x, what) {
  if (is.null(names(x)) || !all(nzchar(names(x))) || anyDuplicated(names(x))) {
    stop_input("Give each block of ", what, " a name of its own, as in list(rna = , protein = ).")
  }
  structure(lapply(x, plain_features, what), class = "blocks")
}

plain_matrix <- function(x, what) {
  x <- integer64_values(x)
  if (length(dim(x)) == 2) {
    x <- as.matrix(x)
  } else if (is.null(dim(x)) && (is.numeric(x) || is.logical(x))) {
    x <- cbind(x, deparse.level = 0)
  }
  if (!is.matrix(x) || !typeof(x) %in% c("double", "integer", "logical", "character")) {
    stop_input(what, " must be a matrix or a data frame of rows by features, not ", kind_of(x), ".")
  }
  wanted <- list(dim = dim(x), dimnames = list(rownames(x), column_names(x)))
  if (!identical(attributes(x), wanted) && !identical(attributes(x), wanted[1])) {
    attributes(x) <- wanted
  }
  x
}

is_bare <- function(values) {
  is.null(attributes(values)) && !is.complex(values) && !is.raw(values)
}

is_usable <- function(values) {
  plain <- is.character(values) || is.logical(values) || is.numeric(values)
  plain || inherits(values, c("factor", "Date", "POSIXt", "difftime"))
}

# The columns of a data frame that Python can read, as plain features.
usable_columns <- function(table) {
  columns <- flat_columns(table)
  plain_features(frame_like(columns[vapply(columns, is_usable, TRUE)], table))
}

plain_vector <- function(values, what) {
  if (is.data.frame(values) && length(values) == 1) {
    values <- values[[1]]
  }
  if (!is_usable(values) || length(values) != NROW(values)) {
    stop_input(what, " must be one column of numbers or labels, not ", kind_of(values), ".")
  }
  if (is.factor(values)) {
    levels <- stats::na.omit(levels(values))
    return(factor(as.character(values), levels, ordered = is.ordered(values)))
  }
  if (inherits(values, "Date")) {
    return(.Date(as.double(values)))
  }
  if (inherits(values, "POSIXt")) {
    return(.POSIXct(as.double(values)))
  }
  if (inherits(values, "difftime")) {
    return(as.double(values, units = "days"))
  }
  values <- declared_values(integer64_values(values))
  # A numeric class may store something other than its numbers.
  as.vector(if (is.object(values) && is.numeric(values)) as.double(values) else unclass(values))
}

# haven's labelled vector as a bare one, with NA for each value that it declares to be missing.
declared_values <- function(values) {
  if (!inherits(values, "haven_labelled")) {
    return(values)
  }
  bare <- stats::setNames(as.vector(unclass(values)), names(values))
  missing <- bare %in% attr(values, "na_values")
  limits <- attr(values, "na_range")
  if (!is.null(limits)) {
    missing <- missing | (bare >= limits[1] & bare <= limits[2])
  }
  replace(bare, which(missing), NA)
}

# bit64 keeps integers in the bits of doubles, and its methods may not be loaded.
integer64_values <- function(values) {
  if (!inherits(values, "integer64")) {
    return(values)
  }
  values <- unclass(values)
  bytes <- writeBin(as.vector(values), raw(), endian = "little")
  parts <- matrix(readBin(bytes, "integer", 4 * length(values), 2, FALSE, "little"), 4)
  top <- parts[4, ] - 65536 * (parts[4, ] >= 32768)
  numbers <- ((top * 65536 + parts[3, ]) * 65536 + parts[2, ]) * 65536 + parts[1, ]
  values[] <- replace(numbers, numbers == -2^63, NA)
  values
}

kind_of <- function(value) {
  size <- if (length(dim(value))) paste0(" (", paste(dim(value), collapse = " x "), ")")
  paste0("an object of class '", class(value)[1], "'", size)
}

# Column names, with blanks filled in as an unnamed matrix's are: x1, x2, ...
column_names <- function(x, prefix = "x") {
  names <- colnames(x)
  blank <- which(is.na(names) | names == "")
  if (length(blank)) {
    names[blank] <- paste0(prefix, blank)
  }
  unname(names)
}

# A named list of columns, in which each matrix is replaced by its own columns.
flat_columns <- function(columns) {
  columns <- as.list(columns)
  wide <- which(lengths(lapply(columns, dim)) == 2)
  if (!length(wide)) {
    return(columns)
  }
  parts <- lapply(seq_along(columns), function(place) columns[place])
  parts[wide] <- Map(matrix_columns, columns[wide], names(columns)[wide])
  unlist(parts, recursive = FALSE)
}

matrix_columns <- function(x, name) {
  names <- if (ncol(x) == 1) name else column_names(x, name)
  if (!is.data.frame(x)) {
    x <- unname(unclass(as.matrix(integer64_values(x))))
    x <- lapply(seq_len(ncol(x)), function(place) x[, place])
  }
  stats::setNames(as.list(x), if (is.null(names)) paste0(name, seq_along(x)) else names)
}

# A data frame of `columns` with the rows of `rows`. data.frame() would mangle the names.
frame_like <- function(columns, rows) {
  labels <- if (is.data.frame(rows)) .row_names_info(rows, 0L) else rownames(rows)
  if (is.null(labels)) {
    labels <- .set_row_names(NROW(rows))
  }
  structure(columns, names = as.character(names(columns)), class = "data.frame", row.names = labels)
}

# The names by which Python knows the columns of plain features.
feature_names <- function(x) {
  if (inherits(x, "blocks")) {
    return(unlist(lapply(x, feature_names), use.names = FALSE))
  }
  sparse <- inherits(x, "sparse")
  names <- if (sparse) attr(x, "labels")[[2]] else c(colnames(x), attr(x, "variants"))
  if (is.null(names)) {
    names <- paste0("x", seq_len(if (sparse) x[[4]][2] else NCOL(x)))
  }
  c(names, names(attr(x, "joined")))
}
