"""The time of the whole answer beside one cv.glmnet of the same family, on real studies.

The whole answer is the fit, its summary and an averaged prediction, once the kernels are compiled.
"""

import time
import warnings

import numpy as np

import qutsparse as qs

from . import studies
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


def main():
    arguments = study_parser(__doc__, runs=5).parse_args()
    warnings.simplefilter("ignore")
    print_header("Study", "cv.glmnet, s", "Two cores, s", "Ratio", "One core, s", "Ratio")
    ratios = []
    for name in STUDIES:
        sample = studies.study(name)
        theirs = np.median(glmnet(sample, arguments.runs))
        ours(sample, 0, 2)
        seeds = range(arguments.seed, arguments.seed + arguments.runs)
        seconds = [np.median([ours(sample, seed, cores) for seed in seeds]) for cores in (2, 1)]
        ratios.append(np.array(seconds) / theirs)
        cells = [f"{value:.2f}" for own in seconds for value in (own, own / theirs)]
        print_row(name, f"{theirs:.2f}", *cells)
    two, one = np.exp(np.log(ratios).mean(axis=0))
    print_row("Geometric mean", "", "", f"{two:.2f}", "", f"{one:.2f}")


if __name__ == "__main__":
    main()
