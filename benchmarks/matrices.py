"""The real data sets, from the folder that QUTSPARSE_DATA names."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

NKI70_COVARIATES = ["Diam", "N", "ER", "Grade", "Age"]
# Each table's family, and its columns that are no features, with the response first.
TABLES = {
    "gasoline": ("gaussian", ["octane"]),
    "riboflavin": ("gaussian", ["q_RIBFLV", "sample"]),
    "golub": ("binomial", ["aml"]),
    "alon": ("binomial", ["tissue"]),
    "khan": ("multinomial", ["tumour"]),
    "sorlie_survival": ("cox", ["time", "event"]),
    "nki70": ("cox", ["time", "event", *NKI70_COVARIATES]),
    "hess_pcr": ("binomial", ["pcr"]),
    "n3_finemapping": ("gaussian", ["trait"]),
    "wheat": ("gaussian", ["yield"]),
    "bardet": ("gaussian", ["trim32"]),
    "birthwt": ("gaussian", ["bwt"]),
    "concrete": ("gaussian", ["compressive_strength"]),
}
NAMES = [*TABLES, "mice", "plink_sample"]


@cache
def table(name):
    return pd.read_csv(Path(os.environ["QUTSPARSE_DATA"]) / f"{name}.csv.gz")


@cache
def features(name):
    """The features as an array. A missing genotype gets its variant's mean."""
    if name in TABLES:
        return table(name).drop(columns=TABLES[name][1]).to_numpy(float)
    from bed_reader import open_bed

    X = open_bed(Path(os.environ["QUTSPARSE_DATA"]) / f"{name}.bed").read(dtype="float64")
    return np.where(np.isnan(X), np.nanmean(X, axis=0), X)
