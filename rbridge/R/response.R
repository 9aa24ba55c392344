# R's ways of writing an outcome, as the arguments of the Python package.

family_name <- function(family) {
  if (is.function(family)) {
    family <- family()
  }
  if (!inherits(family, "family")) {
    return(family)
  }
  known <- c("gaussian identity", "binomial logit", "poisson log")
  if (!paste(family$family, family$link) %in% known) {
    counts <- family$family == "quasipoisson" || startsWith(family$family, "Negative Binomial")
    stop_input(
      "The ", family$family, " family with the ", family$link, " link is not available.",
      if (counts) " Use family = 'negative_binomial', which estimates theta."
    )
  }
  family$family
}

implied_family <- function(y) {
  if (inherits(y, "Surv")) "cox" else if (is.ordered(y)) "ordinal" else "gaussian"
}

# `options` with the response in it, and what its other columns hold.
read_response <- function(y, options) {
  family <- options$family
  columns <- list(y = y)
  if (inherits(y, "Surv") || (identical(family, "cox") && NCOL(y) %in% 2:3)) {
    columns <- survival_columns(y)
  } else if (identical(family, "binomial") && NCOL(y) == 2) {
    counts <- lapply(1:2, function(place) plain_vector(y[, place], "y"))
    columns <- list(y = counts[[1]], trials = counts[[1]] + counts[[2]])
  }
  for (name in intersect(names(columns), names(options))) {
    stop_input("y holds the ", name, " already, so leave out the argument ", name, ".")
  }
  if (is.factor(y) && isTRUE(family %in% c("gaussian", "cox", "poisson", "negative_binomial"))) {
    stop_input("y is a factor. For classes, use family = 'binomial', 'multinomial' or 'ordinal'.")
  }
  for (name in names(Filter(Negate(is.null), columns))) {
    values <- plain_vector(columns[[name]], name)
    # As in polr(), a factor's levels are the order of its grades.
    graded <- is.factor(values) && identical(family, "ordinal")
    values <- if (graded) ordered(values, levels(values)) else as_labels(values)
    options[[name]] <- with_labels(values, y)
  }
  options
}

survival_columns <- function(y) {
  type <- attr(y, "type")
  if (!is.null(type) && !type %in% c("right", "counting", "mright", "mcounting")) {
    stop_input("Survival times must be right-censored, not of type '", type, "'.")
  }
  states <- attr(y, "states")
  y <- if (is.data.frame(y)) y else unclass(y)
  usual <- if (ncol(y) == 2) c("time", "status") else c("start", "stop", "status")
  places <- if (all(usual %in% colnames(y))) usual else seq_along(usual)
  names(places) <- utils::tail(c("entry", "y", "status"), ncol(y))
  columns <- lapply(places, function(place) y[, place])
  if (!is.null(states)) {
    columns$status <- c("censored", states)[columns$status + 1]
  }
  columns
}

# The row arguments with a formula's offset() and strata(). For two classes, strata() are the
# matched sets, as in clogit().
with_specials <- function(rows, specials, family) {
  if (identical(family, "binomial") && length(specials)) {
    names(specials)[names(specials) == "strata"] <- "matched"
  }
  for (name in names(specials)) {
    if (!is.null(rows[[name]])) {
      stop_input("The formula gives the ", name, " already, so leave out the argument ", name, ".")
    }
    rows[[name]] <- specials[[name]]
  }
  rows
}

special_of <- function(term) {
  name <- if (is.call(term)) sub(".*::", "", deparse1(term[[1]]))
  if (isTRUE(name %in% c("offset", "strata"))) name else ""
}

# One-sided formulas for the sum of a formula's offsets and the crossing of its strata.
special_formulas <- function(pieces, where) {
  terms <- lapply(Filter(function(piece) piece$added, pieces), `[[`, "term")
  inside <- function(name) {
    own <- terms[vapply(terms, special_of, "") == name]
    unlist(lapply(own, function(term) as.list(term)[-1]))
  }
  strata <- inside("strata")
  if (any(nzchar(names(strata)))) {
    stop_input("strata() takes only columns here, not ", quoted(names(strata)), ".")
  }
  if (length(strata) > 1) {
    strata <- list(as.call(c(quote(interaction), strata, drop = TRUE, sep = ", ")))
  }
  sums <- list(offset = Reduce(function(a, b) call("+", a, b), inside("offset")))
  found <- Filter(Negate(is.null), c(sums, list(strata = strata[[1]])))
  lapply(found, function(term) stats::as.formula(call("~", term), where))
}

evaluate_in <- function(formula, source) {
  where <- environment(formula)
  values <- find_variables(unique(free_variables(formula[[2]])), source, where)
  eval(formula[[2]], lapply(values, declared_values), where)
}
