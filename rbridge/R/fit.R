# Fit one of Python's models. The object comes from qutsparse/r/objects.py; R adds only what Python
# cannot know: the call, a formula's recipe and the order of a factor's levels.
fit_model <- function(model, frame, call, caller) {
  read <- read_arguments(frame, call, caller)
  if (is.null(read$arguments$y)) {
    stop_input("y is missing. Give the response, or a formula such as y ~ . with its data.")
  }
  fit <- call_python("fit", c(list(model = model), read$arguments))
  fit$call <- call
  if (!is.list(read$arguments$x) || is.object(read$arguments$x)) {
    fit$na.action <- left_out(fit, row_labels(read$arguments$x)[read$rows], read$rule)
  }
  if (is.data.frame(read$arguments$x) || is.matrix(read$arguments$x)) {
    fit$checksums <- checksums(read)
  }
  fit$recipe <- read$recipe
  fit$by_row <- read$by_row
  if (inherits(frame$x, "formula")) {
    fit$formula <- frame$x
    fit <- without_surroundings(fit, read$columns, NROW(read$y))
  }
  fit$levels <- levels(read$y)
  fit$y <- as_classes(fit$y, fit)
  fit$fitted.values <- as_classes(fit$fitted.values, fit)
  fit
}

# Predicted labels as a factor, if the response was one.
as_classes <- function(values, fit) {
  if (is.null(fit$levels) || !is.character(values)) {
    return(values)
  }
  levels <- c(fit$levels, if (identical(fit$loss, "double_hinge")) "reject")
  factor(values, levels, ordered = identical(fit$family, "ordinal"))
}
