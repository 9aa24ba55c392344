# g1 matters, and so does a factor that the last thirty genes share.
x <- haystack(n = 120, p = 60)$x
shared <- withr::with_seed(2, rnorm(120))
x[, 31:60] <- x[, 31:60] + shared
y <- unname(x[, 1] + shared + withr::with_seed(3, rnorm(120)))
x[, 1] <- 10 * x[, 1]
fit <- qutsparse(x, y, draws = 300)
plain <- qutsparse(x, y, draws = 300, background = FALSE)

test_that("a fit has modules by default, and each needle says what it stands for", {
  members <- fit$modules$members[[1]]
  expect_gt(mean(members %in% colnames(x)[31:60]), 0.9)
  expect_identical(fit$modules$size[1], length(members))
  expect_setequal(fit$features$feature[fit$features$module %in% 1], members)
  expect_identical(fit$table$stands_for[fit$table$needle == "g1"], "finding 1")
  expect_identical(tidy(fit$modules)$term, unlist(fit$modules$members))
  expect_named(tidy(fit$findings), c("finding", "term", "probability", "purity"))
  expect_identical(remove_data(fit)$modules, fit$modules)
})

test_that("without modules the columns keep their types", {
  expect_identical(nrow(plain$modules), 0L)
  expect_identical(lapply(plain$modules, class), lapply(fit$modules, class))
  expect_identical(lapply(tidy(plain$modules), class), lapply(tidy(fit$modules), class))
  expect_identical(qutsparse(x[, 2:20], y)$table$stands_for, character())
})

test_that("printing and the summary lead with the answer", {
  expect_match(capture.output(print(fit))[2], "^There is signal")
  expect_match(capture.output(summary(fit))[3], "^There is signal")
  expect_output(print(fit), "Module 1: ")
})

test_that("each feature alone has the estimate of lm()", {
  alone <- coef(summary(lm(y ~ x[, 1])))[2, ]
  expect_equal(fit$features$estimate[1], alone[["Estimate"]], tolerance = 1e-5)
  expect_equal(fit$features$std_error[1], alone[["Std. Error"]], tolerance = 0.1)
})

test_that("effects can be for one standard deviation", {
  unit <- effects(fit)
  spreads <- unname(apply(x[, unit$term], 2, sd))
  expect_equal(effects(fit, per = "sd")$estimate, unit$estimate * spreads, tolerance = 0.01)
  expect_input_error(effects(fit, per = "iqr"), "per must be 'unit' or 'sd'")
})

test_that("a straight needle's curve has the slope of its effect", {
  along <- effect_curve(remove_data(fit), "g1")
  expect_named(along, c("value", "estimate", "low", "high"))
  slope <- effects(fit)$estimate[effects(fit)$term == "g1"]
  expect_equal(coef(lm(estimate ~ value, along))[["value"]], slope)
  expect_input_error(effect_curve(fit, "g2"), "'g2' is not a needle")
  expect_input_error(effect_curve(fit, 1), "the name of one needle")
})

test_that("the modules and the volcano are drawn", {
  withr::local_pdf(NULL)
  for (kind in c("modules", "volcano")) {
    expect_identical(plot(fit, kind), fit)
  }
  skip_if_not_installed("ggplot2")
  layer <- function(type) ggplot2::layer_data(ggplot2::autoplot(fit, type))
  expect_equal(sort(layer("volcano")$x), sort(fit$features$estimate))
  expect_equal(max(layer("modules")$x), max(fit$features$statistic[!is.na(fit$features$module)]))
  expect_no_warning(print(ggplot2::autoplot(plain, "modules")))
})
