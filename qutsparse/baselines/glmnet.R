# Runs cv.glmnet for a comparison, from Python through rpy2 or from the R package.
#
# x holds the columns one after another, and y holds numbers, classes counted from 0 or survival
# times. The result's coefficients run through the intercept and the columns, then the outputs,
# then lambda.1se and lambda.min.
function(x, y, status, family, weights, folds, penalty_factor) {
  version <- utils::packageVersion("glmnet")
  y <- as.numeric(y)
  x <- matrix(as.numeric(x), nrow = length(y))
  penalty_factor <- as.numeric(penalty_factor)
  columns <- ncol(x)
  if (columns == 1) { # glmnet refuses a single column, and ignores a constant one
    x <- cbind(x, 0)
    penalty_factor <- c(penalty_factor, 1)
  }
  if (family == "cox") {
    # Only the order of the times matters, and glmnet refuses a time of zero.
    y <- survival::Surv(rank(y, ties.method = "min"), as.numeric(status))
  } else if (family != "gaussian") {
    y <- factor(y)
  }
  run <- function(...) {
    glmnet::cv.glmnet(
      x, y,
      family = family, weights = as.numeric(weights), foldid = as.integer(folds) + 1L,
      penalty.factor = penalty_factor, ...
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
