d <- haystack()
samples <- data.frame(growth = d$y, age = d$x[, 1]^2, batch = gl(2, 40), row.names = rownames(d$x))

expect_same_as_matrix <- function(object, ...) {
  x <- cbind(d$x, age = samples$age)
  plain <- sparse_linear(x, d$y, unpenalized = "age", strata = samples$batch)
  for (fit in list(
    sparse_linear(object, "growth", unpenalized = "age", strata = "batch", ...),
    sparse_linear(growth ~ ., object, unpenalized = "age", strata = "batch", ...),
    sparse_linear(object, d$y, unpenalized = "age", strata = samples$batch, ...)
  )) {
    testthat::expect_equal(coef(fit), coef(plain))
    testthat::expect_equal(predict(fit, object[30:1, 1:5]), fitted(plain)[1:5])
  }
  testthat::expect_equal(qut(object, ...)$lambda, qut(d$x)$lambda)
}

test_that("an ExpressionSet is read with genes in rows", {
  skip_if_not_installed("Biobase")
  object <- Biobase::ExpressionSet(t(d$x), Biobase::AnnotatedDataFrame(samples))
  expect_same_as_matrix(object)
  expect_input_error(sparse_linear(object, "grwth"), "Did you mean 'growth'")
})

test_that("a SummarizedExperiment is read from the chosen assay", {
  skip_if_not_installed("SummarizedExperiment")
  assays <- list(counts = exp(t(d$x)), logged = t(d$x))
  object <- SummarizedExperiment::SummarizedExperiment(assays, colData = samples)
  expect_same_as_matrix(object, assay = "logged")
  expect_input_error(sparse_linear(object, "growth", assay = "raw"), "'counts', 'logged'")
})

test_that("a default assay is found in new data by its name", {
  skip_if_not_installed("SummarizedExperiment")
  make <- function(...) SummarizedExperiment::SummarizedExperiment(list(...), colData = samples)
  logged <- t(d$x)
  for (assay in list(NULL, 1)) {
    fit <- sparse_linear(make(logcounts = logged, counts = exp(logged)), "growth", assay = assay)
    expect_equal(predict(fit, make(counts = exp(logged), logcounts = logged)), fitted(fit))
  }
  expect_input_error(predict(fit, make(counts = exp(logged))), "no assay 'logcounts'")
})

test_that("the donors in a table of samples are noticed", {
  skip_if_not_installed("Biobase")
  samples$donor <- rep(1:20, 4)
  object <- Biobase::ExpressionSet(t(d$x), Biobase::AnnotatedDataFrame(samples))
  expect_warning(sparse_linear(object, "growth"), "20 subjects, by 'donor'")
})

counts <- pmax(round(d$x), 0)

test_that("a sparse matrix stays sparse as a formula's data", {
  skip_if_not_installed("Matrix")
  x <- Matrix::Matrix(cbind(counts, growth = d$y), sparse = TRUE)
  age <- samples$age
  formula <- stats::reformulate(c(".", "age", sprintf("sqrt(%s)", colnames(counts)[9])), "growth")
  read <- read_formula(formula, as_source(x), NULL, NULL)
  expect_s3_class(read$x, "sparse")
  expect_named(attr(read$x, "joined"), c("age", sprintf("sqrt(%s)", colnames(counts)[9])))
  fit <- sparse_linear(formula, x, unpenalized = "age")
  plain <- sparse_linear(formula, as.matrix(x), unpenalized = "age")
  expect_equal(coef(fit), coef(plain), tolerance = 1e-5)
  expect_equal(predict(fit, cbind(x, age)[1:5, ]), fitted(plain)[1:5], tolerance = 1e-5)
})

test_that("a SingleCellExperiment stays sparse", {
  skip_if_not_installed("SingleCellExperiment")
  assays <- list(counts = Matrix::Matrix(t(counts), sparse = TRUE))
  object <- SingleCellExperiment::SingleCellExperiment(assays, colData = samples)
  expect_s4_class(as_source(object)$sparse, "dgCMatrix")
  fit <- qutsparse(object, "growth", unpenalized = "age", strata = "batch")
  x <- cbind(counts, age = samples$age)
  plain <- qutsparse(x, d$y, unpenalized = "age", strata = samples$batch)
  expect_equal(coef(fit), coef(plain), tolerance = 1e-4)
  expect_equal(predict(fit, object[, 1:5]), fitted(plain)[1:5], tolerance = 1e-4)
})
