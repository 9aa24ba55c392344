d <- haystack()
fit <- qutsparse(y ~ ., d$frame)

test_that("a saved fit is read without Python, and predicts in a new process", {
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  found <- in_new_r(function(file, x) {
    library(qutsparse)
    fit <- readRDS(file)
    text <- utils::capture.output(fit, summary(fit), coef(fit), tidy(fit), glance(fit))
    started <- "reticulate" %in% loadedNamespaces()
    list(text = text, started = started, predicted = predict(fit, x))
  }, file, d$x)
  expect_false(found$started)
  expect_match(found$text, "g3, g7", all = FALSE)
  expect_equal(found$predicted, fitted(fit))
})

test_that("forked workers fit and predict after the parent has", {
  skip_on_os("windows")
  work <- function(seed) list(qutsparse(d$x, d$y, seed = seed), predict(fit, d$x))
  forked <- parallel::mclapply(0:1, work, mc.cores = 2)
  expect_identical(forked[[1]][[1]]$lambda, fit$lambda)
  expect_equal(predict(forked[[2]][[1]], d$x), fitted(work(1)[[1]]))
  expect_equal(forked[[2]][[2]], fitted(fit))
})

test_that("parallel stability is the serial one, and leaves nothing running to hang a fork", {
  frequencies <- function(n_jobs) stability(fit, subsamples = 4, n_jobs = n_jobs)$frequencies
  expect_identical(frequencies(2), frequencies(1))
  expect_identical(reticulate::py_eval("len(__import__('multiprocessing').active_children())"), 0L)
  # Python keeps a dummy record of any bare thread that a library once asked about.
  running <- "sum('Dummy' not in own.name for own in __import__('threading').enumerate())"
  expect_identical(reticulate::py_eval(running), 1L)
})

test_that("a failed import shows the interpreter, the real error and the remedy", {
  folder <- withr::local_tempdir()
  writeLines("raise ImportError('pandas is broken')", file.path(folder, "pandas.py"))
  error <- in_new_r(
    function() tryCatch(qutsparse::qut(diag(9)), error = identity),
    env = c(PYTHONPATH = folder)
  )
  expect_s3_class(error, "qutsparse_setup_error")
  expect_match(conditionMessage(error), "Interpreter: .*python.*pandas is broken.*Reinstall")
  expect_false(grepl("Traceback|py_last_error", conditionMessage(error)))
})

test_that("a Python that does not exist is named", {
  error <- in_new_r(
    function() tryCatch(qutsparse::qut(diag(9)), error = identity),
    env = c(RETICULATE_PYTHON = file.path(tempdir(), "no-python"))
  )
  expect_s3_class(error, "qutsparse_setup_error")
  expect_match(conditionMessage(error), "no-python.*RETICULATE_PYTHON")
})
