# From the arguments of a fitting function to those of its Python counterpart.

row_arguments <- c(
  "weights", "strata", "clusters", "status", "offset", "trials", "matched", "entry", "treatment",
  "foldid"
)
count_arguments <- c(
  "hidden", "starts", "draws", "seed", "n_jobs", "nfolds", "size", "df", "degree", "subsamples",
  "steps"
)

# `frame` is the fitting function's environment, and `call` its call, made from `caller`.
read_arguments <- function(frame, call, caller) {
  if (is.null(call$x)) {
    stop_input("x is missing. Give the features, or a formula such as y ~ . with its data.")
  }
  formals <- setdiff(ls(frame), c("x", "y", "data", "assay", "subset", "na.action"))
  options <- plain_options(mget(setdiff(formals, row_arguments), frame))
  rule <- if (!is.null(frame$na.action)) na_rule(frame$na.action)
  if (!is.null(rule)) {
    options$missing <- with_na_rule(options$missing, rule)
  }
  given <- intersect(c(row_arguments, "subset"), names(call))
  data <- if (inherits(frame$x, "qutsparse_genotypes")) {
    read_genotype_call(frame, as.list(call)[c(given, intersect("y", names(call)))], caller)
  } else if (is_tabular_call(frame)) {
    read_table_call(frame, as.list(call)[given], caller, options$unpenalized)
  } else {
    read_matrix_call(frame, call, mget(given, frame))
  }
  x <- plain_features(data$x, blocks = "family" %in% formals)
  attr(x, "samples") <- data$samples
  chosen <- seq_along(row_labels(x))
  if (!is.null(data$rows$subset)) {
    options$subset <- chosen <- subset_rows(data$rows$subset, row_labels(x))
  }
  data$rows$subset <- NULL
  if (is.null(call$family) && "family" %in% formals) {
    options$family <- implied_family(data$y)
  }
  rows <- with_specials(Filter(Negate(is.null), data$rows), data$specials, options$family)
  for (name in names(rows)) {
    rows[[name]] <- with_labels(plain_vector(rows[[name]], name), rows[[name]])
  }
  options <- locate_columns(c(options, rows), feature_names(x))
  if ("family" %in% formals && is.null(options$groups) && anyDuplicated(data$term)) {
    options$groups <- data$term
  }
  arguments <- c(list(x = x, response = data$response), read_response(data$y, options))
  made <- list(features = feature_names(x), assay = data$assay)
  recipe <- if (length(data$recipe)) c(data$recipe, made)
  arguments <- python_names(arguments)
  warn_of_glmnet_habits(arguments)
  list(
    arguments = arguments, recipe = recipe, y = data$y, by_row = data$by_row, rows = chosen,
    rule = rule, columns = data$columns
  )
}

is_tabular_call <- function(frame) {
  names_column <- is.character(frame$y) && length(frame$y) == 1
  inherits(frame$x, "formula") || is_bioconductor(frame$x) || names_column
}

read_matrix_call <- function(frame, call, rows) {
  if (!is.null(frame$data) || !is.null(frame$assay)) {
    stop_input("data goes with a formula, and assay with a Bioconductor object.")
  }
  response <- if (is.name(call$y) && !startsWith(deparse1(call$y), "..")) deparse1(call$y) else "y"
  list(x = frame$x, y = frame$y, response = response, rows = rows)
}

# `values` under the row labels of `given`, by which Python lines them up with the features.
with_labels <- function(values, given) {
  automatic <- is.data.frame(given) && .row_names_info(given) <= 0
  labels <- if (is.null(dim(given))) names(given) else if (!automatic) rownames(given)
  stats::setNames(values, labels)
}

