trial <- function(n = 300) {
  set.seed(1)
  d <- as.data.frame(matrix(rnorm(n * 8), n, dimnames = list(NULL, paste0("g", 1:8))))
  d$arm <- factor(sample(c("placebo", "drug"), n, TRUE), c("placebo", "drug"))
  d$y <- d$g1 + (d$arm == "drug") * 2 * d$g2 + rnorm(n, sd = 0.5)
  d
}

test_that("a treatment is a column or a vector, and its first level is the reference", {
  d <- trial()
  fit <- qutsparse(y ~ ., d, treatment = arm)
  expect_equal(fit$modifiers$feature, "g2")
  expect_true("g2 | arm = drug" %in% effects(fit)$term)
  benefit <- predict(fit, d[1:8], type = "benefit")
  expect_equal(unname(benefit), 2 * d$g2, tolerance = 0.15)
  on_placebo <- predict(fit, d, treatment = "placebo")
  expect_equal(predict(fit, d, treatment = "drug") - on_placebo, benefit)
  expect_equal(predict(fit, d), fitted(fit))
  expect_true(all(validate_fit(fit, d)$replication$replicated))

  x <- as.matrix(d[1:8])
  plain <- qutsparse(x, d$y, treatment = d$arm)
  expect_equal(predict(plain, x, type = "benefit"), benefit)
  expect_equal(predict(plain, x, treatment = d$arm), fitted(fit))
  expect_true(all(validate_fit(plain, x, d$y, treatment = d$arm)$replication$replicated))
  computed <- qutsparse(y ~ ., d, treatment = arm == "drug")
  expect_equal(predict(computed, d), fitted(fit))
})

test_that("a multi-state Surv gives the incidence that survfit gives", {
  skip_if_not_installed("survival")
  d <- trial()[1:8]
  ends <- cbind(rexp(300), rexp(300, exp(d$g1)), rexp(300))
  d$time <- apply(ends, 1, min)
  d$state <- factor(apply(ends, 1, which.min), 1:3, c("none", "relapse", "death"))
  formula <- survival::Surv(time, state) ~ g1 + g2
  fit <- qutsparse(formula, d, cause = "relapse", unpenalized = "g1", adjust = "linear")
  theirs <- survival::coxph(update(formula, ~ . - g2), d, id = seq_len(300))
  expected <- summary(survival::survfit(theirs, d[1:2, ]), times = 0.5)$pstate[1, , 2]
  found <- predict(fit, d[1:2, ], type = "incidence", times = 0.5)
  expect_equal(unname(found[, 1]), expected, tolerance = 1e-4)
  expect_error(qutsparse(formula, d), "'relapse'.*cause=", class = "qutsparse_input_error")
})

test_that("a named list holds blocks, which are lined up by their row names", {
  d <- trial()
  rownames(d) <- paste0("s", 1:300)
  blocks <- list(rna = as.matrix(d[3:8]), protein = d[300:1, 1:2])
  prior <- stats::setNames(1:8, names(d)[1:8])
  fit <- qutsparse(blocks, d$y, prior = prior)
  expect_equal(unique(fit$features$block[fit$features$role == "needle"]), "protein")
  expect_equal(predict(fit, blocks), fitted(fit))
  expect_error(qutsparse(unname(blocks), d$y), "name of its own")
})

test_that("summary statistics are fine-mapped, and many responses have findings", {
  set.seed(1)
  x <- matrix(rbinom(500 * 30, 2, 0.3), 500, dimnames = list(NULL, paste0("rs", 1:30)))
  y <- 0.6 * x[, 7] + rnorm(500)
  z <- apply(x, 2, function(calls) unname(cor.test(calls, y)$statistic))
  for (ld in list(cor(x), x)) {
    fit <- finemap(rev(z), ld, nobs = 500)
    expect_equal(fit$findings$feature, "rs7")
  }
  expect_true(all(fit$features$consistent))
  expect_true("rs7" %in% discoveries(fit)$feature)
  expect_output(print(fit), "Finding 1: rs7")
  expect_error(finemap(z, cor(x)), "nobs=", class = "qutsparse_input_error")

  many <- fit_many(x, cbind(a = y, b = rnorm(500)))
  expect_equal(many$responses$reported, c(TRUE, FALSE))
  expect_equal(many$findings$members, list("rs7"))
  expect_equal(fit_many(x, cbind(a = y), fdr = NULL)$needles, list(a = "rs7"))
})
