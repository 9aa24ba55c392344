# Runs cv.glmnet for a comparison, from Python through rpy2 or from the R package.
#
# x holds the columns one after another, and so does y: numbers, classes counted from 0, failures
# and successes, or any entry times and the survival times. The result's coefficients run through
# the intercept and the columns, then the outputs, then lambda.1se and lambda.min.
function(x, y, family, weights, folds, penalty_factor, status = NULL, offset = NULL,
         strata = NULL) {
  version <- utils::packageVersion("glmnet")
  y <- drop(matrix(as.numeric(c(y, status)), nrow = length(weights)))
  x <- matrix(as.numeric(x), nrow = length(weights))
  penalty_factor <- as.numeric(penalty_factor)
  columns <- ncol(x)
  if (columns == 1) { # glmnet refuses a single column, and ignores a constant one
    x <- cbind(x, 0)
    penalty_factor <- c(penalty_factor, 1)
  }
  if (family == "cox") {
    y <- do.call(survival::Surv, unname(as.list(as.data.frame(y))))
    if (!is.null(strata)) {
      y <- glmnet::stratifySurv(y, as.integer(strata) + 1L)
    }
  } else if (endsWith(family, "nomial") && !is.matrix(y)) {
    y <- factor(y)
  }
  run <- function(...) {
    glmnet::cv.glmnet(
      x, y,
      family = family, weights = as.numeric(weights), foldid = as.integer(folds) + 1L,
      penalty.factor = penalty_factor, offset = if (any(offset != 0)) as.numeric(offset), ...
    )
  }

  warned <- character()
  fit <- withCallingHandlers(
    # Before version 5 there is only Breslow's rule for ties.
    if (family == "cox" && version >= "5.0") run(cox.ties = "efron") else run(),
    warning = function(condition) {
      warned <<- c(warned, conditionMessage(condition))
      invokeRestart("muffleWarning")
    }
  )
  coefficients_at <- function(lambda) {
    outputs <- stats::coef(fit, s = lambda)
    lapply(if (is.list(outputs)) outputs else list(outputs), function(output) {
      c(if (family == "cox") 0, as.numeric(output))[seq_len(columns + 1)]
    })
  }
  list(
    version = format(version),
    coefficients = unname(unlist(lapply(c(fit$lambda.1se, fit$lambda.min), coefficients_at))),
    warnings = paste(unique(warned), collapse = "; ")
  )
}
