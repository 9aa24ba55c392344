d <- haystack()

test_that("an interaction is one term in either order", {
  terms_of <- function(formula) names(coef(sparse_linear(formula, d$frame)))[-1]
  expect_equal(terms_of(y ~ g3 * g7 - g7:g3), c("g3", "g7"))
  expect_equal(terms_of(y ~ g3:g7 + g7:g3), "g3:g7")
  expect_equal(terms_of(y ~ g3 + g1:log(abs(g2)):g7 - g7:g1:log(abs(g2))), "g3")
})

test_that("parsnip's formula keeps its interactions and its offset", {
  skip_if_not_installed("parsnip")
  data <- transform(d$frame, y = y + 4 * g1 * g2, o = g5, weights = abs(g9))
  model <- parsnip::set_engine(parsnip::linear_reg(), "qutsparse")
  fit <- parsnip::fit(model, y ~ g1 * g2 + g3 + weights, data)
  direct <- sparse_linear(y ~ g1 * g2 + g3 + weights, data)
  expect_true("g1:g2" %in% fit$fit$needles)
  expect_equal(predict(fit, data)$.pred, unname(fitted(direct)))
  expect_input_error(parsnip::fit(model, y ~ g3 + offset(o), data), "offset")

  data$y <- withr::with_seed(1, rpois(80, exp(data$o + data$g3)))
  model <- parsnip::set_engine(parsnip::linear_reg(), "qutsparse", family = "negative_binomial")
  fit <- parsnip::fit(model, y ~ g3 + g7 + offset(o), data)
  direct <- sparse_linear(y ~ g3 + g7 + offset(o), data, family = "negative_binomial")
  expect_equal(predict(fit, data)$.pred, unname(fitted(direct)))
})

test_that("the values that haven declares to be missing are missing", {
  classes <- c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
  answers <- replace(d$frame$g3, 1:6, c(98, 99))
  for (declared in list(list(na_values = c(98, 99)), list(na_range = c(90, Inf)))) {
    data <- d$frame
    data$g3 <- do.call(structure, c(list(answers, class = classes), declared))
    for (formula in list(y ~ ., y ~ I(2 * g3) + g7, g3 ~ y + g7)) {
      fit <- suppressWarnings(sparse_linear(formula, data, missing = "drop"))
      expect_named(fitted(fit), rownames(data)[-(1:6)])
    }
    expect_equal(nobs(suppressWarnings(sparse_linear(data[-1], d$y, missing = "drop"))), 74)
  }
})

test_that("a date is a time in days", {
  days <- 19000 + (1:80 * 37) %% 400
  data <- transform(d$frame, y = y + days / 50)
  plain <- sparse_linear(y ~ ., cbind(data, drawn = days), unpenalized = "drawn")
  for (drawn in list(.Date(days), .POSIXct(86400 * days, "UTC"), .difftime(24 * days, "hours"))) {
    data$drawn <- drawn
    fit <- sparse_linear(y ~ ., data, unpenalized = "drawn")
    expect_equal(coef(fit), coef(plain))
    expect_equal(predict(fit, data), fitted(plain))
  }
})

test_that("named vectors of every type are lined up by name", {
  high <- stats::setNames(d$y > 0, rownames(d$x))
  words <- ifelse(high, "yes", "no")
  expected <- fitted(sparse_linear(d$x, unname(high), family = "binomial"))
  for (y in list(high, 1L * high, words, factor(words), addNA(factor(words)), ordered(words))) {
    names(y) <- names(high)
    expect_equal(fitted(sparse_linear(d$x, rev(y), family = "binomial")), expected)
  }
})

test_that("a column of subjects gives the clusters, even if the formula leaves it out", {
  data <- transform(d$frame, donor = rep(1:20, 4))
  declared <- sparse_linear(y ~ g3 + g7 + g9, data, clusters = donor)
  expect_warning(fit <- sparse_linear(y ~ g3 + g7 + g9, data), "clusters=FALSE", fixed = TRUE)
  expect_equal(fit$lambda, declared$lambda)
  independent <- expect_no_warning(sparse_linear(y ~ g3 + g7 + g9, data, clusters = FALSE))
  expect_equal(independent$lambda, sparse_linear(y ~ g3 + g7 + g9, d$frame)$lambda)
  expect_warning(fit <- sparse_linear(data[-1], d$y, clusters = FALSE), "no features: 'donor'")
  expect_equal(fit$lambda, sparse_linear(d$x, d$y)$lambda)
  expect_no_warning(sparse_linear(y ~ . - donor, data, clusters = FALSE, subset = g1 > -1))
  expect_no_warning(fit_many(d$x, data[1], "linear", clusters = FALSE))
})
