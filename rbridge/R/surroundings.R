# A formula carries the environment in which it was written, and saveRDS() would write all of that.

# What stands in a call for the data that do.call() has written into it.
data_not_kept <- quote(`<data>`)

# A formula's fit that holds, of its surroundings, only the functions and constants of its terms.
# The data have `columns` and `n` rows. Whatever has a value for each row comes from new data.
without_surroundings <- function(fit, columns, n) {
  by_row <- function(value) {
    NROW(value) == n || (is.list(value) && !is.object(value) && any(vapply(value, by_row, TRUE)))
  }
  trimmed <- function(formula) {
    where <- environment(formula)
    pieces <- lapply(signed_pieces(formula[[length(formula)]]), `[[`, "term")
    response <- if (length(formula) == 3) list(formula[[2]])
    variables <- setdiff(unlist(lapply(c(response, pieces), free_variables)), columns)
    functions <- setdiff(all.names(formula), all.vars(formula))
    constants <- Filter(Negate(by_row), local_values(variables, where, "any"))
    environment(formula) <- copied_frame(where, c(constants, local_values(functions, where)))
    formula
  }
  fit$made_locally <- !is_top_level(environment(fit$formula))
  fit$formula <- trimmed(fit$formula)
  fit$by_row <- lapply(fit$by_row, trimmed)
  if (!is.null(fit$recipe$terms)) {
    environment(fit$recipe$terms) <- environment(fit$formula)
  }
  if (inherits(fit$call$x, "formula")) {
    fit$call$x <- fit$formula
  }
  for (name in intersect(c("y", "data"), names(fit$call))) {
    if (!is.null(fit$call[[name]]) && !is.language(fit$call[[name]])) {
      fit$call[[name]] <- data_not_kept
    }
  }
  fit
}

# The values that `names` have in `where` or the frames around it, short of the workspace.
local_values <- function(names, where, mode = "function") {
  values <- list()
  names <- setdiff(names, "...")
  while (!is_top_level(where)) {
    here <- Filter(function(name) exists(name, where, mode = mode, inherits = FALSE), names)
    values <- c(values, mget(here, where, mode = mode))
    names <- setdiff(names, here)
    where <- parent.env(where)
  }
  values
}

# An environment that stands for `where` with only `values`. A function among them brings along the
# variables that it uses. `copies` lists the frames that have a copy, since functions may recurse.
copied_frame <- function(where, values, copies = list()) {
  if (!length(values)) {
    return(topenv(where))
  }
  known <- Find(function(own) identical(own$frame, where), copies)
  copy <- if (is.null(known)) new.env(parent = topenv(where)) else known$copy
  copies <- c(copies, list(list(frame = where, copy = copy)))
  values <- values[setdiff(names(values), names(copy))]
  list2env(values, copy)
  for (name in names(Filter(is_local_function, values))) {
    own <- utils::removeSource(values[[name]])
    home <- environment(own)
    uses <- codetools::findGlobals(own, merge = FALSE)
    needed <- c(local_values(uses$variables, home, "any"), local_values(uses$functions, home))
    environment(own) <- copied_frame(home, needed, copies)
    copy[[name]] <- own
  }
  copy
}

is_local_function <- function(value) {
  typeof(value) == "closure" && !is_top_level(environment(value))
}

is_top_level <- function(where) {
  is.null(where) || identical(where, emptyenv()) || identical(where, topenv(where))
}
