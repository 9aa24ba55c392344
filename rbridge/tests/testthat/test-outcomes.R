study <- withr::with_seed(1, {
  n <- 120
  d <- data.frame(age = rnorm(n, 60, 10), gene = rnorm(n), years = runif(n, 1, 5), set = 1:30)
  score <- 0.05 * (d$age - 60)
  transform(
    d,
    count = rpois(n, years * exp(score)), wins = rbinom(n, 8, plogis(score)),
    case = as.integer(ave(score + rlogis(n), set, FUN = rank) > 2), site = c("a", "b", "c"),
    grade = cut(score + rlogis(n), c(-Inf, -1, 1, Inf), c("low", "mid", "high"), ordered = TRUE),
    stop = years + rexp(n, exp(score)), event = rbinom(n, 1, 0.8)
  )
})

adjusted <- function(formula, ...) {
  sparse_linear(formula, study, unpenalized = "age", adjust = "linear", lambda = 1e4, ...)
}

expect_interval <- function(fit, reference) {
  expected <- unname(stats::confint.default(reference)["age", ])
  testthat::expect_equal(c(effects(fit)$low, effects(fit)$high), expected, tolerance = 1e-4)
}

test_that("poisson() and offset() are glm's, at predict too", {
  reference <- glm(count ~ age + offset(log(years)), poisson, study)
  in_formula <- adjusted(count ~ gene + offset(log(years)), family = poisson())
  as_argument <- sparse_linear(
    count ~ gene, study, "poisson",
    unpenalized = "age", adjust = "linear", lambda = 1e4, offset = log(years)
  )
  for (fit in list(in_formula, as_argument)) {
    expect_interval(fit, reference)
    new <- transform(study[1:3, ], years = 10)
    expect_equal(predict(fit, new), predict(reference, new, "response"), tolerance = 1e-5)
    expect_input_error(predict(fit, study["age"]), "no column 'years'")
  }
  new$years <- 1
  expect_equal(predict(fit, study[1:3, ], offset = 0), predict(fit, new))
})

test_that("cbind() gives successes and failures", {
  fit <- adjusted(cbind(wins, 8 - wins) ~ gene, family = binomial)
  expect_interval(fit, glm(cbind(wins, 8 - wins) ~ age, binomial, study))
})

test_that("an ordered factor gives grades", {
  fit <- adjusted(grade ~ gene)
  expect_identical(colnames(predict(fit, study, "prob")), c("low", "mid", "high"))
  expect_true(is.ordered(predict(fit, study, "class")))
  expect_gt(effects(fit)$ratio_low, 1)
})

test_that("strata() and Surv(start, stop, event) are the survival package's", {
  skip_if_not_installed("survival")
  strata <- survival::strata
  reference <- survival::coxph(survival::Surv(years, stop, event) ~ age + strata(site), study)
  fit <- adjusted(survival::Surv(years, stop, event) ~ gene + strata(site))
  expect_interval(fit, reference)
  expected <- summary(survival::survfit(reference, study[2, c("age", "site")]), times = 2:3)$surv
  found <- predict(fit, study[1:2, ], "survival", times = 2:3)
  expect_equal(unname(found[2, ]), expected, tolerance = 1e-5)
  exact <- survival::Surv(rep(1, 120), case) ~ age + strata(set)
  matched <- adjusted(case ~ gene + strata(set), family = "binomial")
  expect_interval(matched, survival::coxph(exact, study, ties = "exact"))
})

test_that("an outcome given twice is refused", {
  expect_input_error(
    adjusted(count ~ gene + offset(years), family = poisson, offset = study$years), "already"
  )
  expect_input_error(adjusted(count ~ gene:offset(years), family = poisson), "terms of their own")
  expect_input_error(adjusted(count ~ log(offset(years)), family = poisson), "terms of their own")
})