read_table_call <- function(frame, expressions, caller, covariates) {
  formula <- frame$x
  if (inherits(formula, "formula")) {
    if (!is.null(frame$y) && !is.null(frame$data)) {
      stop_input("A formula names the response, so give either y or data, not both.")
    }
    source <- as_source(if (is.null(frame$data)) frame$y else frame$data, frame$assay)
  } else {
    source <- as_source(frame$x, frame$assay, "x")
    response <- frame$y
    if (!is.character(response) || length(response) != 1) {
      name <- utils::tail(make.unique(c(names(source$columns), "y")), 1)
      source$columns[[name]] <- response
      response <- name
    }
    left <- if (!is.null(frame$y)) as.name(response)
    formula <- stats::as.formula(call("~", left, quote(.)), baseenv())
  }
  rows <- lapply(stats::setNames(nm = names(expressions)), function(name) {
    row_values(name, expressions[[name]], source, frame, caller)
  })
  covariates <- if (is.character(covariates)) covariates
  if (is.name(rows$treatment$again[[2]])) { # a plain column keeps its name, as a covariate does
    rows$treatment <- list(values = rows$treatment$uses)
    covariates <- c(covariates, rows$treatment$values)
  }
  reserved <- unlist(lapply(rows[names(rows) != "subset"], `[[`, "uses"))
  data <- read_formula(formula, source, reserved, covariates)
  data$by_row <- c(data$by_row, again_formulas(rows))
  data$rows <- lapply(rows, `[[`, "values")
  data$assay <- source$assay
  data$columns <- names(source$columns)
  if (is.null(data$rows$clusters)) {
    data$samples <- unused_groupings(source, data$used)
  }
  data
}

# The columns that the model does not use, but that may show which rows come from one subject.
unused_groupings <- function(source, used) {
  unused <- setdiff(names(source$columns), used)
  if (!length(unused)) {
    return(NULL)
  }
  subjects <- call_python("subjects", list(headings = unused))
  columns <- written_out(source$columns[unused[subjects | unused %in% source$samples]], source)
  columns <- columns[vapply(columns, function(own) is.null(dim(own)) && is_usable(own), TRUE)]
  if (length(columns)) plain_features(frame_like(columns, columns[[1]]))
}

again_formulas <- function(rows) {
  of_outcome <- c("offset", "strata", "status", "entry", "trials", "matched", "treatment")
  needed <- rows[intersect(names(rows), of_outcome)]
  Filter(Negate(is.null), lapply(needed, `[[`, "again"))
}

# An argument such as `weights`, looked for among the columns first, as lm() does. If it is there,
# the formula `again` finds it in new data.
row_values <- function(name, expression, source, frame, caller) {
  uses <- intersect(free_variables(expression), names(source$columns))
  values <- if (length(uses)) {
    columns <- lapply(written_out(source$columns[uses], source), declared_values)
    eval(expression, columns, caller)
  } else {
    frame[[name]]
  }
  if (is.character(values) && length(values) == 1) {
    uses <- values
    values <- find_variables(uses, source, emptyenv())[[1]]
    expression <- as.name(uses)
  }
  again <- if (length(uses)) stats::as.formula(call("~", expression), topenv(caller))
  list(values = values, uses = uses, again = again)
}

# Like all.vars(), which would also list the `b` of `a$b`.
free_variables <- function(expression) {
  if (!is.call(expression)) {
    return(if (is.name(expression)) as.character(expression))
  }
  member <- deparse1(expression[[1]]) %in% c("$", "@")
  unlist(lapply(as.list(expression)[if (member) 2 else -1], free_variables))
}

# Whole numbers as integers, so that a class or a group is named 1 and not 1.0.
as_labels <- function(values) {
  small <- is.double(values) && all(abs(values) <= .Machine$integer.max, na.rm = TRUE)
  if (small && all(values == trunc(values), na.rm = TRUE)) {
    storage.mode(values) <- "integer"
  }
  values
}

# Checks that need no Python, so that they fail at once.
plain_options <- function(options) {
  if ("seed" %in% names(options) && is.null(options$seed)) {
    options$seed <- sample.int(.Machine$integer.max, 1)
  }
  options <- Filter(Negate(is.null), options)
  if (!is.null(options$family)) {
    options$family <- family_name(options$family)
  }
  options[] <- Map(plain_option, options, names(options))
  for (name in intersect(names(options), count_arguments)) {
    value <- options[[name]]
    if (!is.numeric(value) || !is.integer(as_labels(value))) {
      stop_input(name, " must be a whole number, not ", deparse1(value), ".")
    }
    options[[name]] <- as.integer(value)
  }
  options
}

