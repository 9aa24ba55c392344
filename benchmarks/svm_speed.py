"""The hinge machine with a Gaussian kernel against scikit-learn's SVC, on 10,000 rows.

Both run at their default tolerance. The objective of each is recomputed from its coefficients,
and the last column shows that ours is no worse.
"""

import argparse
import time
from functools import partial

import numpy as np
from sklearn.datasets import make_classification, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import qutsparse as qs
from qutsparse.kernels.threads import serial_blas

ROWS = 10_000


def interaction(features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, features))
    return X, X[:, 0] + X[:, 0] * X[:, 1] + 0.5 * rng.normal(size=ROWS) > 0


def clusters(features, **options):
    return make_classification(ROWS, features, random_state=0, **options)


# Each is a name, the data and C: few and many features, and few and many support vectors. At
# C = 100 almost none of them lies at a bound, which is the hardest case.
CASES = [
    ("moons, 2 features", partial(make_moons, ROWS, noise=0.3, random_state=0), 1),
    ("interaction, 10 features", partial(interaction, 10), 1),
    ("interaction, 10 features", partial(interaction, 10), 10),
    ("interaction, 30 features", partial(interaction, 30), 100),
    ("clusters, 20 features", partial(clusters, 20), 1),
    ("clean clusters, 20 features", partial(clusters, 20, class_sep=3, flip_y=0), 1),
    ("clusters, 100 features", partial(clusters, 100, n_informative=20), 1),
]


def objective(X, y, cost, rows, coefficients, intercept):
    blocks = np.array_split(X, 20)
    score = np.concatenate([rbf_kernel(block, X[rows]) @ coefficients for block in blocks])
    hinge = np.maximum(1 - np.where(y, 1, -1) * (score + intercept), 0)
    return coefficients @ score[rows] / 2 + cost * hinge.sum()


def measure(X, y, cost, runs):
    """Seconds for SVC, for ours on one core and on all; and the last fit of each."""
    jobs = [
        lambda: SVC(C=cost, gamma="auto").fit(X, y),
        lambda: qs.SupportVectorMachine(y, X).fit(C=cost, n_jobs=1),
        lambda: qs.SupportVectorMachine(y, X).fit(C=cost),
    ]
    seconds, fits = np.empty((len(jobs), runs)), [None] * len(jobs)
    for run in range(runs):
        for k, job in enumerate(jobs):
            start = time.perf_counter()
            fits[k] = job()
            seconds[k, run] = time.perf_counter() - start
    return seconds, fits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    X, y = interaction(10)
    qs.SupportVectorMachine(y[:2000], X[:2000]).fit(C=100)
    print(f"Median seconds (standard error) of {arguments.runs} runs.\n")
    print(
        "| Data | C | Support vectors | SVC | Ours, one core | Ours, all cores "
        "| Ratio, one core | Ratio, all cores | Our objective / SVC's - 1 |"
    )
    print("|---" * 9 + "|")
    for name, make, cost in CASES:
        X, y = make()
        X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
        with serial_blas():
            seconds, (peer, res, _) = measure(X, y, cost, arguments.runs)
            ours = objective(X, y, cost, res.support_rows, res.coefficients[0], res.intercept)
            theirs = objective(X, y, cost, peer.support_, peer.dual_coef_[0], peer.intercept_)
        medians = np.median(seconds, axis=1)
        errors = seconds.std(axis=1, ddof=1) / np.sqrt(arguments.runs)
        cells = [name, str(cost), str(res.n_support)]
        cells += [f"{m:.3f} ({e:.3f})" for m, e in zip(medians, errors, strict=True)]
        cells += [f"{median / medians[0]:.2f}" for median in medians[1:]]
        print(f"| {' | '.join(cells)} | {ours / theirs - 1:+.1e} |", flush=True)


if __name__ == "__main__":
    main()
