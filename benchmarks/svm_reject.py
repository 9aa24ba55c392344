"""Held-out error against reject rate on real data: the double hinge, and a calibrated SVC.

A reject costs d and an error costs 1. Each run holds out a stratified quarter of the rows. Both
methods use a Gaussian kernel and cross-validate C on the rest. The peer rejects when Platt's
probability lies between d and 1 - d.
"""

import argparse
from functools import partial

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qutsparse as qs

REJECT_COSTS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05)
FOLDS = 5
REJECTED = 0.5  # in place of a class, 0 or 1


def split(y, X, rng):
    seed = int(rng.integers(2**31))
    X, X_new, y, y_new = train_test_split(X, y, test_size=0.25, stratify=y, random_state=seed)
    return qs.studies.Sample(y, X, X_new=X_new, truth_new=y_new)


def double_hinge(sample):
    """The held-out decisions, with a row for each reject cost."""
    decisions = []
    for d in REJECT_COSTS:
        options = {"loss": "double_hinge", "interval": (d, 1 - d)}
        model = qs.SupportVectorMachine(sample.y, sample.X, **options)
        called = model.fit(folds=FOLDS, seed=sample.seed, n_jobs=1).predict(sample.X_new)
        decisions.append(np.where(called == "reject", REJECTED, called))
    return Decisions(np.array(decisions, dtype=float))


def calibrated_svc(sample):
    machine = make_pipeline(StandardScaler(), SVC(gamma="auto"))
    search = GridSearchCV(machine, {"svc__C": 10.0 ** np.arange(-1, 3.1, 0.5)}, cv=FOLDS)
    best = search.fit(sample.X, sample.y).best_estimator_
    platt = CalibratedClassifierCV(best, cv=FOLDS, ensemble=False).fit(sample.X, sample.y)
    p, d = platt.predict_proba(sample.X_new)[:, 1], np.array(REJECT_COSTS)[:, None]
    return Decisions(np.select([p > 1 - d, p <= d], [1.0, 0.0], REJECTED))


class Decisions:
    """A method's answer to the study. It selects no features."""

    support = ()

    def __init__(self, called):
        self.called = called


def rate(kind, step, answer, sample):
    called = answer.called[step]
    rejected, wrong = np.mean(called == REJECTED), np.mean(called == 1 - sample.truth_new)
    return {"reject": rejected, "error": wrong, "cost": wrong + REJECT_COSTS[step] * rejected}[kind]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    runs = parser.parse_args().runs
    sets = {
        "hess_pcr": [part.to_numpy() for part in qs.datasets.load_hess_pcr()],
        "breast cancer": load_breast_cancer(return_X_y=True)[::-1],
    }
    methods = {"ours": double_hinge, "SVC": calibrated_svc}
    kinds, steps = ("reject", "error", "cost"), range(len(REJECT_COSTS))
    study = qs.studies.run(
        {name: partial(split, *data) for name, data in sets.items()},
        methods,
        repetitions=runs,
        measures={f"{kind} {k}": partial(rate, kind, k) for kind in kinds for k in steps},
    )
    table = study.table.set_index(["scenario", "method"])
    columns = [(method, kind) for method in methods for kind in kinds]
    print(f"Shares of the held-out rows (standard error over {runs} splits of the same data).\n")
    print(f"| Data | d | {' | '.join(f'{method}: {kind}' for method, kind in columns)} |")
    print("|---" * (len(columns) + 2) + "|")
    for name in sets:
        for k, d in enumerate(REJECT_COSTS):
            cells = [
                "{:.3f} ({:.3f})".format(
                    *table.loc[name, method][[f"{kind} {k}", f"{kind} {k}_se"]]
                )
                for method, kind in columns
            ]
            print(f"| {name} | {d} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
