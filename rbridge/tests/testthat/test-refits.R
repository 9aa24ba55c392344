d <- haystack()
fit <- sparse_linear(d$x, d$y)

test_that("a comparison calls glmnet from this session, and never imports rpy2", {
  skip_if_not_installed("glmnet")
  comparison <- compare_baselines(fit, c("lasso_qut", "glmnet"), nfolds = 3)
  expect_identical(
    comparison$table$method,
    c("qutsparse", "lasso_qut", "glmnet_1se", "glmnet_min", "qutsparse_averaged")
  )
  expect_true(all(comparison$table$error < var(d$y) / 10))
  expect_identical(comparison$needles$glmnet_1se[1:2], c("g3", "g7"))
  expect_output(print(comparison), format(utils::packageVersion("glmnet")), fixed = TRUE)
  expect_false(reticulate::py_eval("'rpy2' in __import__('sys').modules"))
})

test_that("glmnet is compared for classes and survival", {
  skip_if_not_installed("glmnet")
  classes <- sparse_linear(d$x, cut(d$y, 3), family = "multinomial")
  times <- sparse_linear(d$x, round(exp(-d$y / 4), 1), family = "cox", status = rep(1, 80))
  for (own in list(classes, times)) {
    expect_true(all(c("g3", "g7") %in% compare_baselines(own, "glmnet")$needles$glmnet_min))
  }
})

test_that("without glmnet the other baselines are kept, and the remedy is given", {
  expect_warning(
    comparison <- call_python("compare", list(model = fit$model, has_glmnet = FALSE)),
    'install.packages("glmnet")',
    fixed = TRUE
  )
  expect_named(comparison$needles, c("qutsparse", "lasso_qut", "lasso_cv"))
})

test_that("stability gives each feature's frequency", {
  found <- stability(fit, subsamples = 10, n_jobs = 1)
  expect_setequal(found$stable, c("g3", "g7"))
  expect_named(found$frequencies, colnames(d$x), ignore.order = TRUE)
  expect_output(print(found), "Stability")
  expect_input_error(stability(lm(mpg ~ wt, mtcars)), "needs a fit that selects features")
  expect_input_error(vcov(fit), "fit$findings")
})

test_that("the path of the squared loss is glmnet's", {
  skip_if_not_installed("glmnet")
  lambda <- c(1, 0.3, 0.1)
  path <- solution_path(update(fit, loss = "squared"), lambda = lambda, foldid = rep(1:4, 20))
  reference <- glmnet::glmnet(scale(d$x), d$y, lambda = lambda, standardize = FALSE)
  slopes <- as.matrix(reference$beta) / apply(d$x, 2, sd)
  expect_equal(path$beta, slopes, tolerance = 1e-3, ignore_attr = TRUE)
  expect_identical(rownames(path$beta), colnames(d$x))
  expect_identical(path$lambda.min, 0.1)
  expect_identical(dim(solution_path(fit, lambda = 1)$beta), c(30L, 1L))
})

test_that("figures are drawn on the current device, whose settings are kept", {
  skip_if_not(capabilities("png"))
  ink <- function(...) {
    file <- withr::local_tempfile(fileext = ".png")
    withr::with_png(file, {
      margins <- par("mar")
      plot(...)
      expect_identical(par("mar"), margins)
    })
    file.size(file)
  }
  blank <- ink(0, type = "n", axes = FALSE, ann = FALSE)
  reports <- list(
    fit, fit$threshold, solution_path(fit, steps = 5), stability(fit, subsamples = 4, n_jobs = 1),
    compare_baselines(fit, "lasso_qut"), support_vector_machine(d$x, d$y > 0, C = 1)
  )
  for (report in reports) {
    expect_gt(ink(report), 3 * blank)
  }
  expect_gt(ink(qutsparse(d$x, d$y), "network"), 3 * blank)
  withr::local_pdf(NULL)
  expect_input_error(plot(fit, "pie"), "It has 'importance'")
})

test_that("the loaders give a named matrix and its response", {
  skip_if_not(file.exists(file.path(Sys.getenv("QUTSPARSE_DATA"), "riboflavin.RData")), "no data")
  load(file.path(Sys.getenv("QUTSPARSE_DATA"), "riboflavin.RData"))
  loaded <- load_riboflavin()
  expect_identical(loaded$x, unclass(riboflavin$x))
  expect_identical(unname(loaded$y), unname(riboflavin$y))
})
