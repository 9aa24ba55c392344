d <- haystack()
gappy <- d$frame
gappy$g3[c(2, 9)] <- NA

test_that("subset picks the rows that lm() would", {
  rows <- d$frame$g1 > -0.5
  named <- setNames(d$y, rownames(d$x))
  expected <- sparse_linear(y ~ ., d$frame[rows, ], weights = (1:80)[rows])
  for (fit in list(
    sparse_linear(y ~ ., d$frame, subset = g1 > -0.5, weights = 1:80),
    sparse_linear(y ~ ., d$frame, subset = ifelse(rows, TRUE, NA), weights = 1:80),
    sparse_linear(d$x, d$y, subset = -which(!rows), weights = 1:80),
    sparse_linear(d$x, rev(named), subset = rownames(d$x)[rows], weights = 1:80)
  )) {
    expect_equal(coef(fit), coef(expected))
    expect_equal(fitted(fit), fitted(expected))
  }
  expect_equal(nobs(qutsparse(y ~ ., gappy, subset = 10:80)), 71)
  expect_input_error(qutsparse(d$x, d$y, subset = c(TRUE, FALSE)), "2 flags for 80 rows")
  expect_input_error(qutsparse(d$x, d$y, subset = 1:81), "rows that the data lack")
  expect_input_error(qutsparse(d$x, d$y[1:40], subset = 1:40), "40 values, but there are 80")
})

test_that("na.action works as in lm()", {
  for (action in list(na.omit, "na.exclude")) {
    fit <- sparse_linear(y ~ g3 + g7, gappy, lambda = 0, na.action = action, subset = -1)
    reference <- lm(y ~ g3 + g7, gappy, na.action = action, subset = -1)
    expect_equal(fitted(fit), fitted(reference), tolerance = 1e-6)
    expect_equal(residuals(fit), residuals(reference), tolerance = 1e-6)
    expect_equal(predict(fit), predict(reference), tolerance = 1e-6)
    expect_equal(na.action(fit), na.action(reference))
    expect_equal(model.frame(fit), model.frame(reference), ignore_attr = "terms")
    expect_equal(formula(fit), formula(reference))
  }
  expect_input_error(qutsparse(y ~ ., gappy, na.action = na.fail), "missing value")
  expect_input_error(
    qutsparse(y ~ ., gappy, na.action = na.omit, missing = "impute"), "contradicts"
  )
  fit <- sparse_linear(y ~ ., gappy, na.action = na.exclude)
  expect_equal(augment(fit)$.fitted, unname(fitted(fit)))
  gappy$g9 <- rev(gappy$g9)
  expect_input_error(model.frame(fit), "have changed")
  expect_input_error(formula(sparse_linear(d$x, d$y)), "not made from a formula")
})

test_that("a row with NA gets NA, if the fit needs that value", {
  gappy$g20[3] <- NA
  classes <- cut(d$y, 3, c("low", "mid", "top"))
  fit <- qutsparse(y ~ ., d$frame)
  expect_equal(predict(fit, gappy), replace(fitted(fit), c(2, 9), NA))
  expect_equal(unname(which(is.na(predict(fit, gappy, average = TRUE)))), c(2, 3, 9))
  expect_equal(predict(fit, gappy[2, ]), c(s2 = NA_real_))
  for (fit in list(
    sparse_linear(d$x, classes, family = "multinomial"),
    support_vector_machine(d$x[, 1:7], classes == "low", C = 1)
  )) {
    expect_equal(predict(fit, gappy, "class"), replace(predict(fit, d$x, "class"), c(2, 9), NA))
  }
  counts <- sparse_linear(d$x, round(exp(d$y / 4)), family = "poisson", offset = numeric(80))
  expect_equal(is.na(predict(counts, d$x[1:2, ], offset = c(0, NA))), c(s1 = FALSE, s2 = TRUE))
})

test_that("confint() and tidy() give the effects", {
  fit <- sparse_linear(
    y > 0 ~ ., d$frame, family = "binomial", unpenalized = "g1", adjust = "linear"
  )
  table <- effects(fit)
  expect_equal(confint(fit, "g3")[1, ], unlist(table[table$term == "g3", c("low", "high")]),
    ignore_attr = TRUE
  )
  tidied <- tidy(fit, conf.int = TRUE, exponentiate = TRUE)
  expect_equal(tidied[c("term", "estimate", "conf.low", "conf.high")],
    table[c("term", "ratio", "ratio_low", "ratio_high")],
    ignore_attr = TRUE
  )
  expect_equal(tidy(fit$findings)$term, unlist(fit$findings$members))
  found <- tidy(fit, conf.int = TRUE, what = "findings")
  expect_equal(found$conf.low, table$low[match(found$term, table$term)])
  expect_equal(confint(fit, 4), confint(fit, "g3"))
  expect_input_error(confint(fit, level = 0.9), "0.95 only")
  expect_input_error(confint(fit, "g20"), "'g20' is neither")
})

test_that("a path predicts at any s", {
  path <- solution_path(sparse_linear(y ~ ., d$frame))
  s <- c(100, mean(path$lambda[10:11]), path$lambda[30])
  expect_equal(predict(path, d$frame, s), cbind(1, d$x) %*% coef(path, s), ignore_attr = TRUE)
  tidied <- tidy(path)
  expect_equal(tidied$estimate[tidied$step == 30], Filter(abs, unname(coef(path)[, 30])))
  low <- min(path$lambda) / 2
  expect_warning(beyond <- coef(path, low), "solved afresh")
  expect_warning(exact <- sparse_linear(y ~ ., d$frame, lambda = low), "interpolates")
  expect_equal(beyond[, 1], coef(exact), tolerance = 1e-4)
  fit <- sparse_additive(d$x, cut(d$y, 3), family = "multinomial", unpenalized = "g1")
  path <- solution_path(fit, fit$lambda * c(2, 1))
  expect_equal(predict(path, d$x[1:5, ])[, , 2], predict(fit, d$x[1:5, ]), tolerance = 1e-3)
})

test_that("many responses give the needles of single fits", {
  expect_warning(many <- fit_many(d$x, cbind(a = d$y, b = d$x[, 9] + d$y, flat = 1)), "1 of 3")
  expect_equal(many$needles$b, qutsparse(d$x, d$x[, 9] + d$y)$needles)
  expect_equal(many$table$feature[many$table$response == "a"], c("g3", "g7"))
  expect_named(many$failed, "flat")
})

test_that("a PLINK file is joined to its traits and fitted", {
  file <- system.file("extdata", "example.bed", package = "qutsparse")
  fam <- read.table(sub("bed$", "fam", file))
  traits <- data.frame(id = fam$V2, trait = fam$V6, site = gl(2, 100))[200:1, ]
  x <- read_plink(file, traits)
  fit <- qutsparse(x, "trait", unpenalized = "sex", strata = site, missing = "impute")
  expect_equal(fit$table[c("needle", "chromosome", "position")],
    data.frame("sid25", "2", 50000),
    ignore_attr = TRUE
  )
  expect_equal(predict(fit, x[5:1, ]), fitted(fit)[5:1])
  expect_equal(nobs(sparse_linear(x, trait, subset = site == 1, missing = "impute")), 100)
  expect_input_error(read_plink(file, traits[c(1, 1:200), ]), "more than one row for 'iid200'")
  expect_equal(fit_many(x, "trait", missing = "impute")$needles, list(trait = "sid25"))
  expect_input_error(read_plink(file, traits[-1]), "No column of samples")
})
