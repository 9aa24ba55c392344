#' Plot a fit
#'
#' Draws the same figures as the Python package, on the current graphics device.
#'
#' @param x A fit, or the result of [qut()], [stability()], [compare_baselines()],
#'   [validate_fit()] or [solution_path()].
#' @param kind Which figure, such as `"findings"`, `"modules"`, `"volcano"` or `"effects"`. An
#'   unknown kind is an error that lists those this fit has.
#' @param ... Not used.
#'
#' @return `x`, invisibly.
#' @examplesIf has_python()
#' fit <- sparse_linear(mpg ~ ., mtcars)
#' plot(fit)
#' plot(fit, "residuals")
#' @export
plot.qutsparse <- function(x, kind = NULL, ...) {
  refuse_extra_arguments(...)
  if (identical(kind, "comparison")) {
    plot(compare_baselines(x))
  } else {
    draw(c(list(model = x$model), plain_options(list(kind = kind))))
  }
  invisible(x)
}

#' @rdname plot.qutsparse
#' @export
plot.qutsparse_report <- function(x, ...) {
  refuse_extra_arguments(...)
  draw(list(model = x$model, report = sub("qutsparse_", "", class(x)[1], fixed = TRUE)))
  invisible(x)
}

draw <- function(arguments) {
  # A PDF device reports 72 pixels an inch, which would print coarsely.
  dpi <- max(200, round(grDevices::dev.size("px")[1] / grDevices::dev.size("in")[1]))
  picture <- call_python("plot", c(arguments, dpi = dpi))
  before <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(before))
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(picture)), c(0, nrow(picture)), asp = 1, xaxs = "i", yaxs = "i")
  graphics::rasterImage(picture, 0, 0, ncol(picture), nrow(picture))
}
