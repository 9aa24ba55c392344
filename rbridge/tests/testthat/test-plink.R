example <- system.file("extdata", "example.bed", package = "qutsparse")
calls <- read_plink(example)
n <- nrow(calls)

# The example's calls, for samples with these names.
fileset <- function(fid, iid, scope = parent.frame()) {
  stem <- file.path(withr::local_tempdir(.local_envir = scope), "study")
  file.copy(c(example, sub("bed$", "bim", example)), paste0(stem, c(".bed", ".bim")))
  writeLines(paste(fid, iid, 0, 0, 1, -9), paste0(stem, ".fam"))
  paste0(stem, ".bed")
}

test_that("traits go to the sample with their IID, whatever numbers stand before it", {
  file <- fileset(1:n, n:1)
  tables <- list(
    data.frame(number = 1:n, IID = 1:n, y = 1:n + 0.5),
    data.frame(`#FID` = n:1, IID = 1:n, y = 1:n + 0.5, check.names = FALSE),
    data.frame(`#FID` = n:1, IID = 1:n, y = 1:n + 0.5),
    data.frame(V1 = n:1, V2 = 1:n, V3 = 1:n + 0.5)
  )
  for (table in tables) {
    expect_equal(read_plink(file, table)$samples[[names(table)[3]]], n:1 + 0.5)
  }
})

test_that("an ID held as a double matches", {
  file <- fileset(0, sprintf("%d", 100000L * 1:n))
  x <- expect_no_warning(read_plink(file, data.frame(id = 1e5 * n:1, y = n:1 + 0.5)))
  expect_equal(x$samples$y, 1:n + 0.5)
})

test_that("FID must match too, and row names serve as IDs", {
  file <- fileset("A", paste0("i", 1:n))
  table <- data.frame(FID = rep(c("B", "A"), each = n), IID = paste0("i", 1:n), y = 1:(2 * n))
  expect_warning(x <- read_plink(file, table), "are left out")
  expect_equal(x$samples$y, n + 1:n)
  named <- data.frame(y = n:1, row.names = paste0("i", n:1))
  expect_equal(read_plink(file, named)$samples$y, 1:n)
})

test_that("a linked .bed is read with the .fam beside the link", {
  skip_on_os("windows")
  file <- fileset(0, paste0("linked", 1:n))
  file.remove(file)
  file.symlink(example, file)
  x <- read_plink(file, data.frame(IID = paste0("linked", 1:n), y = sin(1:n)))
  expect_equal(rownames(x), paste0("linked", 1:n))
  expect_named(fitted(sparse_linear(x, "y", missing = "impute")), rownames(x))
})

test_that("PLINK's codes are missing in a response, and a covariate's 0 is a value", {
  table <- data.frame(
    IID = rownames(calls), centred = replace(sin(1:n), 1:3, -9),
    ill = replace(rep_len(1:2, n), 1:4, 0), doses = rep_len(0:2, n)
  )
  x <- read_plink(example, table)
  expect_equal(which(is.na(x$samples$centred)), 1:3)
  fit <- suppressWarnings(
    sparse_linear(x, "ill", family = "binomial", unpenalized = "doses", missing = "impute")
  )
  expect_equal(names(fitted(fit)), rownames(x)[-(1:4)])
  expect_equal(fit$classes, c("1", "2"))
  many <- suppressWarnings(fit_many(x, "ill", "linear", family = "binomial", missing = "impute"))
  expect_length(many$failed, 0)
})
