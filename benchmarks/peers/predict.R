# cv.glmnet's lasso and ridge at lambda.min, and ranger, fitted to each training set in a folder.
# Writes every row's scores, through rows, outputs, methods and training sets in turn.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
family <- arguments[2]
read <- function(name) readBin(name, "double", file.size(name) / 8)
y <- read("y")
x <- matrix(read("x"), nrow = length(y))
colnames(x) <- paste0("x", seq_len(ncol(x)))
held <- matrix(read("held") == 1, nrow = length(y))
y <- switch(family,
  gaussian = y,
  cox = survival::Surv(rank(y, ties.method = "min"), read("status")),
  factor(y)
)

penalised <- function(rows, alpha) {
  run <- function(...) glmnet::cv.glmnet(x[rows, ], y[rows], family = family, alpha = alpha, ...)
  # At the far end of a long Cox path, glmnet 5.0's held-out deviance turns negative and so wins.
  # The shorter path, which is its default for wide data, spares the peer that.
  shorter <- family == "cox" && alpha == 1
  fit <- suppressWarnings(if (shorter) run(lambda.min.ratio = 0.01) else run())
  predict(fit, x, s = "lambda.min")
}
forest <- function(rows) {
  fit <- ranger::ranger(x = x[rows, ], y = y[rows], probability = is.factor(y), num.threads = 1)
  found <- predict(fit, x, num.threads = 1)
  if (family == "cox") {
    return(log(rowSums(found$chf)))
  }
  logs <- if (is.factor(y)) log(pmax(found$predictions, 1e-3))
  switch(family, gaussian = found$predictions, binomial = logs[, 2] - logs[, 1], logs)
}
set.seed(0)
scores <- apply(!held, 2, function(rows) c(penalised(rows, 1), penalised(rows, 0), forest(rows)))
writeBin(as.vector(scores), "scores")
