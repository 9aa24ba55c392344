#' Test a fit on rows that it has not seen
#'
#' On new rows, this says how well the fit predicts them, and whether each finding and module is
#' seen again. That works after [remove_data()] too. Without new rows, the whole fit is redone in
#' each fold of a cross-validation.
#'
#' @param fit A fit from [qutsparse()], [sparse_linear()] or [sparse_additive()].
#' @param newx,newdata New rows, under either name, with every feature and covariate of the fit.
#' @param newy Their response, in any form that [qutsparse()] takes, or the name of its column. By
#'   default it is read from the new rows as the fit read its own.
#' @param nfolds,foldid Without new rows, the number of folds, 5 by default, or each row's fold.
#' @param status,entry,offset,trials,matched,treatment As in [qutsparse()], each a vector or the
#'   name of a column. If the fit took one from its data, the default is to take it from the new
#'   rows.
#' @param weights,strata,clusters The same for the design of the new study. Only the strata of a
#'   survival fit have a default.
#' @param missing `"raise"` an error if the response or one of those arguments has an `NA`, or
#'   `"drop"` such rows. The default is to drop them if the fit imputes.
#'
#' @return A list that can be printed and plotted. It holds no value of any one row.
#'   * `answer`: the result in sentences.
#'   * `measures`: for the covariates alone, the needles and the average of the plausible models,
#'     the mean deviance `loss`, the `accuracy` with its 95% interval from `low` to `high`, and the
#'     `calibration_slope`, which is below 1 if the predictions are too extreme.
#'   * `accuracy_name`: R-squared, AUC or concordance.
#'   * `gains`: the gain in accuracy over the covariates alone, with its interval.
#'   * `replication`: on new rows, each finding's and module's `estimate`, and whether it is
#'     `replicated`, which means in the same direction with a p-value below 0.05.
#'   * `calibration`: the mean `predicted` and `observed` outcome in bins of the predictions.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars[1:20, ])
#' checked <- validate_fit(fit, mtcars[21:32, ])
#' checked
#' tidy(checked)
#' @export
validate_fit <- function(fit, newx = NULL, newy = NULL, newdata = NULL, nfolds = NULL,
                         foldid = NULL, weights = NULL, strata = NULL, clusters = NULL,
                         status = NULL, offset = NULL, trials = NULL, matched = NULL, entry = NULL,
                         missing = NULL, treatment = NULL) {
  require_selection(fit, "validate_fit()")
  if (is.null(fit[["modules"]])) {
    stop_input("This fit was made before validation existed, which needs a new fit.")
  }
  if (!is.null(newx) && !is.null(newdata)) {
    stop_input("Give either newx or newdata, not both.")
  }
  newx <- if (is.null(newx)) newdata else newx
  rows <- Filter(Negate(is.null), mget(setdiff(row_arguments, "foldid"), environment()))
  options <- python_names(plain_options(list(nfolds = nfolds, foldid = foldid, missing = missing)))
  if (!is.null(newx)) {
    options <- c(options, new_cohort(fit, newx, newy, rows))
  } else if (!is.null(newy) || length(rows)) {
    name <- if (is.null(newy)) names(rows)[1] else "newy"
    stop_input(name, " is about new rows. Give them as newx.")
  }
  call_python("validate", c(list(model = fit$model), options))
}

# The features `x`, the response `y` and the row arguments of new rows.
new_cohort <- function(fit, newx, newy, rows) {
  x <- new_features(fit, newx)
  genotypes <- inherits(newx, "qutsparse_genotypes")
  # A wide matrix is split into columns only if one of them is asked for.
  delayedAssign("source", as_source(if (genotypes) newx$samples else newx, fit$recipe$assay))
  named <- vapply(rows, is_column_name, TRUE)
  rows[named] <- lapply(rows[named], function(name) find_variables(name, source, emptyenv())[[1]])
  rows <- c(rows, rows_as_fitted(fit, source, names(rows)))
  for (name in names(rows)) {
    rows[[name]] <- with_labels(plain_vector(rows[[name]], name), rows[[name]])
  }
  if (is_column_name(newy)) {
    y <- find_variables(newy, source, emptyenv())[[1]]
  } else {
    y <- if (is.null(newy)) response_as_fitted(fit, source) else newy
  }
  if (genotypes && (is.null(newy) || is_column_name(newy))) {
    y <- as_trait(y, c(newy, fit$response_name)[1], newx)
  }
  arguments <- read_response(y, c(rows, list(family = fit$family)))
  arguments$family <- NULL
  c(list(x = x), arguments)
}

is_column_name <- function(value) {
  is.character(value) && length(value) == 1
}

# Only the new rows may give the response: a variable of the same name outside them is the fit's.
response_as_fitted <- function(fit, source) {
  formula <- fit[["formula"]]
  response <- if (is.null(formula)) as.name(fit$response_name) else formula[[2]]
  variables <- unique(free_variables(response))
  where <- if (is.null(formula)) baseenv() else environment(formula)
  is_constant <- function(name) is.atomic(get0(name, where)) && length(get0(name, where)) == 1
  lacking <- Filter(Negate(is_constant), setdiff(variables, names(source$columns)))
  if (length(lacking) || !any(variables %in% names(source$columns))) {
    stop_input(
      "The new rows have no column ", quoted(if (length(lacking)) lacking else variables),
      ". Give their response as newy."
    )
  }
  eval(response, as_doubles(find_variables(variables, source, where), response), where)
}

# Those of the outcome's arguments that the fit read from columns which the new rows have too.
rows_as_fitted <- function(fit, source, given) {
  formulas <- fit[["by_row"]]
  formula <- fit[["formula"]]
  if (!is.null(formula) && fit$family == "binomial") {
    specials <- special_formulas(signed_pieces(formula[[3]]), environment(formula))
    formulas$matched <- if (is.null(specials$strata)) formulas$matched else specials$strata
  }
  unwanted <- c(given, if (fit$family != "cox") "strata")
  formulas <- formulas[setdiff(names(formulas), unwanted)]
  present <- Filter(function(own) any(all.vars(own) %in% names(source$columns)), formulas)
  lapply(present, function(own) evaluate_in(own, source))
}
