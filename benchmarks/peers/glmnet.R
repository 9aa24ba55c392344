# Time glmnet's path, or cv.glmnet, on the problem in a folder.
# Usage: Rscript glmnet.R FOLDER path|classes|cv RUNS
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
read <- function(name) readBin(name, "double", file.size(name) / 8)
y <- read("y")
x <- matrix(read("x"), nrow = length(y))
lams <- read("lams")
job <- switch(arguments[2],
  path = function() glmnet::glmnet(x, y, lambda = lams, standardize = FALSE),
  classes = function() glmnet::glmnet(x, factor(y), family = "multinomial"),
  cv = function() glmnet::cv.glmnet(x, y)$glmnet.fit
)
set.seed(0)
fit <- job()
seconds <- replicate(as.integer(arguments[3]), {
  start <- as.numeric(Sys.time())
  job()
  as.numeric(Sys.time()) - start
})
writeBin(seconds, "seconds")
writeBin(as.numeric(if (is.list(fit$beta)) fit$beta[[1]] else fit$beta), "coef")
