# Print the seconds of cv.glmnet on the sparse matrix in a folder.
# Usage: Rscript glmnet_sparse.R FOLDER
suppressMessages(library(glmnet))
read <- function(name, kind) {
  path <- file.path(commandArgs(TRUE)[1], name)
  readBin(path, kind, file.size(path) / if (kind == "double") 8 else 4)
}
y <- read("y", "double")
x <- sparseMatrix(
  i = read("indices", "integer"), p = read("indptr", "integer"), x = read("data", "double"),
  index1 = FALSE
)
cat(system.time(cv.glmnet(x, y))[["elapsed"]])
