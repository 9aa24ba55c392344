# Formulas. terms() overflows R's stack on thousands of columns, so plain names and `.` are expanded
# here, and only computed terms such as log(x) or a:b go through R's own machinery.

# `columns` are all that a formula may name; `dot` are those that `.` stands for.
as_source <- function(data, assay = NULL, what = "data") {
  if (inherits(data, "qutsparse_genotypes")) {
    stop_input("A formula cannot read genotypes. Give them as x, and name the trait as y.")
  }
  if (is_bioconductor(data)) {
    return(bioconductor_source(data, assay))
  }
  if (inherits(data, "sparseMatrix")) {
    return(sparse_source(data))
  }
  if (length(dim(data)) == 2 && !is.data.frame(data)) {
    data <- if (inherits(data, "DataFrame")) data else as.matrix(data)
    data <- as.data.frame(data, optional = !is.null(colnames(data)))
  }
  if (!is.null(data) && (!is.list(data) || is.null(names(data)))) {
    stop_input(what, " must be a data frame with named columns, not ", kind_of(data), ".")
  }
  list(columns = as.list(data), dot = names(data), rows = if (is.data.frame(data)) data)
}

# The parts between + and -, each with its sign. A loop, because a long sum nests deeply.
signed_pieces <- function(expression) {
  pieces <- list()
  while (is.call(expression) && deparse1(expression[[1]]) %in% c("+", "-")) {
    added <- identical(expression[[1]], quote(`+`))
    pieces[[length(pieces) + 1]] <- list(added = added, term = expression[[length(expression)]])
    if (length(expression) == 2) {
      return(rev(pieces))
    }
    expression <- expression[[2]]
  }
  rev(c(pieces, list(list(added = TRUE, term = expression))))
}

# The chosen features, as a list of the names that are `plain` and the labels of `computed` terms.
choose_terms <- function(formula, source, reserved) {
  dot <- source$dot[!source$dot %in% c(reserved, all.vars(formula[[2]]))]
  chosen <- list(plain = character(), computed = character())
  for (piece in Filter(function(own) special_of(own$term) == "", signed_pieces(formula[[3]]))) {
    own <- expand_piece(piece, source, dot, environment(formula))
    if (any(grepl(":", own$computed, fixed = TRUE))) {
      own$computed <- spelled_as(own$computed, chosen$computed)
    }
    if (!piece$added) {
      unknown <- setdiff(unlist(own), c(unlist(chosen), names(source$columns)))
      if (length(unknown)) {
        stop_input("The formula removes ", quoted(unknown), ", which it does not have.")
      }
    }
    chosen <- Map(if (piece$added) c else setdiff, chosen, own)
  }
  lapply(chosen, unique)
}

# `labels`, with each that is one of the terms `known` in that term's spelling: b:a is a:b.
spelled_as <- function(labels, known) {
  factors_of <- function(term) {
    if (is.call(term) && identical(term[[1]], quote(`:`))) {
      return(sort(unlist(lapply(as.list(term)[-1], factors_of))))
    }
    deparse1(term)
  }
  key <- function(label) paste(factors_of(str2lang(label)), collapse = ":")
  places <- match(vapply(labels, key, ""), vapply(known, key, ""))
  replace(labels, !is.na(places), known[places[!is.na(places)]])
}

expand_piece <- function(piece, source, dot, where) {
  term <- piece$term
  if (is.name(term)) {
    plain <- if (identical(term, quote(.))) dot else as.character(term)
    return(list(plain = plain, computed = character()))
  }
  refuse_other_grammars(term, source, where)
  if (is.numeric(term) && !piece$added) {
    term <- call("-", term)
  }
  written <- stats::as.formula(call("~", term))
  parsed <- stats::terms(written, data = if ("." %in% all.vars(term)) source$columns[dot])
  if (!attr(parsed, "intercept")) {
    stop_input("The intercept is always fitted, so a formula cannot remove it.")
  }
  labels <- attr(parsed, "term.labels")
  terms <- lapply(labels, str2lang)
  plain <- vapply(terms, is.name, TRUE)
  list(plain = vapply(terms[plain], as.character, ""), computed = labels[!plain])
}

