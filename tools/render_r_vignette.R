# Render each of the R package's vignettes as a Markdown page with its figures.
# Usage: Rscript tools/render_r_vignette.R FOLDER

sources <- normalizePath(Sys.glob("rbridge/vignettes/*.Rmd"))
folder <- commandArgs(trailingOnly = TRUE)
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
setwd(folder)

# Without the data a vignette skips its analysis, which would spoil the committed page. A quick run
# writes no such page, and must pass offline.
may_download <- Sys.getenv("QUTSPARSE_QUICK") != "1"
for (source_file in sources) {
  name <- paste0(tools::file_path_sans_ext(basename(source_file)), "_r")
  knitr::opts_chunk$set(fig.path = paste0("figures/", name, "-"), error = FALSE, eval = TRUE)
  page <- strsplit(knitr::knit(text = readLines(source_file), quiet = TRUE), "\n")[[1]]
  if (!ready) {
    stopifnot("a vignette lacks a package that it needs" = !may_download)
    message("Skipped the analysis of ", name, ": it lacks a package, or data in QUTSPARSE_DATA.")
  }
  body <- page[-seq_len(which(page == "---")[2])]
  title <- paste("#", rmarkdown::yaml_front_matter(source_file)$title)
  writeLines(gsub("\n{3,}", "\n\n", paste(c(title, body), collapse = "\n")), paste0(name, ".md"))
}
