"""Many responses, many classes, frames and a second core: medians of warm runs, side by side."""

import argparse
import io
from functools import partial

import numpy as np
import pandas as pd

import qutsparse as qs

from .runs import FRESH_SEED
from .scale import apart, peak_gigabytes
from .tables import milliseconds, print_header, print_row
from .timing import GLMNET, riboflavin, simulated, time_ours, time_peer

HEADER = "Job", "Cores", "Ours, ms", "Peer", "Peer, ms", "Ratio"


def compared(job, cores, ours, peer, theirs):
    ratio = f"{np.median(ours) / np.median(theirs):.2f}"
    print_row(job, cores, milliseconds(ours), peer, milliseconds(theirs), ratio)


def fitted(model, y, X, cores, **options):
    return model(y, X, **options).fit(n_jobs=cores).needles


def many(runs):
    """Half of the responses have two needles."""
    rng = np.random.default_rng(FRESH_SEED)
    X, Y = rng.standard_normal((120, 4000)), rng.standard_normal((120, 200))
    Y[:, :100] += X[:, :100] + X[:, 100:200]
    print_header(*HEADER)
    for name, model in {"network": qs.SparseNetwork, "linear": qs.SparseLinear}.items():
        for cores in (1, 2):
            ours, found = time_ours(
                partial(qs.fit_many, Y, X, name, fdr=None, n_jobs=cores), runs // 7
            )
            each = [time_ours(partial(fitted, model, y, X, cores), 1) for y in Y.T]
            same = sum(a == b[1] for a, b in zip(found.needles.values(), each, strict=True))
            loop = sum(seconds for seconds, _ in each)
            compared(f"`fit_many`, {name}; {same} of 200 agree", cores, ours, "a loop", loop)


def with_classes(classes, n, p):
    rng = np.random.default_rng(FRESH_SEED)
    X = rng.standard_normal((n, p))
    return (X[:, :5] @ rng.standard_normal((5, classes)) + rng.gumbel(size=(n, classes))).argmax(
        1
    ), X


def _classes(count, runs):
    y, X = with_classes(count, 2000, 50)
    cells = []
    for cores in (1, 2):
        job = partial(fitted, qs.SparseNetwork, y, X, cores, family="multinomial")
        cells.append(milliseconds(time_ours(job, runs)[0]))
    qs.SparseNetwork(y, X, family="multinomial").fit().summary()
    return *cells, f"{peak_gigabytes():.2f}"


def classes(runs):
    print_header("Classes", "One core, ms", "Two cores, ms", "GB, with the summary")
    for count in (10, 20, 30):
        print_row(count, *apart(_classes, count, runs // 7))


def peers(runs):
    print_header(*HEADER)
    y, X = riboflavin()
    theirs = time_peer(GLMNET, "cv", y, X, runs)[0]
    frame = pd.read_csv(io.StringIO(pd.DataFrame(X).to_csv(index=False)))
    for name, given in {"an array": X, "`read_csv`": frame}.items():
        for cores in (1, 2):
            ours = time_ours(partial(fitted, qs.SparseNetwork, y, given, cores), runs)[0]
            compared(f"Riboflavin from {name}", cores, ours, "`cv.glmnet`", theirs)
    y, X = with_classes(10, 500, 2000)
    theirs = time_peer(GLMNET, "classes", y, X, runs // 4)[0]
    for cores in (1, 2):
        job = partial(fitted, qs.SparseLinear, y, X, cores, family="multinomial")
        compared(
            "Lasso, ten classes, 500 x 2,000", cores, time_ours(job, runs)[0], "glmnet", theirs
        )


def _large(n, p, runs):
    y, X = simulated("L10", n=n, p=p)
    return time_ours(partial(fitted, qs.SparseNetwork, y, X, None), runs)[0]


def cores(runs):
    print_header("Job", "One core, ms", "Two cores, ms", "Gain")
    for n, p in ((1000, 20_000), (10_000, 2000), (100, 200_000)):
        one, two = (apart(_large, n, p, runs // 3, cores=count) for count in (1, 2))
        gain = f"{np.median(one) / np.median(two):.2f}"
        print_row(f"{n:,} x {p:,}", milliseconds(one), milliseconds(two), gain)


def main():
    parts = {part.__name__: part for part in (peers, many, classes, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--runs", type=int, default=15, help="fewer are made of long jobs")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.runs)


if __name__ == "__main__":
    main()
