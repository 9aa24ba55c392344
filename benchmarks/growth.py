"""How time and memory grow with ten times the columns or the rows, with ten linear needles.

The targets are at most 12 times the time, and memory beyond the input of at most twice the input
plus 300 MB. Memory is the peak of the arrays that a fit allocates, as `tracemalloc` counts them.
"""

import argparse
import tracemalloc

import numpy as np

import qutsparse as qs

from .tables import milliseconds, print_header, print_row
from .timing import time_ours

SIZES = [((100, 20_000), (100, 200_000)), ((1000, 1000), (10_000, 1000))]
MODELS = {
    "network": qs.SparseNetwork,
    "paper": lambda y, X: qs.SparseNetwork(y, X, method="paper"),
    "lasso": qs.SparseLinear,
    "additive": qs.SparseAdditive,
}


def measure(model, n, p, runs):
    """The seconds of each run, and the megabytes used and allowed."""
    sample = qs.studies.scenario("L10", n=n, p=p)(0)
    seconds = time_ours(lambda: model(sample.y, sample.X).fit(), runs)[0]
    tracemalloc.start()
    model(sample.y, sample.X).fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6, 2 * sample.X.nbytes / 1e6 + 300


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=", ".join(MODELS))
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    print_header("Model", "From", "ms", "To", "ms", "Ratio", "MB at the larger", "MB allowed")
    for name in arguments.models:
        for small, large in SIZES:
            before = measure(MODELS[name], *small, arguments.runs)[0]
            after, used, allowed = measure(MODELS[name], *large, arguments.runs)
            print_row(
                *(name, "{:,} x {:,}".format(*small), milliseconds(before)),
                *("{:,} x {:,}".format(*large), milliseconds(after)),
                *(f"{np.median(after) / np.median(before):.1f}", round(used), round(allowed)),
            )


if __name__ == "__main__":
    main()
