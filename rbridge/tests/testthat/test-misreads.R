named_data <- function() {
  set.seed(1)
  x <- matrix(rnorm(80 * 10), 80, dimnames = list(paste0("s", 1:80), paste0("g", 1:10)))
  batch <- stats::setNames(rep(1:4, each = 20), rownames(x))
  list(x = x, y = 3 * x[, 1] + batch + rnorm(80), batch = batch, order = sample(80))
}

test_that("every named argument is lined up with the rows", {
  d <- named_data()
  given <- list(
    y = d$y, strata = d$batch, weights = d$batch + 1, foldid = (d$batch * 0 + 0:79 %/% 2) %% 3,
    clusters = d$batch * 0 + 0:79 %/% 2,
    unpenalized = stats::setNames(colnames(d$x) == "g2", colnames(d$x))
  )
  fit <- function(given, x = d$x) coef(do.call(sparse_linear, c(list(x, lambda = "cv"), given)))
  expected <- fit(given)
  for (name in names(given)) {
    moved <- given
    moved[[name]] <- sample(given[[name]])
    expect_equal(fit(moved), expected, label = name)
  }
  given$strata <- given$strata[d$order]
  expect_equal(fit(given, `rownames<-`(d$x, NULL)), expected)
  expect_equal(
    coef(sparse_linear(y ~ ., data.frame(y = d$y, d$x), strata = d$batch[d$order])),
    coef(sparse_linear(d$x, d$y, strata = d$batch))
  )
})

test_that("names that differ are refused if they show another order", {
  d <- named_data()
  y <- stats::setNames(d$y, paste0("s-", 1:80))
  expect_input_error(sparse_linear(d$x, rev(y)), "y has 's-80' and x has 's1'")
  expect_equal(coef(sparse_linear(d$x, y)), coef(sparse_linear(d$x, d$y)))
  expect_warning(sparse_linear(d$x, stats::setNames(y, paste0("p", 1:80))), "by position")
})

test_that("a factor whose order says otherwise names the positive class", {
  d <- named_data()
  sick <- factor(ifelse(d$y > 2.5, "case", "control"), c("control", "case"))
  expect_warning(default <- sparse_linear(d$x, sick, "binomial"), "positive='case'")
  chosen <- sparse_linear(d$x, sick, "binomial", positive = "case")
  expect_equal(coef(chosen), -coef(default), tolerance = 1e-5)
  expect_equal(tidy(chosen, exponentiate = TRUE)$estimate, exp(tidy(chosen)$estimate))
})

test_that("another package's terms are refused, and R's own are not", {
  d <- named_data()
  data <- data.frame(y = d$y, d$x, id = 1:2, p = d$x[, 2] > 0, q = d$x[, 3] > 0)
  data$big <- 50000L + 1:80
  expect_input_error(sparse_linear(y ~ g1 + (1 | id), data), "clusters=")
  expect_input_error(sparse_linear(y ~ g1 + (g2 || id), data), "clusters=")
  expect_input_error(sparse_linear(y ~ g1 + survival::frailty(id), data), "clusters=")
  expect_input_error(sparse_linear(y ~ g2 * s(g1), data), "curves")
  s <- function(x) 2 * x
  expect_equal(
    names(coef(sparse_linear(y ~ s(g1) + (p | q) + I(big * big), data)))[-1],
    c("s(g1)", "p | q", "I(big * big)")
  )
  expect_equal(sparse_linear(y ~ s(g1), data)$needles, "s(g1)")
})

test_that("integer64 is read as its values without its package", {
  d <- named_data()
  values <- c(-3L, 1:79)
  bits <- readBin(writeBin(c(rbind(values, -(values < 0))), raw()), "double", 80)
  data <- data.frame(y = values + d$x[, 2], d$x)
  expected <- coef(sparse_linear(y ~ ., cbind(data, big = values)))
  data$big <- structure(bits, class = "integer64")
  expect_equal(coef(sparse_linear(y ~ ., data)), expected)
})

test_that("glmnet's habits get a warning", {
  d <- named_data()
  expect_warning(sparse_linear(d$x, d$y, alpha = 0.5), "not glmnet's mix")
  expect_warning(sparse_linear(d$x, d$y > 2.5, "binomial", lambda = 0.05), "multiply it by")
})

test_that("a path gives its coefficients at any penalty", {
  d <- named_data()
  path <- solution_path(sparse_linear(d$x, d$y), lambda = c(5, 3, 1), nfolds = 3, tol = 1e-9)
  expect_equal(coef(path, s = 3)[, 1], coef(sparse_linear(d$x, d$y, lambda = 3)), tolerance = 1e-4)
  expect_equal(coef(path, s = 2)[, 1], rowMeans(coef(path)[, 2:3]))
  expect_equal(coef(path, s = "lambda.min"), coef(path, s = path$lambda.min))
  expect_warning(coef(path, s = 0.01), "from 5 to 1, on a scale that is not glmnet's")
})

test_that("no method drops an argument in silence", {
  d <- named_data()
  fit <- sparse_linear(d$x, d$y, strata = d$batch)
  for (method in list(print, summary, coef, fitted, residuals, nobs, tidy, glance, augment)) {
    said <- tryCatch(capture.output(method(fit, typo = 1)), condition = conditionMessage)
    expect_match(said, "Unused argument: 'typo'")
  }
  expect_lt(max(abs(tapply(residuals(fit, within = TRUE), d$batch, mean))), 1e-4)
})

test_that("a factor made from whole numbers keeps their digits in its levels", {
  d <- haystack()$frame
  d$site <- c(1L, 100000L)
  d$y <- d$y + 9 * (d$site > 1)
  fit <- sparse_linear(y ~ g3 + g7 + factor(site), d)
  expect_identical(fit$recipe$levels[["factor(site)"]], c("1", "100000"))
  expect_equal(predict(fit, d[1:2, ]), fitted(fit)[1:2])
})

test_that("in Boston, each direction is that of the needle's curve", {
  skip_if_not_installed("MASS")
  data <- MASS::Boston
  for (formula in c(medv ~ ., medv ~ crim + rm)) {
    fit <- qutsparse(formula, data)
    for (name in fit$needles[fit$table$direction != "mixed"]) {
      at <- function(end) mean(predict(fit, replace(data, name, end(data[[name]]))))
      expect_equal(fit$table$direction[fit$needles == name], if (at(max) > at(min)) "+" else "-")
    }
  }
  expect_equal(fit$table$direction[fit$needles == "crim"], "-")
})
