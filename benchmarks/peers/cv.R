# Time cv.glmnet on the problem in a folder. Usage: Rscript cv.R FOLDER FAMILY RUNS
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
family <- arguments[2]
read <- function(name) readBin(name, "double", file.size(name) / 8)
y <- read("y")
x <- matrix(read("x"), nrow = length(y))
y <- switch(family,
  gaussian = y,
  cox = survival::Surv(rank(y, ties.method = "min"), read("status")),
  factor(y)
)
job <- function() suppressWarnings(glmnet::cv.glmnet(x, y, family = family))
set.seed(0)
invisible(job())
seconds <- replicate(as.integer(arguments[3]), system.time(job())[["elapsed"]])
writeBin(seconds, "seconds")
