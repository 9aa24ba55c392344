library(testthat)
library(qutsparse)

test_check("qutsparse")
