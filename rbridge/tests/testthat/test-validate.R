first <- haystack(p = 10)
second <- haystack(p = 10, seed = 2)
fit <- sparse_linear(y ~ ., first$frame, draws = 300)

with_outcomes <- function(d, seed) {
  withr::local_seed(seed)
  data.frame(
    d$x,
    time = rexp(80, exp(d$y / 2)), died = rbinom(80, 1, 0.8), site = c("a", "b"),
    count = rpois(80, exp(d$y / 4)), years = runif(80, 1, 2),
    wins = rbinom(80, 5, plogis(d$y)), pair = rep(1:40, each = 2), case = c(0, 1),
    class = factor(ifelse(d$y + rlogis(80) > 0, "ill", "well"))
  )
}
old <- with_outcomes(first, 3)
new <- with_outcomes(second, 4)

test_that("a fit without its rows is tested on new ones", {
  checked <- validate_fit(remove_data(fit), second$frame)
  expect_identical(checked$measures$rule, c("covariates", "needles", "average"))
  expect_equal(checked$measures$loss[2], mean((second$y - predict(fit, second$frame))^2))
  expect_identical(checked$replication$feature, c("g3", "g7"))
  expect_identical(checked$replication$replicated, c(TRUE, TRUE))
  expect_identical(tidy(checked)$conf.low, checked$measures$low)
  expect_output(print(checked), "Finding 1 (g3) replicates", fixed = TRUE)
  withr::local_pdf(NULL)
  expect_identical(plot(checked), checked)
})

test_that("the response is a vector, which is lined up by its names, or a column", {
  expected <- validate_fit(fit, newdata = second$frame)$measures
  own <- sparse_linear(first$x, first$y, draws = 300)
  named <- rev(stats::setNames(second$y, rownames(second$x)))
  expect_equal(validate_fit(own, second$x, named)$measures, expected)
  expect_equal(validate_fit(own, cbind(second$x, z = second$y), "z")$measures, expected)
})

test_that("the outcome is read from new rows as the fit read it", {
  skip_if_not_installed("survival")
  same <- function(own, ...) {
    expect_equal(validate_fit(own, new)$measures, validate_fit(own, new[1:10], ...)$measures)
  }
  cox <- sparse_linear(survival::Surv(time, died) ~ g3 + g7 + strata(site), old)
  same(cox, new$time, status = new$died, strata = new$site)
  cox <- sparse_linear(time ~ g3 + g7, old, family = "cox", status = died)
  same(cox, survival::Surv(new$time, new$died))
  counts <- sparse_linear(count ~ g3 + g7 + offset(log(years)), old, family = "poisson")
  same(counts, new$count, offset = log(new$years))
  trials <- sparse_linear(cbind(wins, 5 - wins) ~ g3 + g7, old, family = "binomial")
  same(trials, new$wins, trials = rep(5, 80))
  sets <- sparse_linear(case ~ g3 + g7 + strata(pair), old, family = "binomial")
  same(sets, new$case, matched = new$pair)
  classes <- sparse_linear(class ~ g3 + g7, old, family = "binomial")
  same(classes, factor(new$class, c("well", "ill")))
  expect_input_error(validate_fit(cox, new[1:10], new$time), "need status=")
})

test_that("genotypes give their own trait", {
  x <- read_plink(system.file("extdata", "example.bed", package = "qutsparse"))
  own <- sparse_linear(x, "phenotype", missing = "impute", draws = 300)
  expect_equal(validate_fit(own, x)$measures$loss[2], mean(residuals(own)^2))
})

test_that("without new rows the fit is cross-validated", {
  checked <- validate_fit(fit, foldid = rep(1:2, 40))
  expect_identical(checked$nfolds, 2L)
  expect_gt(checked$measures$accuracy[2], 0.9)
  found <- validate_fit(fit, second$frame)$replication
  expect_identical(lapply(checked$replication, class), lapply(found, class))
})

test_that("bad input is named in R's words", {
  y <- first$y
  here <- sparse_linear(y ~ g3 + g7, first$frame, draws = 300)
  expect_input_error(validate_fit(here, second$x), "no column 'y'. Give their response as newy")
  expect_input_error(validate_fit(fit, second$x, y[-1]), "newy has 79 values but newx has 80")
  expect_input_error(validate_fit(fit, second$frame[-2]), "'g1'")
  expect_input_error(validate_fit(fit, newy = y), "Give them as newx")
  expect_input_error(validate_fit(fit, second$frame, nfolds = 3), "nfolds= or foldid= is for")
  expect_input_error(validate_fit(remove_data(fit)), "Use the fit that still has its rows")
  expect_input_error(validate_fit(lm(y ~ 1)), "needs a fit that selects features")
})
