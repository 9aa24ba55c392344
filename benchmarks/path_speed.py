"""Lasso and group-lasso paths beside glmnet and adelie.

Every path solves the same 100 penalties on the same standardised columns. "Excess" is a path's
largest relative distance above the minimum of the objective. The peers run at their defaults, each
in a process of its own. Ours runs at its default, and at the loosest `tol` whose excess is no more
than either peer's: that row is the one at equal objective. Our time includes checking and
standardising the input. The solvers take turns, so that a drift in the machine's speed hits all.
"""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import qutsparse as qs

from .tables import milliseconds, print_header, print_row
from .timing import GLMNET, PEERS, riboflavin, simulated, time_ours, time_peer

TOLERANCES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)


def correlated(n, p):
    return simulated("L10", n=n, p=p, correlation=0.5, noise_sd=3)


# Each is a name, the data and the number of consecutive columns in a group.
PATHS = [
    ("riboflavin, lasso", riboflavin, 1),
    ("riboflavin, groups of 4", riboflavin, 4),
    ("500 x 10,000, lasso", partial(correlated, 500, 10_000), 1),
    ("500 x 10,000, groups of 5", partial(correlated, 500, 10_000), 5),
    ("5,000 x 200, lasso", partial(correlated, 5000, 200), 1),
]


def path_row(name, y, X, size, arguments):
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    options = {"penalty": "group", "groups": np.arange(X.shape[1]) // size} if size > 1 else {}
    exact = qs.SparseLinear(y, X, loss="squared", **options).path(tol=1e-6)
    lams = exact.lams

    def excess(coef):
        squares = np.mean((y - y.mean() - coef @ X.T) ** 2, axis=1) / 2
        norms = np.linalg.norm(coef.reshape(len(coef), -1, size), axis=2).sum(axis=1)
        objective = squares + lams[: len(coef)] * np.sqrt(size) * norms
        return np.max(objective / exact.table["objective"].to_numpy()[: len(coef)] - 1)

    def ours(**accuracy):
        return qs.SparseLinear(y, X, loss="squared", **options).path(lams, **accuracy)

    def time_path(runs, **accuracy):
        seconds, path = time_ours(partial(ours, **accuracy), runs)
        return seconds, path.params.to_numpy()

    peers = {}
    if size == 1:
        peers["glmnet"] = partial(time_peer, GLMNET, y, X, lams=lams)
    if arguments.adelie:
        adelie = [arguments.adelie, PEERS / "adelie_path.py"]
        peers["adelie"] = partial(time_peer, adelie, y, X, lams=lams, options=[size])
    closest = min((excess(timer(1)[1]) for timer in peers.values()), default=0)
    equal = next((t for t in TOLERANCES if excess(ours(tol=t).params.to_numpy()) <= closest), None)
    timers = peers | {"ours, default": time_path}
    if equal:
        timers[f"ours, tol={equal}"] = partial(time_path, tol=equal)

    seconds, above = {label: np.empty(0) for label in timers}, {}
    for _ in range(arguments.rounds):
        for label, timer in timers.items():
            times, coef = timer(arguments.runs)
            seconds[label], above[label] = np.append(seconds[label], times), excess(coef)
    fastest = min((np.median(seconds[peer]) for peer in peers), default=np.nan)
    for label, times in seconds.items():
        ratio = np.median(times) / fastest
        print_row(name, label, milliseconds(times), f"{ratio:.2f}", f"{above[label]:.0e}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--runs", type=int, default=5, help="of each solver in a round")
    parser.add_argument("--adelie", metavar="PYTHON", help="the Python of adelie's environment")
    arguments = parser.parse_args()
    print(f"Medians of {arguments.rounds * arguments.runs} warm runs, with standard errors.")
    print_header("Path", "Solver", "ms", "Ratio to the faster peer", "Excess")
    # BLAS threads keep spinning after the products that check a path, into the run timed next.
    with threadpool_limits(1):
        for name, make, size in PATHS:
            path_row(name, *make(), size, arguments)


if __name__ == "__main__":
    main()
