d <- haystack()

test_that("NA of every type is found where it is, or dropped", {
  columns <- list(d$x[, 1] > 0, rep(1:4, 20), d$x[, 1], rep(c("a", "b"), 40), gl(2, 40))
  for (column in columns) {
    column[5] <- NA
    frame <- data.frame(d$x, odd = column, row.names = NULL)
    expect_input_error(sparse_linear(frame, d$y), "'odd' has a missing value (NaN) in row 5.")
    expect_named(fitted(sparse_linear(frame, d$y, missing = "drop")), as.character((1:80)[-5]))
    expect_input_error(sparse_linear(d$x, d$y, strata = column), "in row 's5'")
    expect_input_error(sparse_linear(d$x, column, family = "multinomial"), "in row 's5'")
  }
  for (x in list(unname(d$x > 0), matrix(as.integer(d$x * 100), 80))) {
    x[5, 2] <- NA
    expect_input_error(sparse_linear(x, d$y), "'x2' has a missing value (NaN) in row 5.")
  }
  expect_input_error(qutsparse(d$x, d$y, refit = NA), "refit cannot hold NA")
  expect_input_error(qutsparse(d$x, d$y, seed = NA_integer_), "seed cannot hold NA")
})

test_that("20 and 20L are the same count, and 20.5 is refused", {
  expect_identical(qut(d$x, draws = 200), qut(d$x, draws = 200L))
  expect_input_error(qutsparse(d$x, d$y, hidden = 20.5), "hidden must be a whole number, not 20.5")
})

test_that("the default seed repeats and NULL follows R's generator", {
  withr::local_seed(1)
  before <- .Random.seed
  expect_identical(qut(d$x), qut(d$x, seed = 0))
  expect_identical(.Random.seed, before)
  drawn <- qut(d$x, seed = NULL)
  expect_false(identical(qut(d$x, seed = NULL), drawn))
  expect_identical(withr::with_seed(1, qut(d$x, seed = NULL)), drawn)
})

test_that("errors and warnings are plain R conditions", {
  error <- tryCatch(sparse_linear(d$x, d$y[-1]), error = identity)
  expect_s3_class(error, "qutsparse_input_error")
  expect_identical(conditionMessage(error), "y has 79 values but x has 80 rows.")
  expect_input_error(sparse_linear(d$x, d$y, alpha = 1), "To set the penalty, use lambda.")
  expect_input_error(sparse_linear(d$x, d$y, unpenalized = "exog"), "the column 'exog'")
  expect_warning(sparse_linear(cbind(d$x, d$y), d$y), "'x31'", class = "qutsparse_data_warning")
  expect_input_error(sparse_linear(d$x, d$y, seed = 1:2), "not c(1, 2).")
  expect_input_error(sparse_linear(d$x, d$y, family = c("a", "b")), "not c('a', 'b').")
  expect_input_error(sparse_linear(d$x), "y is missing")
  expect_input_error(sparse_linear(sum, d$y), "must be a matrix or a data frame")
  expect_input_error(sparse_linear(d$x, gl(2, 40)), "y is a factor")
  expect_input_error(sparse_linear(d$x, d$y, family = Gamma), "not available")
  expect_input_error(sparse_linear(d$x[, c(1, 1, 2)], d$y), "duplicated column names")
  expect_input_error(sparse_linear(data.frame(d$x, root = 1i), d$y), "Column 'root'")
})

test_that("every kind of table gives the same fit", {
  skip_if_not_installed("Matrix")
  x <- d$x * (abs(d$x) > 0.5)
  expected <- coef(sparse_linear(x, d$y))
  nested <- data.frame(row.names = rownames(x))
  nested$x <- I(x)
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  for (form in list(as.data.frame(x), nested, sparse, Matrix::Matrix(x, sparse = FALSE))) {
    fit <- sparse_linear(form, cbind(d$y))
    expect_equal(coef(fit), expected)
    expect_equal(predict(fit, form), fitted(fit))
  }
  expect_equal(coef(sparse_linear(y ~ x, cbind(nested, y = d$y))), expected)
  expect_equal(coef(sparse_linear(d$y ~ x)), expected)
  expect_equal(coef(sparse_linear(data.frame(x, growth = d$y), "growth")), expected)
})

test_that("names stay as they are in any encoding", {
  skip_if_not(l10n_info()$`UTF-8`)
  names <- c("HLA-A \u03b1", "g\u00e8ne 7")
  colnames(d$x)[c(3, 7)] <- c(names[1], iconv(names[2], "UTF-8", "latin1"))
  expect_identical(sparse_linear(d$x, d$y)$needles, names)
  frame <- data.frame(y = d$y, d$x, check.names = FALSE)
  expect_identical(sparse_linear(y ~ ., frame)$needles, names)
})

test_that("a factor is one needle under its own name", {
  frame <- cbind(d$frame, site = gl(4, 20, labels = c("d", "c", "b", "a")))
  frame$y <- frame$y + 8 * (frame$site == "b")
  fit <- sparse_linear(y ~ ., frame)
  expect_setequal(fit$needles, c("g3", "g7", "site"))
  expect_equal(predict(fit, droplevels(frame[50, ])), fitted(fit)[50])
})

test_that("predict matches columns by name and says which are lacking", {
  for (fit in list(sparse_linear(d$x, d$y), sparse_linear(y ~ ., d$frame))) {
    expect_equal(predict(fit, d$x[, 30:1]), fitted(fit))
    new <- data.frame(d$x[, c(7, 3)], day = Sys.Date())
    expect_equal(predict(fit, newdata = new), fitted(fit))
    expect_equal(unname(predict(fit, unname(d$x))), unname(fitted(fit)))
    expect_equal(unname(predict(fit, d$x[2, ])), fitted(fit)[[2]])
    expect_length(predict(fit, d$frame[0, ]), 0)
    expect_input_error(predict(fit, d$x[, -7]), "lack the columns 'g7'")
  }
  expect_input_error(predict(fit, d$x, s = 0.1), "Unused argument: 's'")
  expect_input_error(predict(fit, type = "odds"), "type must be one of")
})
