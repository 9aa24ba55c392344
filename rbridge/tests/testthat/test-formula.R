test_that("computed terms mean what they do in lm, also on new rows", {
  degree <- 2
  formulas <- c(
    log(mpg) ~ I(wt^2) + poly(hp, degree) + scale(qsec),
    mpg ~ gearbox * wt,
    mpg ~ (wt + hp + qsec)^2 - hp:qsec,
    mpg ~ . - hp + gearbox:qsec
  )
  cars <- cbind(mtcars[c("mpg", "wt", "hp", "qsec")], gearbox = factor(mtcars$gear))
  for (formula in formulas) {
    fit <- sparse_linear(formula, cars, lambda = 0, tol = 1e-12)
    expected <- predict(lm(formula, cars), cars[3:4, ])
    expect_equal(predict(fit, cars[3:4, ]), expected, tolerance = 1e-4)
  }
})

test_that("the columns of one term enter together", {
  fit <- sparse_linear(mpg ~ poly(wt, 2) + factor(carb), data = mtcars)
  expect_setequal(fit$needles, c("poly(wt, 2)1", "poly(wt, 2)2"))
  expect_input_error(predict(fit, mtcars["carb"]), "lack the columns 'wt'")
})

test_that("y ~ . works with 50,000 columns", {
  d <- haystack(n = 60, p = 50000)
  fit <- sparse_linear(y ~ . - g1 + exp(g2), d$frame, draws = 100)
  expect_identical(fit$needles[1], "g3")
  expect_identical(fit$n_features, 50000L)
  expect_equal(predict(fit, d$frame[1:2, ]), fitted(fit)[1:2])
})

test_that("a formula's mistakes are named", {
  expect_input_error(sparse_linear(mpg ~ wtt, mtcars), "no column 'wtt'. Did you mean 'wt'")
  expect_input_error(sparse_linear(mpg ~ . - wtt, mtcars), "removes 'wtt'")
  expect_input_error(sparse_linear(mpg ~ . - 1, mtcars), "intercept")
  expect_input_error(sparse_linear(mpg ~ 0 + wt, mtcars), "intercept")
  expect_input_error(sparse_linear(mpg ~ wt + offset(hp), mtcars), "offset= belongs")
  expect_input_error(sparse_linear(mpg ~ 1, mtcars), "no features")
  expect_input_error(sparse_linear(~wt, mtcars), "response ~ features")
})

test_that("update changes the formula, the data and the arguments", {
  fit <- sparse_linear(mpg ~ ., mtcars)
  expect_identical(names(update(fit, . ~ . - wt)$support), setdiff(names(fit$support), "wt"))
  expect_identical(nobs(update(fit, data = mtcars[1:20, ])), 20L)
  expect_gt(update(fit, alpha = 0.01)$lambda, fit$lambda)
})

test_that("the tidiers line up with the data, dropped rows included", {
  expect_warning(fit <- sparse_linear(Ozone ~ ., airquality, missing = "drop"), "111 of 153")
  expect_identical(tidy(fit)$term, fit$needles)
  expect_equal(tidy(fit)$estimate, unname(coef(fit)[fit$needles]))
  expect_identical(glance(fit)$nobs, sum(complete.cases(airquality)))
  whole <- augment(fit, airquality)
  expect_identical(!is.na(whole$.fitted), complete.cases(airquality))
  expect_equal(na.omit(whole)$Ozone, with(na.omit(whole), .fitted + .resid))
  expect_equal(augment(fit, newdata = airquality[7:9, ])$.fitted, whole$.fitted[7:9])
})
