"""The time of the whole answer beside one cv.glmnet of the same family, and beside susieR.

The whole answer is the fit, its summary and an averaged prediction, once the kernels are compiled.
"""

import time
import warnings

import numpy as np

import qutsparse as qs
from qutsparse.families import FAMILIES

from . import studies
from .findings import susie
from .runs import study_parser
from .tables import print_header, print_row
from .timing import run_r_peer

STUDIES = ("riboflavin", "IDV", "wheat", "golub", "crc", "khan", "sorlie_survival")


def ours(sample, seed, cores):
    start = time.perf_counter()
    res = qs.SparseNetwork(sample.y, sample.X, **sample.arguments).fit(seed=seed, n_jobs=cores)
    res.summary()
    res.predict(sample.X, average=True)
    return time.perf_counter() - start


def glmnet(sample, runs):
    response = qs.SparseNetwork(sample.y, sample.X, **sample.arguments).design.response
    given = {"y": response.values, "x": np.transpose(sample.X)} | response.extras
    return np.frombuffer(run_r_peer("cv.R", given, ["seconds"], response.family, runs)[0])


def many_needles(count, n, p):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, p))
    return qs.studies.Sample(0.5 * X[:, :count].sum(axis=1) + rng.standard_normal(n), X)


def many_times():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((8000, 200))
    y, arguments = FAMILIES["cox"].draw(rng, 0.2 * X[:, :10].sum(axis=1), np.zeros(8000))
    return qs.studies.Sample(y, X, arguments=arguments)


JOBS = {
    "6 needles in 600 x 500": lambda: many_needles(6, 600, 500),
    "60 needles in 600 x 500": lambda: many_needles(60, 600, 500),
    "150 needles in 2,000 x 1,000": lambda: many_needles(150, 2000, 1000),
    "Survival on 8,000 x 200": many_times,
}


def timed(name, sample, seeds):
    """Print a row, and give our ratios to cv.glmnet on two cores and on one."""
    theirs = np.median(glmnet(sample, len(seeds)))
    numeric = sample.arguments.get("family", "gaussian") == "gaussian" and name in STUDIES
    of_susie = f"{np.median(susie(sample.X, [sample.y] * len(seeds))[0]):.2f}" if numeric else ""
    if name in STUDIES:
        ours(sample, 0, 2)
    seconds = [np.median([ours(sample, seed, cores) for seed in seeds]) for cores in (2, 1)]
    cells = [f"{value:.2f}" for own in seconds for value in (own, own / theirs)]
    print_row(name, f"{theirs:.2f}", of_susie, *cells)
    return np.array(seconds) / theirs


def main():
    arguments = study_parser(__doc__, runs=5).parse_args()
    warnings.simplefilter("ignore")
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    print_header(
        "Study", "cv.glmnet, s", "susieR, s", "Two cores, s", "Ratio", "One core, s", "Ratio"
    )
    ratios = [timed(name, studies.study(name), seeds) for name in STUDIES]
    two, one = np.exp(np.log(ratios).mean(axis=0))
    print_row("Geometric mean", "", "", "", f"{two:.2f}", "", f"{one:.2f}")
    for name, make in JOBS.items():
        timed(name, make(), seeds[:1])


if __name__ == "__main__":
    main()