# Calls that mean something in another package's formulas, and what serves here.
foreign_calls <- list(
  "For replicates give clusters=, and for batches strata=." =
    c("|", "||", "cluster", "frailty", "frailty.gamma", "frailty.gaussian", "Error", "re"),
  "offset() and strata() must be terms of their own." = c("offset", "strata"),
  "qutsparse() and sparse_additive() find curves unaided." =
    c("s", "te", "ti", "t2", "lo", "pspline"),
  "To adjust for a column, name it in unpenalized=." = "ridge",
  "Effects that change with time are not available." = "tt"
)

refuse_other_grammars <- function(term, source, where) {
  if (!is.call(term)) {
    return(invisible())
  }
  name <- sub(".*::", "", deparse1(term[[1]]))
  own <- get0(name, where, mode = "function")
  users <- is.function(own) && !is.primitive(own) && !isNamespace(environment(own))
  is_condition <- function(side) {
    value <- function() eval(side, find_variables(free_variables(side), source, where), where)
    is.logical(tryCatch(value(), error = function(error) NULL))
  }
  logical <- name == "|" && all(vapply(as.list(term)[-1], is_condition, TRUE))
  remedy <- names(Filter(function(calls) name %in% calls, foreign_calls))
  if (length(remedy) && !users && !logical) {
    stop_input("A formula cannot use ", deparse1(term), ", which is another package's. ", remedy)
  }
  if (name %in% c("(", "+", "-", "*", ":", "/", "^", "%in%")) {
    lapply(as.list(term)[-1], refuse_other_grammars, source, where)
  } else if (any(c("offset", "strata") %in% setdiff(all.names(term), c(all.vars(term), name)))) {
    stop_input("In ", deparse1(term), ", offset() and strata() must be terms of their own.")
  }
}

# The values of variables, from the data or else from where the formula was written.
find_variables <- function(names, source, where, as_stored = FALSE) {
  known <- names(source$columns)
  repeated <- intersect(known[duplicated(known)], names)
  if (length(repeated)) {
    stop_input("There are duplicated column names: ", quoted(repeated), ". Rename or drop them.")
  }
  places <- match(names, known)
  values <- stats::setNames(source$columns[places], names)
  for (name in names[is.na(places)]) {
    value <- get0(name, where)
    if (is.null(value) || is.function(value)) {
      near <- agrep(name, known, ignore.case = TRUE, value = TRUE)
      hint <- if (length(near)) paste0(" Did you mean ", quoted(near, 3), "?")
      stop_input("The data have no column ", quoted(name), ".", hint)
    }
    values[[name]] <- value
  }
  if (as_stored) values else written_out(values, source)
}

# The response, the features, and the `recipe` that makes the same features from new data.
read_formula <- function(formula, source, reserved, covariates) {
  if (length(formula) != 3) {
    stop_input("A formula reads response ~ features, as in y ~ .")
  }
  where <- environment(formula)
  response <- formula[[2]]
  used <- find_variables(free_variables(response), source, where)
  y <- eval(response, as_doubles(used, response), where)
  by_row <- special_formulas(signed_pieces(formula[[3]]), where)
  chosen <- choose_terms(formula, source, c(reserved, unlist(lapply(by_row, all.vars))))
  covariates <- intersect(covariates, names(source$columns))
  chosen$plain <- union(setdiff(chosen$plain, deparse1(response)), covariates)
  if (!length(unlist(chosen))) {
    stop_input("The formula has no features.")
  }
  values <- find_variables(chosen$plain, source, where, as_stored = TRUE)
  recipe <- list(plain = chosen$plain)
  if (length(chosen$computed)) {
    recipe <- c(recipe, learn_terms(chosen, source, where, NROW(y)))
  }
  rows <- if (is.null(source$rows)) y else source$rows
  c(bake(recipe, values, source, rows), list(
    y = y, response = deparse1(response), recipe = recipe, by_row = by_row,
    specials = lapply(by_row, evaluate_in, source),
    used = c(chosen$plain, names(used), reserved, unlist(lapply(by_row, all.vars)))
  ))
}

