#' The parsnip engine
#'
#' Once both packages are loaded, `set_engine("qutsparse")` makes [parsnip::mlp()] fit
#' [qutsparse()], and makes [parsnip::linear_reg()], [parsnip::logistic_reg()] and
#' [parsnip::multinom_reg()] fit [sparse_linear()]. There is nothing to tune. If given, `penalty` is
#' `lambda` and `hidden_units` is `hidden`. Other arguments go in `set_engine()`. A formula
#' means what it does in [qutsparse()], with its interactions and its `offset()`.
#'
#' @param formula,data,weights,fitter,mode,... What parsnip passes to `fit_for_parsnip()`, which is
#'   exported for parsnip alone.
#'
#' @return A fit.
#' @examplesIf has_python() && requireNamespace("parsnip", quietly = TRUE)
#' library(parsnip)
#' model <- set_engine(mlp("regression"), "qutsparse", alpha = 0.01)
#' predict(fit(model, mpg ~ ., mtcars), mtcars[1:3, ])
#' @name qutsparse-parsnip
#' @export
fit_for_parsnip <- function(formula, data, weights = NULL, fitter, mode, ...) {
  arguments <- list(x = formula, data = data, weights = weights, ...)
  if (mode == "classification") {
    # As in glm(), the second level is the one whose odds are modelled.
    classes <- levels(droplevels(eval(formula[[2]], data, environment(formula))))
    two <- length(classes) == 2
    usual <- list(family = if (two) "binomial" else "multinomial", positive = if (two) classes[2])
    arguments <- utils::modifyList(usual, arguments)
  }
  do.call(fitter, arguments)
}

.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("parsnip", "onLoad"), register_engines)
  if (isNamespaceLoaded("parsnip")) {
    register_engines()
  }
}

register_engines <- function(...) {
  if (!"qutsparse" %in% parsnip::get_from_env("mlp")$engine) {
    register_engine("mlp", "regression", "qutsparse")
    register_engine("mlp", "classification", "qutsparse")
    register_engine("linear_reg", "regression", "sparse_linear")
    register_engine("logistic_reg", "classification", "sparse_linear")
    register_engine("multinom_reg", "classification", "sparse_linear")
  }
}

register_engine <- function(model, mode, fitter) {
  engine <- "qutsparse"
  parsnip::set_model_engine(model, mode, engine)
  parsnip::set_dependency(model, engine, engine, mode)
  arguments <- c(penalty = "lambda", hidden_units = if (model == "mlp") "hidden")
  for (name in names(arguments)) {
    dial <- list(pkg = "dials", fun = name)
    parsnip::set_model_arg(model, engine, name, arguments[[name]], dial, has_submodel = FALSE)
  }
  parsnip::set_fit(model, mode, engine, list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = engine, fun = "fit_for_parsnip"),
    defaults = list(fitter = fitter, mode = mode)
  ))
  parsnip::set_encoding(model, mode, engine, list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = TRUE
  ))
  types <- if (mode == "regression") c(numeric = "response") else c(class = "class", prob = "prob")
  for (type in c(names(types), "raw")) {
    arguments <- list(object = quote(object$fit), newx = quote(new_data))
    parsnip::set_pred(model, mode, engine, type, list(
      pre = NULL,
      post = switch(type, prob = every_level, raw = NULL, function(x, object) unname(x)),
      func = c(fun = "predict"), args = c(arguments, if (type != "raw") list(type = types[[type]]))
    ))
  }
}

# A column for each level in order, with 0 for one that the fit never saw.
every_level <- function(chances, object) {
  chances <- as.data.frame(chances, row.names = seq_len(nrow(chances)))
  chances[setdiff(object$lvl, names(chances))] <- 0
  chances[object$lvl]
}
