# susieR on each response in a folder. Writes its seconds and its sets.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
n <- as.integer(arguments[2])
read <- function(name) {
  path <- file.path(folder, name)
  matrix(readBin(path, "double", file.size(path) / 8), nrow = n)
}
x <- read("x")
y <- read("y")
fit <- function(run) suppressWarnings(suppressMessages(susieR::susie(x, y[, run], L = 15)))
invisible(fit(1))
seconds <- numeric(ncol(y))
sets <- character()
for (run in seq_len(ncol(y))) {
  seconds[run] <- system.time(found <- fit(run), gcFirst = FALSE)[["elapsed"]]
  for (members in found$sets$cs) {
    sets <- c(sets, paste(c(run, members) - 1, collapse = " "))
  }
}
writeBin(seconds, file.path(folder, "seconds"))
writeLines(sets, file.path(folder, "sets"))
