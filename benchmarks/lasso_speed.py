"""The lasso at the threshold against cv.glmnet, and paths against glmnet and adelie.

Every path solves the same 100 penalties on the same standardised columns. "Excess" is a path's
largest relative distance above the minimum of the objective. The peers run at their defaults, each
in a process of its own. Ours runs at its default, and at the loosest `tol` whose excess is no more
than either peer's: that row is the one at equal objective. Our time includes checking and
standardising the input.
"""

import argparse
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import qutsparse as qs

PEERS = Path(__file__).parent / "peers"
TOLERANCES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)


def riboflavin():
    return tuple(part.to_numpy() for part in qs.datasets.load_riboflavin())


def simulated(n, p, correlation):
    sample = qs.studies.scenario("L10", n=n, p=p, correlation=correlation, noise_sd=3)(0)
    return sample.y, sample.X


# Each is a name, the data and the number of consecutive columns in a group.
PATHS = [
    ("riboflavin, lasso", riboflavin, 1),
    ("riboflavin, groups of 4", riboflavin, 4),
    ("500 x 10,000, lasso", partial(simulated, 500, 10_000, 0.5), 1),
    ("500 x 10,000, groups of 5", partial(simulated, 500, 10_000, 0.5), 5),
    ("5,000 x 200, lasso", partial(simulated, 5000, 200, 0.5), 1),
]


def time_ours(job, arguments):
    clock = time.process_time if arguments.cpu else time.perf_counter
    answer, seconds = job(), []
    for _ in range(arguments.runs):
        start = clock()
        job()
        seconds.append(clock() - start)
    return np.array(seconds), answer


def time_peer(command, job, y, X, lams, arguments):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in {"y": y, "x": X.T, "lams": lams}.items():
            np.asarray(values, dtype=float).tofile(folder / file)
        settings = [job, arguments.runs, "cpu" if arguments.cpu else "wall"]
        subprocess.run([*command, folder, *map(str, settings)], check=True)
        return np.fromfile(folder / "seconds"), np.fromfile(folder / "coef").reshape(-1, X.shape[1])


def shown(seconds):
    error = 1.253 * seconds.std(ddof=1) / np.sqrt(len(seconds))  # of a median
    return f"{1e3 * np.median(seconds):.1f} ± {1e3 * error:.1f}"


def threshold_row(glmnet, arguments):
    y, X = riboflavin()
    peer = time_peer(glmnet, "cv", y, X, [], arguments)[0]
    print("| Lasso with the threshold, riboflavin | ms | Ratio |\n|---|---|---|")
    print(f"| cv.glmnet | {shown(peer)} | |")
    for label, n_jobs in (("one core", 1), ("all cores", None)):
        ours = time_ours(lambda n=n_jobs: qs.SparseLinear(y, X).fit(n_jobs=n), arguments)[0]
        print(f"| ours, {label} | {shown(ours)} | {np.median(ours) / np.median(peer):.3f} |")


def path_row(name, y, X, size, glmnet, arguments):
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

    peers = {}
    if size == 1:
        peers["glmnet"] = time_peer(glmnet, "path", y, X, lams, arguments)
    if arguments.adelie:
        adelie = [arguments.adelie, PEERS / "adelie_path.py"]
        peers["adelie"] = time_peer(adelie, size, y, X, lams, arguments)
    rows = [(peer, seconds, excess(coef)) for peer, (seconds, coef) in peers.items()]
    fastest = min((np.median(row[1]) for row in rows), default=np.nan)
    closest = min((row[2] for row in rows), default=0)
    equal = next((t for t in TOLERANCES if excess(ours(tol=t).params.to_numpy()) <= closest), None)
    for label, accuracy in (("ours, default", {}), (f"ours, tol={equal}", {"tol": equal})):
        if equal or not accuracy:
            seconds, path = time_ours(partial(ours, **accuracy), arguments)
            rows.append((label, seconds, excess(path.params.to_numpy())))
    for label, seconds, above in rows:
        ratio = np.median(seconds) / fastest
        print(f"| {name} | {label} | {shown(seconds)} | {ratio:.2f} | {above:.0e} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--adelie", metavar="PYTHON", help="the Python of adelie's environment")
    arguments = parser.parse_args()
    glmnet = ["Rscript", PEERS / "glmnet_path.R"]
    print(f"Medians of {arguments.runs} warm runs, with standard errors.\n")
    threshold_row(glmnet, arguments)
    print("\n| Path | Solver | ms | Ratio to the faster peer | Excess |\n|---|---|---|---|---|")
    for name, make, size in PATHS:
        path_row(name, *make(), size, glmnet, arguments)


if __name__ == "__main__":
    main()
