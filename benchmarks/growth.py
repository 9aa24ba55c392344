"""How the whole answer's time and memory grow with ten times the columns or the rows.

There are ten linear needles. Memory is the peak of the arrays that are allocated beyond the input,
as `tracemalloc` counts them.
"""

import tracemalloc
import warnings

import numpy as np

import qutsparse as qs

from . import whole_answer
from .runs import study_parser
from .tables import print_header, print_row

SIZES = [((100, 20_000), (100, 200_000)), ((1000, 1000), (10_000, 1000))]


def median_seconds(sample, seeds):
    whole_answer.ours(sample, 0, 2)
    return np.median([whole_answer.ours(sample, seed, 2) for seed in seeds])


def peak_megabytes(sample):
    tracemalloc.start()
    whole_answer.ours(sample, 0, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    arguments = study_parser(__doc__, runs=3).parse_args()
    warnings.simplefilter("ignore")
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    print_header("From", "Seconds", "To", "Seconds", "Ratio", "MB of the input", "MB beyond it")
    for shapes in SIZES:
        small, large = (qs.studies.scenario("L10", n=n, p=p)(arguments.seed) for n, p in shapes)
        before = median_seconds(small, seeds)
        after = median_seconds(large, seeds)
        print_row(
            *("{:,} x {:,}".format(*small.X.shape), f"{before:.2f}"),
            *("{:,} x {:,}".format(*large.X.shape), f"{after:.2f}"),
            *(f"{after / before:.1f}", round(large.X.nbytes / 1e6), round(peak_megabytes(large))),
        )


if __name__ == "__main__":
    main()
