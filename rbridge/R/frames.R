# The conventions of lm() and glm() for choosing rows, and for getting the data back.

# The positions that `subset` picks. As in lm(), a row whose flag is NA is left out.
subset_rows <- function(subset, labels) {
  if (is.logical(subset) && length(subset) != length(labels)) {
    stop_input("subset has ", length(subset), " flags for ", length(labels), " rows.")
  }
  mixed <- is.numeric(subset) && any(subset < 0, na.rm = TRUE) && !isTRUE(all(subset <= 0))
  if (!is_usable(subset) || is.factor(subset) || mixed) {
    stop_input("subset must be flags, positions or names of rows, not ", kind_of(subset), ".")
  }
  rows <- stats::setNames(seq_along(labels), labels)
  rows <- unname(if (is.logical(subset)) which(subset) else rows[subset])
  if (anyNA(rows) || !length(rows)) {
    stop_input("subset picks ", if (length(rows)) "rows that the data lack." else "no rows.")
  }
  rows
}

row_labels <- function(x) {
  if (inherits(x, "blocks")) {
    return(row_labels(x[[1]]))
  }
  sparse <- inherits(x, "sparse")
  rows <- if (inherits(x, "genotypes")) x[[2]] else x
  labels <- if (sparse) attr(x, "labels")[[1]] else rownames(rows)
  if (is.null(labels)) as.character(seq_len(if (sparse) x[[4]][1] else NROW(rows))) else labels
}

# "omit", "exclude", "fail" or "pass".
na_rule <- function(na_action) {
  for (rule in c("omit", "exclude", "fail", "pass")) {
    name <- paste0("na.", rule)
    if (identical(na_action, name) || identical(na_action, getExportedValue("stats", name))) {
      return(rule)
    }
  }
  stop_input("na.action must be na.omit, na.exclude, na.fail or na.pass.")
}

with_na_rule <- function(missing, rule) {
  wanted <- switch(rule, fail = "raise", pass = missing, "drop")
  if (!missing %in% c("raise", wanted)) {
    stop_input("na.action = na.", rule, " contradicts missing = '", missing, "'. Give one of them.")
  }
  wanted
}

# The rows that a fit left out, in the form that stats::naresid() reads.
left_out <- function(fit, labels, rule) {
  kept <- rownames(as.matrix(fit$residuals))
  if (length(kept) == length(labels)) {
    return(NULL)
  }
  if (anyDuplicated(labels) && identical(rule, "exclude")) {
    stop_input("na.exclude needs rows with distinct names, to tell which were left out.")
  }
  rows <- which(!labels %in% kept)
  structure(rows, names = labels[rows], class = if (identical(rule, "exclude")) rule else "omit")
}

# Enough to tell that the data which a call names are no longer those that were fitted.
checksums <- function(read) {
  parts <- read$arguments[intersect(c("x", "y", "weights", "offset"), names(read$arguments))]
  vapply(parts, function(values) {
    values <- if (is.list(values)) unlist(Filter(is.numeric, values), use.names = FALSE) else values
    values <- as.numeric(if (is.character(values)) factor(values) else values)
    values <- values[round(seq(1, length(values), length.out = min(length(values), 1e5)))]
    sum(values * sqrt(seq_along(values)), na.rm = TRUE)
  }, 1)
}

#' The formula and the data of a fit
#'
#' @param x,formula A fit.
#' @param ... Not used.
#' @param data The data that were fitted. They are needed if the fit was made inside a function,
#'   since a fit keeps none of that function's variables.
#'
#' @return `formula()` gives the formula as it was written, with any `.` still in it.
#'   `model.frame()` gives the response, the features and any `(weights)` for the rows that were
#'   fitted. As for [lm()] with `model = FALSE`, it reads the data again, so they must be unchanged.
#' @examplesIf has_python()
#' fit <- sparse_linear(Ozone ~ ., airquality, subset = Month > 5, na.action = na.exclude)
#' formula(fit)
#' head(model.frame(fit))
#' head(fitted(fit), 10)
#' @importFrom stats formula
#' @export
formula.qutsparse <- function(x, ...) {
  warn_of_extra_arguments(...)
  if (is.null(x[["formula"]])) {
    stop_input("This fit was not made from a formula.")
  }
  formula <- x[["formula"]]
  # The frame in which it was written is not kept, so its variables are now the caller's to give.
  if (isTRUE(x$made_locally) && is_top_level(environment(formula))) {
    environment(formula) <- parent.frame()
  }
  formula
}

#' @rdname formula.qutsparse
#' @importFrom stats model.frame
#' @export
model.frame.qutsparse <- function(formula, data = NULL, ...) {
  refuse_extra_arguments(...)
  fit <- formula
  require_rows(fit, "model.frame()")
  if (is.null(fit$call)) {
    stop_input("This fit was made in Python, so it has no call to read the data from.")
  }
  call <- fit$call
  if (!is.null(data)) {
    call$x <- formula.qutsparse(fit)
    call$y <- NULL
    call$data <- data
  }
  reader <- switch(class(fit)[1],
    qutsparse_network = qutsparse,
    qutsparse_linear = sparse_linear,
    qutsparse_additive = sparse_additive,
    support_vector_machine
  )
  body(reader) <- quote(read_arguments(environment(), match.call(), parent.frame()))
  reachable <- !is.null(fit[["formula"]]) && !isTRUE(fit$made_locally)
  where <- if (reachable) environment(fit[["formula"]]) else parent.frame()
  read <- tryCatch(
    suppressWarnings(eval(as.call(c(reader, as.list(call)[-1])), where)),
    simpleError = function(error) {
      stop_input(
        "The data of this fit's call cannot be read from here (", conditionMessage(error), ").",
        if (!is.null(fit[["formula"]])) " Give them as data."
      )
    }
  )
  x <- read$arguments$x
  if (!is.data.frame(x) && !is.matrix(x)) {
    stop_input("The features are sparse or on disk, and a model frame would write them all out.")
  }
  labels <- row_labels(x)
  rows <- read$rows[!seq_along(read$rows) %in% fit$na.action]
  if (length(rows) != fit$nobs || !isTRUE(all.equal(checksums(read), fit$checksums, 1e-12))) {
    stop_input(
      "The data of this fit's call have changed since, so they are not the fit's.",
      if (!is.null(fit[["formula"]])) " Give the fit's own as data."
    )
  }
  of_rows <- function(values) {
    own <- rownames(as.matrix(values))
    at <- if (setequal(own, labels) && !anyDuplicated(own)) match(labels[rows], own) else rows
    if (is.null(dim(values))) unname(values[at]) else values[at, , drop = FALSE]
  }
  frame <- stats::setNames(as.data.frame(x), feature_names(x))[rows, , drop = FALSE]
  extras <- read$arguments[intersect(c("weights", "offset"), names(read$arguments))]
  columns <- c(list(of_rows(read$y)), frame, lapply(extras, of_rows))
  names(columns) <- c(read$arguments$response, names(frame), sprintf("(%s)", names(extras)))
  structure(frame_like(columns, frame), na.action = fit$na.action)
}
