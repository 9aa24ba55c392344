# The response depends on the genes g3 and g7.
haystack <- function(n = 80, p = 30, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(rnorm(n * p), n, dimnames = list(paste0("s", seq_len(n)), paste0("g", seq_len(p))))
  y <- unname(3 * x[, 3] - 2 * x[, 7] + rnorm(n, sd = 0.3))
  list(x = x, y = y, frame = data.frame(y, x))
}

expect_input_error <- function(code, message) {
  testthat::expect_error(code, message, fixed = TRUE, class = "qutsparse_input_error")
}

# Run a function in a new R process, with some environment variables changed.
in_new_r <- function(code, ..., env = character()) {
  callr::r(code, list(...), env = c(callr::rcmd_safe_env(), env))
}
