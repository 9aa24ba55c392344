# Entry points for qutsparse/r/embedded.py, which loads these files into the R that rpy2 runs.

attach_to_session <- function(folder, server) {
  options(qutsparse.server = server)
  package <- parent.env(environment())
  declared <- parseNamespaceFile(basename(folder), dirname(folder))
  own <- intersect(declared$exports, ls(package))
  visible <- mget(own, package)
  if (requireNamespace("generics", quietly = TRUE)) {
    visible <- c(visible, mget(setdiff(declared$exports, own), asNamespace("generics")))
  }
  known <- list2env(visible, parent = asNamespace("stats"))
  for (row in seq_len(nrow(declared$S3methods))) {
    names <- declared$S3methods[row, 1:2]
    if (exists(names[1], known)) {
      registerS3method(names[1], names[2], package[[paste(names, collapse = ".")]], known)
    }
  }
  if ("qutsparse" %in% search()) {
    detach("qutsparse")
  }
  list2env(visible, base::attach(NULL, name = "qutsparse")) # nolint: undesirable_function_linter.
  invisible()
}

pack_for_python <- function(value) {
  pack(tryCatch(
    if (inherits(value, "qutsparse")) {
      value$model
    } else if (length(dim(value)) > 1 || is_bioconductor(value)) {
      plain_features(value)
    } else {
      stats::setNames(plain_vector(value, "The R object"), names(value))
    },
    error = function(error) structure(conditionMessage(error), class = "qutsparse_error")
  ))
}