plain_option <- function(value, name) {
  if (is.list(value)) {
    return(lapply(value, plain_option, name))
  }
  if (!is.null(value) && !is_usable(value)) {
    stop_input(name, " cannot be ", kind_of(value), ".")
  }
  if (anyNA(value)) {
    stop_input(name, " cannot hold NA.")
  }
  if (is.matrix(value)) {
    plain <- plain_matrix(value, name)
    return(if (name == "background") plain else unname(plain))
  }
  plain <- as.vector(value)
  labelled <- name %in% c("groups", "foldid", "prior") || (is.logical(value) && length(value) > 1)
  if (labelled) stats::setNames(plain, names(value)) else plain
}

# Columns are passed on by name, so that counting from 1 ends here.
locate_columns <- function(options, names) {
  by_name <- function(columns, what) {
    if (!is.logical(columns) || is.null(names(columns))) {
      return(as.list(named_columns(columns, names, what)))
    }
    if (what == "unpenalized") columns else as.list(flagged_columns(columns, names, what))
  }
  if (!is.null(options$unpenalized)) {
    options$unpenalized <- by_name(options$unpenalized, "unpenalized")
  }
  if (!is.null(options$cause)) {
    options$cause <- as_labels(options$cause)
  }
  if (is.list(options$groups)) {
    options$groups <- lapply(options$groups, by_name, "groups")
  } else if (!is.null(options$groups)) {
    options$groups <- as_labels(options$groups)
  }
  one_kernel <- function(kernel) {
    if (is.list(kernel) && !is.null(kernel$columns)) {
      kernel$columns <- by_name(kernel$columns, "columns")
    }
    kernel
  }
  if (is.list(options$kernel) && "kernel" %in% names(options$kernel)) {
    options$kernel <- one_kernel(options$kernel)
  } else if (is.list(options$kernel) || length(options$kernel) > 1) {
    options$kernel <- lapply(unname(options$kernel), one_kernel)
  }
  options
}

flagged_columns <- function(flags, names, what) {
  named_columns(if (setequal(names(flags), names)) flags[names] else flags, names, what)
}

named_columns <- function(columns, names, what) {
  columns <- unname(unlist(columns))
  if (is.logical(columns) && length(columns) != length(names)) {
    stop_input(what, " has ", length(columns), " flags but x has ", length(names), " columns.")
  }
  if (is.numeric(columns) && !all(columns %in% seq_along(names))) {
    stop_input(
      what, " takes names of columns or positions from 1 to ", length(names), ", not ",
      quoted(setdiff(columns, seq_along(names))), "."
    )
  }
  if (is.character(columns)) columns else names[columns]
}

# glmnet's names for what Python calls `lam` and `folds`.
python_names <- function(arguments) {
  if (!is.null(arguments$nfolds) && !is.null(arguments$foldid)) {
    stop_input("Give either nfolds or foldid, not both.")
  }
  names(arguments)[names(arguments) == "lambda"] <- "lam"
  names(arguments)[names(arguments) %in% c("nfolds", "foldid")] <- "folds"
  if (!is.null(arguments$start_params)) {
    arguments$start_params <- lapply(arguments$start_params, unname)
  }
  arguments
}

# Two arguments have glmnet's names and another meaning.
warn_of_glmnet_habits <- function(arguments) {
  alpha <- arguments[["alpha"]]
  if (is.numeric(alpha) && any(alpha > 0.25 & alpha < 1)) {
    warn_of_input(
      "alpha is the chance of a false alarm, so alpha = ", alpha, " gives false needles that ",
      "often. It is not glmnet's mix of penalties."
    )
  }
  lambda <- arguments[["lam"]]
  likelihood <- !is.null(arguments$family) && !identical(arguments$family, "gaussian")
  if (likelihood && is.numeric(lambda) && max(lambda) > 0 && max(lambda) < 1) {
    warn_of_input(
      "lambda multiplies the penalty beside the summed log-likelihood, and glmnet's beside the ",
      "mean. If ", signif(max(lambda), 3), " is on glmnet's scale, multiply it by the rows."
    )
  }
}
