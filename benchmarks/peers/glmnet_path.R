# Time glmnet's lasso path on the problem in a folder.
# Usage: Rscript glmnet_path.R FOLDER RUNS
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
read <- function(name) readBin(name, "double", file.size(name) / 8)
y <- read("y")
x <- matrix(read("x"), nrow = length(y))
lams <- read("lams")
job <- function() glmnet::glmnet(x, y, lambda = lams, standardize = FALSE)
fit <- job()
seconds <- replicate(as.integer(arguments[2]), {
  start <- as.numeric(Sys.time())
  job()
  as.numeric(Sys.time()) - start
})
writeBin(seconds, "seconds")
writeBin(as.numeric(fit$beta), "coef")
