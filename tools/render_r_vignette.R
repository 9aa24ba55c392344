# Render the R package's vignette as a Markdown page with its figures.
# Usage: Rscript tools/render_r_vignette.R FOLDER

source_file <- normalizePath("rbridge/vignettes/riboflavin.Rmd")
folder <- commandArgs(trailingOnly = TRUE)
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
setwd(folder)

# Without the data the vignette skips its analysis, which would spoil the committed page. A quick
# run writes no such page, and must pass offline.
may_download <- Sys.getenv("QUTSPARSE_QUICK") != "1"
knitr::opts_chunk$set(fig.path = "figures/riboflavin_r-", error = FALSE)
page <- strsplit(knitr::knit(text = readLines(source_file), quiet = TRUE), "\n")[[1]]
if (!ready) {
  stopifnot("the vignette needs glmnet" = !may_download)
  message("Skipped the R vignette's analysis: it needs glmnet, and the data in QUTSPARSE_DATA.")
}
body <- page[-seq_len(which(page == "---")[2])]
title <- paste("#", rmarkdown::yaml_front_matter(source_file)$title)
writeLines(gsub("\n{3,}", "\n\n", paste(c(title, body), collapse = "\n")), "riboflavin_r.md")
