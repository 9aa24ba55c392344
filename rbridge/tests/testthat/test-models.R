d <- haystack()

test_that("each selecting model finds the needles and reports in the user's units", {
  for (model in list(qutsparse, sparse_linear, sparse_additive)) {
    fit <- model(d$x, d$y)
    expect_identical(fit$needles, c("g3", "g7"))
    expect_identical(which(fit$support), c(g3 = 3L, g7 = 7L))
    expect_identical(names(coef(fit)), c("(Intercept)", colnames(d$x)))
    expect_equal(coef(fit)[c("g3", "g7")], c(g3 = 3, g7 = -2), tolerance = 0.2)
    expect_equal(fitted(fit) + residuals(fit), setNames(d$y, rownames(d$x)))
    expect_equal(predict(fit, d$x), fitted(fit))
    expect_identical(nobs(fit), 80L)
    expect_output(print(fit), "g3, g7")
    expect_output(print(summary(fit)), "No. Needles: +2")
  }
})

test_that("the layers of a network restart it", {
  fit <- qutsparse(d$x, d$y, method = "paper", hidden = 2, starts = 2)
  expect_identical(dim(fit$first_layer), c(fit$n_neurons, 30L))
  again <- update(fit, start_params = fit$layers, starts = 1)
  expect_equal(again$objective, fit$objective, tolerance = 1e-3)
})

test_that("no penalty gives lm's and coxph's coefficients", {
  fit <- sparse_linear(mpg ~ wt + hp, mtcars, lambda = 0, weights = carb)
  expect_equal(coef(fit), coef(lm(mpg ~ wt + hp, mtcars, weights = carb)), tolerance = 1e-5)
  skip_if_not_installed("survival")
  formula <- survival::Surv(time, status) ~ age + sex
  fit <- sparse_linear(formula, survival::lung, lambda = 0)
  reference <- survival::coxph(formula, survival::lung)
  expect_equal(coef(fit), coef(reference), tolerance = 1e-4)
  expect_equal(fit$concordance, reference$concordance[["concordance"]])
})

test_that("survival comes as Surv, as glmnet's two columns or with status", {
  skip_if_not_installed("survival")
  time <- exp(-d$y / 2)
  event <- rep(c(1, 1, 1, 0), 20)
  fit <- sparse_linear(d$x, survival::Surv(time, event))
  expect_setequal(fit$needles, c("g3", "g7"))
  expect_equal(coef(sparse_linear(d$x, cbind(status = event, time), family = "cox")), coef(fit))
  expect_equal(coef(sparse_linear(d$x, time, family = "cox", status = event == 1)), coef(fit))
  expect_input_error(sparse_linear(d$x, survival::Surv(time, event, type = "left")), "right-cens")
})

test_that("every coding of two classes gives the same named probabilities", {
  sick <- d$y > 0
  text <- ifelse(sick, "yes", "no")
  reference <- predict(sparse_linear(d$x, text, family = "binomial"), type = "prob")
  expect_identical(colnames(reference), c("no", "yes"))
  codings <- list(yes = factor(text), `1` = as.numeric(sick), `TRUE` = sick)
  for (positive in names(codings)) {
    y <- codings[[positive]]
    fit <- sparse_linear(d$x, y, family = binomial)
    expect_equal(predict(fit, d$x, type = "prob")[, positive], reference[, "yes"])
    expect_equal(predict(fit, d$x), reference[, "yes"])
    expect_output(print(fit), paste("Positive class:", positive))
    expect_gt(mean(predict(fit, type = "class") == y), 0.9)
  }
})

test_that("many classes have a column each", {
  fit <- sparse_linear(Species ~ ., iris, family = "multinomial")
  expect_identical(dimnames(coef(fit)), list(c("(Intercept)", names(iris)[1:4]), fit$classes))
  expect_identical(levels(predict(fit, iris, type = "class")), levels(iris$Species))
  expect_equal(unname(rowSums(predict(fit, iris[1, ]))), 1)
  expect_true(".fitted_setosa" %in% names(augment(fit)))
})

test_that("covariates and groups are named or counted from 1", {
  fit <- sparse_linear(d$x, d$y, unpenalized = "g3")
  expect_identical(fit$needles, "g7")
  expect_equal(coef(update(fit, unpenalized = 3)), coef(fit))
  expect_equal(coef(update(fit, unpenalized = 1:30 == 3)), coef(fit))
  expect_input_error(update(fit, unpenalized = 0), "from 1 to 30")
  labels <- rep(1:10, each = 3)
  grouped <- sparse_linear(d$x, d$y, penalty = "group", groups = labels + 0)
  expect_setequal(grouped$needles, paste0("g", c(1:3, 7:9)))
  expect_setequal(grouped$table$group, c(1L, 3L))
  expect_equal(coef(update(grouped, groups = split(1:30, labels))), coef(grouped))
  expect_equal(coef(update(grouped, groups = rev(setNames(labels, colnames(d$x))))), coef(grouped))
})

