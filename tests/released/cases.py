"""Seeded fits whose results are stored. `python tests/released/cases.py NAME` prints a set."""

import json
import sys
from functools import partial
from itertools import product

import numpy as np

import qutsparse as qs

FAMILIES = ("gaussian", "binomial", "multinomial", "cox")
N, P = 120, 24


def data(family, curved=False):
    """The response, correlated features, and the family's arguments."""
    rng = np.random.default_rng(FAMILIES.index(family))
    X = rng.standard_normal((N, P)) + 0.5 * rng.standard_normal((N, 1))
    score = 2 * X[:, 0] - 2 * X[:, 1] + curved * (3 * abs(X[:, 2] - X[:, 3]) - 3) + 0.5 * X[:, -1]
    if family == "gaussian":
        return score + rng.standard_normal(N), X, {}
    if family == "cox":
        times = np.ceil(20 * rng.exponential(np.exp(-score)))
        return times, X, {"family": family, "status": rng.random(N) < 0.8}
    cuts = [0] if family == "binomial" else [-1, 1]
    return np.digitize(score + rng.logistic(size=N), cuts), X, {"family": family}


STUDIES = {
    "plain": {},
    "covariate": {"unpenalized": [P - 1], "adjust": "linear"},
    "spline": {"unpenalized": [P - 1]},
    "groups": {"groups": np.arange(P) // 2},
    "batches": {"strata": np.arange(N) % 3},
    "clusters": {"clusters": np.arange(N) // 2},
    "weights": {"weights": 1 + np.arange(N) % 2 / 4},
}


def selecting(model, family, study="plain", curved=False, fit=None, **own):
    y, X, arguments = data(family, curved)
    res = getattr(qs, model)(y, X, **arguments, **STUDIES[study], **own).fit(**fit or {})
    scores = np.ravel(res.predict(X[:3], which="linear"))
    return [res.lam, res.objective, *np.flatnonzero(res.support), *scores]


def threshold(family, study):
    y, X, arguments = data(family)
    found = qs.qut(X, y, draws=1000, **arguments, **STUDIES[study])
    return [found.lam, found.observed]


def path(family):
    y, X, arguments = data(family)
    table = qs.SparseLinear(y, X, **arguments).path(steps=4, ratio=0.1, folds=3, tol=1e-8).table
    return table[["lam", "objective", "cv_error"]].to_numpy().ravel()


def comparison(family):
    y, X, arguments = data(family)
    res = qs.SparseLinear(y, X, **arguments).fit(lam=3)
    table = res.compare("lasso_qut", folds=3).table
    return table.iloc[:2].drop(columns="seconds").to_numpy().ravel()


def machine(family, **own):
    y, X, _ = data(family)
    res = qs.SupportVectorMachine(y, X[:, :4], **own).fit(C=1, tol=1e-9)
    return [res.objective, *np.ravel(res.predict(X[:3, :4], which="linear"))]


def cases(function, *choices, **settings):
    words = [f"{name}={value}" for name, value in settings.items()]
    return {
        " ".join([function.__name__, *chosen, *words]): partial(function, *chosen, **settings)
        for chosen in product(*choices)
    }


LINEAR, NETWORK, NUMERIC = ["SparseLinear"], ["SparseNetwork"], ["gaussian"]
SETS = {
    # Made by release 0.1.0. Only the correction of a wrong result may move one.
    "0.1.0": {
        **cases(threshold, FAMILIES, STUDIES),
        **cases(selecting, [*LINEAR, "SparseAdditive"], FAMILIES, ["plain", "spline", "groups"]),
        **cases(selecting, LINEAR, FAMILIES, ["weights", "batches"], fit={"lam": 3}),
        **cases(selecting, LINEAR, FAMILIES, ["groups"], penalty="coop"),
        **cases(selecting, LINEAR, FAMILIES, penalty="adaptive"),
        **cases(selecting, LINEAR, FAMILIES, penalty="ridge", fit={"lam": 3}),
        **cases(selecting, LINEAR, FAMILIES, penalty="subset", size=2),
        **cases(selecting, LINEAR, NUMERIC, penalty="lhalf", fit={"lam": 2}),
        **cases(selecting, LINEAR, NUMERIC, loss="squared"),
        **cases(selecting, NETWORK, FAMILIES, method="paper", hidden=1),
        **cases(path, FAMILIES),
        **cases(comparison, FAMILIES),
        **cases(machine, ["binomial", "multinomial"]),
        **cases(machine, ["binomial"], loss="double_hinge", kernel="linear"),
        **cases(machine, ["binomial"], kernel=["linear", "gaussian"]),
    },
    # These move only when the method is changed on purpose.
    "default_method": {
        **cases(selecting, NETWORK, FAMILIES, STUDIES, curved=True),
        **cases(selecting, LINEAR, FAMILIES, STUDIES, penalty="concave"),
    },
}

if __name__ == "__main__":
    results = {name: [float(f"{x:.7g}") for x in run()] for name, run in SETS[sys.argv[1]].items()}
    print("{\n" + ",\n".join(json.dumps({k: v})[1:-1] for k, v in results.items()) + "\n}")
