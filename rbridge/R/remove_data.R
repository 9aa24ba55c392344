#' A fit without its rows, for saving or sending
#'
#' A fit holds the rows that it was fitted to, and [saveRDS()] writes them. This takes out every
#' sample's name, response, features and residual, and the call, which may hold any of them.
#'
#' @param fit A fit from [qutsparse()], [sparse_linear()], [sparse_additive()] or
#'   [support_vector_machine()].
#'
#' @return A fit that still predicts for new rows, and gives its summary, coefficients, findings,
#'   modules, effects and curves. [validate_fit()] can test it on new rows. [fitted()],
#'   [residuals()], [update()], [compare_baselines()] and [stability()] need the rows.
#'   A support vector machine must keep its support vectors, and warns of that.
#' @examplesIf has_python()
#' fit <- remove_data(sparse_linear(mpg ~ ., mtcars))
#' saveRDS(fit, tempfile(fileext = ".rds"))
#' predict(fit, mtcars[1:3, ])
#' @export
remove_data <- function(fit) {
  if (!inherits(fit, "qutsparse")) {
    stop_input("remove_data() needs a fit, not ", kind_of(fit), ".")
  }
  bare <- call_python("remove_data", list(model = fit$model))
  for (name in c("formula", "made_locally", "recipe", "by_row", "levels")) {
    bare[[name]] <- fit[[name]]
  }
  bare
}

require_rows <- function(fit, purpose) {
  if (isTRUE(fit[["data_removed"]])) {
    stop_input(
      purpose, " needs the data, but this fit was saved without them. ",
      "Use the fit that still has its rows."
    )
  }
}
