test_that("a fit holds its findings and a row for every feature", {
  d <- haystack()
  x <- cbind(d$x, twin = d$x[, "g7"])
  fit <- qutsparse(x, d$y)
  expect_identical(fit$findings$members, list("g3", c("g7", "twin")))
  expect_identical(fit$features$feature, colnames(x))
  expect_equal(fit$features$probability[c(3, 7, 31)], c(1, 0.5, 0.5))
  expect_output(print(summary(fit)), "Finding 2: at least one of g7, twin matters")
  expect_identical(discoveries(fit, fdr = 0.01)$members, fit$findings$members)
  expect_input_error(discoveries(fit, fdr = 2), "between 0 and 1")
})

test_that("with no finding the columns keep their types", {
  d <- haystack()
  found <- qutsparse(d$x, d$y)$findings
  none <- qutsparse(d$x[, -c(3, 7)], d$y)$findings
  expect_identical(nrow(none), 0L)
  expect_identical(lapply(none, class), lapply(found, class))
})

test_that("a kinship is matched by its names, or else by position", {
  d <- haystack()
  markers <- haystack(p = 20, seed = 2)$x
  kinship <- tcrossprod(markers)
  y <- d$y + rowSums(markers) / 2
  fit <- sparse_linear(d$x, y, background = kinship)
  expect_gt(fit$background_share, 0.1)
  for (other in list(kinship[80:1, 80:1], unname(kinship))) {
    expect_identical(sparse_linear(d$x, y, background = other)$features, fit$features)
  }
  expect_input_error(sparse_linear(d$x, y, background = -kinship), "positive semi-definite")
})

test_that("predict can average over the plausible models", {
  d <- haystack()
  y <- d$y + rowSums(d$x) / 3
  fit <- qutsparse(y ~ ., data.frame(y, d$x)[1:60, ], background = TRUE)
  error <- function(...) mean((predict(fit, d$frame[61:80, ], ...) - y[61:80])^2)
  expect_lt(error(average = TRUE), error())
  expect_input_error(predict(fit, average = "yes"), "average must be")
})
