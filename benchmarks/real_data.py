"""Needles and held-out accuracy beside cv.glmnet on three public data sets.

Accuracy is the AUC, or the concordance for survival, averaged over ten shared folds with every
method redone in each. The aim is glmnet's accuracy within one of its standard errors, with at most
a third of its features. The files are read from the folder that QUTSPARSE_DATA names.
"""

import argparse
import os
from pathlib import Path

import pandas as pd

import qutsparse as qs

from .tables import print_header, print_row

# Each is the response and the model's other arguments.
DATA = {
    "golub": ("aml", {"family": "binomial"}),
    "hess_pcr": ("pcr", {"family": "binomial"}),
    "sorlie_survival": ("time", {"family": "cox", "status": "event"}),
}
OTHERS = ["lasso", "adaptive", "concave", "additive"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    print_header(
        "Data", "Method", "Needles", "Accuracy", "Deviance", "Aim against 1se", "Aim against min"
    )
    for name, (response, options) in DATA.items():
        frame = pd.read_csv(Path(os.environ["QUTSPARSE_DATA"]) / f"{name}.csv.gz")
        model = qs.SparseNetwork(frame.pop(response), frame, **options)
        res = model.fit(seed=arguments.seed, n_jobs=arguments.jobs)
        table = res.compare([*map(qs.studies.method, OTHERS), "glmnet"], folds=10).table
        table = table.rename(index={"qutsparse": "network"})
        table.columns = table.columns.str.replace("auc|concordance", "accuracy", regex=True)
        peers = table.loc[["glmnet_1se", "glmnet_min"]]
        for row in table.itertuples():
            verdicts = ["" if row.Index in peers.index else aim(row, p) for p in peers.itertuples()]
            accuracy = f"{row.accuracy:.3f} ± {row.accuracy_se:.3f}"
            error = f"{row.error:.2f} ± {row.error_se:.2f}"
            print_row(name, row.Index, row.n_needles, accuracy, error, *verdicts)


def aim(row, peer):
    misses = {
        "less accurate": not row.accuracy >= peer.accuracy - peer.accuracy_se,
        "too many": 3 * row.n_needles > peer.n_needles,
    }
    return ", ".join(words for words, missed in misses.items() if missed) or "met"


if __name__ == "__main__":
    main()
