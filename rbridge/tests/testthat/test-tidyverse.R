d <- haystack()

test_that("autoplot() gives ggplots of the fit's own numbers", {
  skip_if_not_installed("ggplot2")
  fit <- sparse_linear(y ~ ., d$frame)
  layer <- function(type, k) {
    ggplot2::layer_data(ggplot2::autoplot(fit, type) + ggplot2::theme_bw(), k)
  }
  expect_equal(layer("findings", 1)$y, fit$features$probability)
  expect_equal(layer("findings", 2)$x, c(3, 7))
  expect_equal(layer("effects", 2)$xmin, effects(fit)$low)
  expect_equal(layer("null", 2)$xintercept, c(fit$threshold$lambda, fit$threshold$observed))
  expect_equal(range(layer("path", 1)$y), range(solution_path(fit)$beta))
  expect_input_error(ggplot2::autoplot(fit, "qq"), "'findings', 'effects'")
  withr::local_pdf(NULL)
  nothing <- sparse_linear(d$x[, 10:30], d$y)
  x <- read_plink(system.file("extdata", "example.bed", package = "qutsparse"))
  for (own in list(nothing, qutsparse(x, "phenotype", missing = "impute"))) {
    expect_no_warning(print(ggplot2::autoplot(own)))
    expect_no_warning(print(ggplot2::autoplot(own, "effects")))
  }
})

test_that("the parsnip engine works in a workflow with resampling", {
  skip_if_not_installed("tune")
  withr::local_seed(1)
  assess <- function(model, data) {
    flow <- workflows::workflow(y ~ ., parsnip::set_engine(model, "qutsparse"))
    metrics <- tune::collect_metrics(tune::fit_resamples(flow, rsample::vfold_cv(data, 3)))
    expect_equal(metrics$n, rep(3, nrow(metrics)))
    stats::setNames(metrics$mean, metrics$.metric)
  }
  expect_gt(assess(parsnip::mlp("regression"), d$frame)[["rsq"]], 0.95)
  two <- transform(d$frame, y = factor(ifelse(y > 0, "yes", "no"), c("yes", "no")))
  expect_gt(assess(parsnip::logistic_reg(), two)[["roc_auc"]], 0.85)
  three <- transform(d$frame, y = cut(y, c(-Inf, -1, 1, Inf), c("z", "a", "m")))
  expect_gt(assess(parsnip::mlp("classification"), three)[["roc_auc"]], 0.8)
})

test_that("parsnip's arguments reach the fit", {
  skip_if_not_installed("parsnip")
  model <- parsnip::set_engine(parsnip::linear_reg(penalty = 2), "qutsparse", unpenalized = "g1")
  fit <- parsnip::fit(model, y ~ ., d$frame)
  direct <- sparse_linear(y ~ ., d$frame, lambda = 2, unpenalized = "g1")
  expect_equal(predict(fit, d$frame)$.pred, unname(fitted(direct)))
  expect_equal(tidy(fit), tidy(direct))
})