test_that("strata and clusters are vectors or columns", {
  frame <- cbind(d$frame, batch = rep(c("a", "b"), each = 40), subject = rep(1:40, each = 2))
  fit <- sparse_linear(d$x, d$y, strata = frame$batch, clusters = frame$subject)
  expect_output(print(summary(fit)), "within 2 batches.*40 independent clusters")
  by_column <- sparse_linear(y ~ ., frame, strata = batch, clusters = "subject")
  expect_equal(coef(by_column), coef(fit))
})

test_that("the network takes each family and each feature of a study", {
  needles <- function(...) sort(qutsparse(...)$needles)
  expect_identical(needles(d$x, d$y > 0, family = "binomial"), c("g3", "g7"))
  expect_identical(needles(d$x, cut(rank(d$y), 3), family = "multinomial"), c("g3", "g7"))
  expect_identical(needles(d$x, cbind(exp(-d$y), 1), family = "cox"), c("g3", "g7"))
  expect_identical(needles(d$x, d$y, groups = rep(1:15, each = 2)), c("g3", "g4", "g7", "g8"))
  frame <- cbind(d$frame, batch = gl(2, 40), subject = rep(1:40, each = 2), w = rep(1:2, 40))
  fit <- qutsparse(
    y ~ ., frame,
    unpenalized = "g3", strata = batch, clusters = subject, weights = w
  )
  expect_identical(fit$needles, "g7")
  expect_output(print(summary(fit)), "within 2 batches.*40 independent clusters")
})

test_that("an empty selection prints, predicts and tidies", {
  fit <- sparse_linear(d$x, d$y, lambda = 100)
  expect_identical(fit$needles, character())
  expect_equal(unname(predict(fit, d$x[1:2, ])), rep(mean(d$y), 2))
  expect_output(print(fit), "0 of 30")
  expect_identical(lapply(tidy(fit), class), lapply(tidy(update(fit, lambda = NULL)), class))
})

test_that("the threshold matches a simulation in R", {
  threshold <- qut(d$x)
  noise <- withr::with_seed(1, scale(matrix(rnorm(80 * 4000), 80)) / sqrt(79))
  statistic <- apply(abs(crossprod(scale(d$x), noise)), 2, max)
  expect_equal(threshold$lambda, unname(quantile(statistic, 0.95)), tolerance = 0.02)
  expect_equal(qut(d$x, hidden = 8)$lambda, threshold$lambda / 2)
  expect_output(print(qut(y ~ ., d$frame)), "permutation null\nObserved")
})

test_that("a support vector machine rejects, learns kernels and counts rows from 1", {
  x <- unname(d$x[, c(3, 7, 1)])
  y <- factor(ifelse(d$y + 3 * d$x[, 2] > 0, "up", "down"))
  fit <- support_vector_machine(x, y, kernel = "linear", C = 1)
  margin <- ifelse(y == "up", 1, -1) * drop(cbind(1, x) %*% coef(fit))
  expect_true(all(which(margin < 0.99) %in% fit$support_vectors))
  expect_true(all(margin[fit$support_vectors] < 1.01))
  expect_input_error(predict(fit, type = "prob"), "probab")
  gram <- tcrossprod(scale(x))
  precomputed <- support_vector_machine(gram, y, kernel = "precomputed", C = 1)
  expect_equal(predict(precomputed, gram, "link"), predict(fit, x, "link"), tolerance = 0.01)
  expect_length(update(precomputed, x = list(gram, diag(80)))$kernel_weights, 2)
  expect_input_error(coef(precomputed), "linear kernels")
  expect_gt(table(predict(update(fit, loss = "double_hinge"), x))[["reject"]], 0)
  kernels <- list(list(kernel = "linear", columns = 1:2), list(kernel = "linear", columns = 3))
  expect_named(update(fit, kernel = kernels)$kernel_weights, c("linear(x1, x2)", "linear(x3)"))
  expect_output(print(fit), "Support vectors")
})

test_that("gasoline needs few wavelengths", {
  path <- file.path(Sys.getenv("QUTSPARSE_DATA"), "gasoline.csv.gz")
  skip_if_not(file.exists(path), "no data")
  fit <- qutsparse(octane ~ ., read.csv(path))
  expect_lte(length(fit$needles), 8)
  expect_gt(fit$rsquared, 0.95)
})
