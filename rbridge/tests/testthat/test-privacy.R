d <- haystack(n = 83)
rownames(d$x) <- rownames(d$frame) <- sprintf("PATIENT%02d", 1:83)

# Whether what saveRDS() writes holds the text. The model's bytes are a zip file, and are unpacked.
holds <- function(fit, text) {
  file <- withr::local_tempfile()
  writeBin(fit$model, file)
  parts <- utils::unzip(file, exdir = withr::local_tempdir())
  contents <- lapply(parts, function(part) readBin(part, "raw", file.size(part)))
  length(grepRaw(text, c(serialize(fit, NULL), unlist(contents)), fixed = TRUE)) > 0
}

sizes_in <- function(value) {
  c(NROW(value), if (is.list(value)) unlist(lapply(unclass(value), sizes_in)))
}

test_that("a formula's fit carries neither its surroundings nor the columns left out", {
  fit_inside <- function(how) {
    secret <- paste0("OTHER", "-SECRET")
    data <- transform(d$frame, ssn = paste0("SSN", "-", 1:83), o = 0, count = rpois(83, 3))
    switch(how,
      plain = qutsparse(y ~ . - ssn, data),
      terms = sparse_linear(y ~ g3 + poly(g7, 2) + g1:g2, data),
      offset = sparse_linear(count ~ g3 + g7 + offset(o), data, family = "poisson"),
      do.call = do.call(sparse_linear, list(y ~ . - ssn, data)),
      machine = support_vector_machine(y > 0 ~ g3 + g7, data, C = 1)
    )
  }
  for (how in c("plain", "terms", "offset", "do.call", "machine")) {
    fit <- withr::with_seed(1, fit_inside(how))
    expect_false(holds(fit, "OTHER-SECRET"), label = how)
    expect_false(holds(fit, "SSN-1"), label = how)
    expect_equal(predict(fit, transform(d$frame, o = 0)), fitted(fit), label = how)
  }
  expect_input_error(update(fit_inside("do.call"), alpha = 0.01), "Give them as data")
})

test_that("a formula's own functions and constants go with the fit", {
  fit_inside <- function(rows) {
    secret <- paste0("OTHER", "-SECRET")
    degree <- 2
    factor <- 3
    times <- function(x, k) if (k == 0) x else factor * times(x, k - 1)
    sparse_linear(y ~ times(g3, 2) + poly(g7, degree), rows)
  }
  fit <- unserialize(serialize(fit_inside(d$frame), NULL))
  expect_false(holds(fit, "OTHER-SECRET"))
  expect_equal(predict(fit, d$frame[1:9, ]), fitted(fit)[1:9])
  expect_input_error(model.frame(fit), "Give them as data")
  expect_equal(model.frame(fit, data = d$frame)[["times(g3, 2)"]], 9 * d$frame$g3)
})

test_that("remove_data() leaves no name and no value for each row, and the same answers", {
  gappy <- transform(d$frame, g1 = replace(g1, 5, NA), site = rep_len(c("a", "b"), 83))
  classes <- factor(ifelse(d$y > 0, "high", "low"))
  fits <- list(
    qutsparse(d$x, d$y),
    do.call(sparse_linear, list(d$x, classes, family = "binomial", weights = rep(1, 83))),
    sparse_linear(y ~ . + log(abs(g2)), gappy, strata = site, na.action = na.exclude),
    sparse_additive(d$x, exp(-d$y), family = "cox", status = rep(1, 83))
  )
  for (fit in fits) {
    bare <- remove_data(fit)
    expect_true(holds(fit, "PATIENT"))
    expect_false(holds(bare, "PATIENT"))
    expect_false(any(82:83 %in% sizes_in(bare)))
    expect_equal(predict(bare, d$frame[-5, ]), predict(fit, d$frame[-5, ]))
    for (answer in list(coef, tidy, glance, nobs, function(own) own$findings)) {
      expect_equal(answer(bare), answer(fit))
    }
    expect_equal(summary(bare), summary(fit))
  }
  for (use in list(fitted, residuals, augment, predict, model.frame, update, stability)) {
    expect_input_error(use(bare), "Use the fit that still has its rows")
  }
  gaps <- transform(d$frame[1:2, ], g3 = c(NA, 1))
  expect_equal(predict(bare, gaps), predict(fit, gaps))
  expect_input_error(predict(bare, gaps[1, ]), "'g3'")
  expect_equal(remove_data(bare)$needles, bare$needles)
})

test_that("a machine without its rows keeps its support vectors, and says so", {
  fit <- support_vector_machine(d$x[, c(3, 7)], d$y > 0, C = 1)
  expect_warning(bare <- remove_data(fit), "support vectors")
  expect_false(holds(bare, "PATIENT"))
  expect_equal(predict(bare, d$x), fitted(fit))
})