learn_terms <- function(chosen, source, where, n) {
  # A label such as `x > 0` has lost its brackets, and would take in the terms beside it.
  computed <- paste0("(", chosen$computed, ")")
  used <- unique(free_variables(stats::reformulate(computed)))
  values <- find_variables(used, source, where)
  # How an interaction codes a factor depends on which main effects are there.
  mains <- vapply(lapply(intersect(used, chosen$plain), as.name), deparse1, "", backtick = TRUE)
  formula <- stats::reformulate(c(mains, computed), env = where)
  frame <- stats::model.frame(formula, as_doubles(values, formula), na.action = stats::na.pass)
  terms <- stats::terms(frame)
  list(
    terms = terms,
    levels = stats::.getXlevels(terms, frame),
    contrasts = attr(stats::model.matrix(terms, frame), "contrasts"),
    variables = used[vapply(values, NROW, 1) == n]
  )
}

# Integers would overflow in a product. As doubles, the labels that `expression` makes of them would
# change, with 100000 as 1e+05, so those stay.
as_doubles <- function(values, expression = NULL) {
  values <- lapply(values, declared_values)
  changed <- !names(values) %in% labelling(expression)
  values[changed] <- lapply(values[changed], function(column) {
    if (is.integer(column) && !is.object(column)) column + 0 else column
  })
  lapply(values, integer64_values)
}

labelling <- function(expression) {
  makers <- "^((as\\.)?(factor|ordered|character)|paste0?|interaction)$"
  if (!is.call(expression)) {
    return(NULL)
  }
  parts <- as.list(unclass(expression))[-1]
  own <- if (grepl(makers, deparse1(expression[[1]]))) Filter(is.name, parts)
  c(vapply(own, as.character, ""), unlist(lapply(Filter(is.call, parts), labelling)))
}

# The features `x` of a recipe, and in `term` the term that each column belongs to.
bake <- function(recipe, values, source, rows) {
  columns <- flat_columns(values)
  term <- names(columns)
  if (!is.null(recipe$terms)) {
    computed <- computed_columns(recipe, source)
    term <- c(term, rep(names(computed), lengths(computed)))
    columns <- c(columns, unlist(unname(computed), recursive = FALSE))
  }
  own <- if (is.null(source$sparse)) logical(length(columns)) else is_place(columns)
  odd <- Filter(function(size) size != NROW(rows), lengths(columns)[!own])
  if (length(odd)) {
    stop_input(quoted(names(odd)[1]), " has ", odd[1], " values, for ", NROW(rows), " rows.")
  }
  x <- if (any(own)) sparse_features(columns, own, source) else frame_like(columns, rows)
  list(x = x, term = c(term[own], term[!own]))
}

# For each computed term, a list of its columns. A lone vector or factor stays as it is.
computed_columns <- function(recipe, source) {
  values <- source$columns[intersect(all.vars(recipe$terms), names(source$columns))]
  values <- written_out(values, source)
  terms <- recipe$terms
  frame <- stats::model.frame(
    terms, as_doubles(values, terms),
    na.action = stats::na.pass, xlev = recipe$levels
  )
  coded <- stats::model.matrix(terms, frame, recipe$contrasts)
  labels <- attr(terms, "term.labels")
  places <- which(!vapply(lapply(labels, str2lang), is.name, TRUE))
  lapply(stats::setNames(places, labels[places]), function(place) {
    label <- labels[place]
    if (label %in% names(frame) && is.null(dim(frame[[label]]))) {
      return(as.list(frame[label]))
    }
    own <- coded[, attr(coded, "assign") == place, drop = FALSE]
    matrix_columns(own, label)
  })
}

# New data as the features of a fit that was made from a formula.
rebuild_features <- function(recipe, newdata) {
  source <- as_source(newdata, recipe$assay, "newx")
  lacking <- setdiff(recipe$variables, names(source$columns))
  if (length(lacking)) {
    stop_input("The new data lack the columns ", quoted(lacking, 20), ".")
  }
  wanted <- names(source$columns) %in% c(recipe$plain, recipe$features)
  rows <- if (is.null(source$rows)) source$columns[[1]] else source$rows
  bake(recipe, source$columns[wanted], source, rows)$x
}
