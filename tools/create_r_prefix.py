"""Create a conda-forge prefix with Python, R and the R packages that tests and benchmarks use.

Usage: python tools/create_r_prefix.py PREFIX

Python comes from the same prefix as R because rpy2 needs both built on one C++ runtime.
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve

PACKAGES = [
    "python 3.11.*",
    "pip",
    "pandoc",
    "qpdf",
    "r-base 4.5.*",
    "r-bglr",
    "r-callr",
    "r-generics",
    "r-gglasso",
    "r-ggplot2",
    "r-glmnet",
    "r-knitr",
    "r-lintr",
    "r-parsnip",
    "r-penalized",
    "r-reticulate",
    "r-rmarkdown",
    "r-roxygen2",
    "r-survival",
    "r-susier",
    "r-testthat",
    "r-tune",
    "r-withr",
]


async def create(prefix: str) -> None:
    records = await solve(["conda-forge"], PACKAGES, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1]))
