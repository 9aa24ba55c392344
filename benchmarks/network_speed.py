"""The threshold and the whole fit beside their peers: ratios of medians of warm runs.

Our times include checking the input and simulating the threshold. Each peer runs at its defaults
in a process of its own.
"""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import qutsparse as qs

from .tables import milliseconds, print_header, print_row
from .timing import GLMNET, PEERS, riboflavin, simulated, time_ours, time_peer

DRAWS = 10_000


def report(job, peer, peers_seconds, ours, runs):
    """`peers_seconds` holds the peer's times on one core and on all."""
    cells = []
    for n_jobs, theirs in zip((1, None), peers_seconds, strict=True):
        seconds = time_ours(partial(ours, n_jobs=n_jobs), runs)[0]
        cells += [milliseconds(seconds), f"{np.median(seconds) / np.median(theirs):.3g}"]
    print_row(job, peer, milliseconds(peers_seconds[0]), *cells)


def null_simulation(X, runs):
    """The bare product gets as many cores as we do, and a result array that is ready."""
    columns = np.ascontiguousarray(X.T, dtype=np.float32)
    noise = np.random.default_rng(0).standard_normal((len(X), DRAWS), dtype=np.float32)
    product = partial(np.matmul, columns, noise, out=np.zeros((len(columns), DRAWS), np.float32))
    with threadpool_limits(1):
        one_core = time_ours(product, runs)[0]
    seconds = one_core, time_ours(product, runs)[0]
    ours = partial(qs.qut, X, draws=DRAWS)
    report("Null simulation, riboflavin", "float32 product", seconds, ours, runs)


def fitting(model, y, X, starts=None, **options):
    arguments = {} if starts is None else {"starts": starts}
    return lambda n_jobs: model(y, X, **options).fit(n_jobs=n_jobs, **arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--slow-runs", type=int, default=3, help="for peers that take seconds")
    parser.add_argument("--lassonet", metavar="PYTHON", help="a Python that has lassonet")
    arguments = parser.parse_args()
    runs, slow_runs = arguments.runs, arguments.slow_runs
    print_header("Job", "Peer", "Peer, ms", "One core, ms", "Ratio", "All cores, ms", "Ratio")
    y, X = riboflavin()
    null_simulation(X, runs)
    peer = [time_peer(GLMNET, "cv", y, X, runs)[0]] * 2
    for job, ours in {
        "Paper method, 100 starts": fitting(qs.SparseNetwork, y, X, 100, method="paper", hidden=8),
        "Lasso with the threshold": fitting(qs.SparseLinear, y, X),
    }.items():
        report(f"{job}, riboflavin", "`cv.glmnet`", peer, ours, runs)
    y, X = simulated("L10", n=1000, p=20_000)
    peer = [time_peer(GLMNET, "cv", y, X, slow_runs)[0]] * 2
    ours = fitting(qs.SparseNetwork, y, X)
    report("Default network, 1000 x 20,000", "`cv.glmnet`", peer, ours, runs)
    if arguments.lassonet:
        y, X = simulated("P4")
        command = [arguments.lassonet, PEERS / "lassonet_cv.py"]
        peer = [time_peer(command, 16, y, X, slow_runs)[0]] * 2
        ours = fitting(qs.SparseNetwork, y, X)
        report("Default network, P4", "`LassoNetRegressorCV`", peer, ours, runs)


if __name__ == "__main__":
    main()
