#' Fit again with some arguments changed
#'
#' @param object A fit.
#' @param formula. For a fit made from a formula, a new one. In it `.` stands for the same side of
#'   the old one.
#' @param ... Arguments to change or add.
#' @param evaluate `FALSE` returns the call.
#'
#' @return The new fit.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' update(fit, . ~ . - wt, alpha = 0.01)
#' @importFrom stats update
#' @export
update.qutsparse <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  require_rows(object, "update()")
  call <- object$call
  if (is.null(call)) {
    stop_input("This fit was made in Python, so it has no call to repeat.")
  }
  if (!missing(formula.)) {
    call$x <- changed_formula(eval(call$x, parent.frame()), stats::as.formula(formula.))
  }
  changes <- as.list(match.call(expand.dots = FALSE)$...)
  if (length(changes) != sum(nzchar(names(changes)))) {
    stop_input("Name each argument to change.")
  }
  # The data of a formula may have been given by position, as y.
  if ("data" %in% names(changes)) {
    call$y <- NULL
  }
  call[names(changes)] <- changes
  if (identical(call$data, data_not_kept) || identical(call$y, data_not_kept)) {
    stop_input("The call of this fit held its data, which are not kept. Give them as data.")
  }
  if (evaluate) eval(call, parent.frame()) else call
}

# update.formula() would have to expand the dot of `y ~ .`, and cannot without the data.
changed_formula <- function(old, new) {
  if (!inherits(old, "formula")) {
    stop_input("This fit was not made from a formula. Name the arguments to change.")
  }
  fill <- function(side, value) do.call(substitute, list(side, list(. = value)))
  if (length(new) == 3) {
    old[[2]] <- fill(new[[2]], old[[2]])
  }
  old[[3]] <- fill(new[[length(new)]], old[[3]])
  old
}
