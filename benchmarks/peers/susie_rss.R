# susie_rss on the z-scores and LD in a folder. Writes its seconds and its sets.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
read <- function(name) readBin(name, "double", file.size(name) / 8)
z <- read("z")
ld <- matrix(read("ld"), length(z))
fit <- function(kept) {
  n <- as.integer(arguments[2])
  suppressWarnings(suppressMessages(susieR::susie_rss(z[kept], ld[kept, kept], n = n)))
}
invisible(fit(1:20))
seconds <- system.time(found <- fit(seq_along(z)), gcFirst = FALSE)[["elapsed"]]
writeBin(seconds, "seconds")
writeLines(vapply(found$sets$cs, paste, "", collapse = " "), "sets")
