"""Counts, trials, matching, grades and survival: false alarms, recovery, intervals and speed."""

import warnings
from functools import partial

import numpy as np
from joblib import Parallel, delayed

import qutsparse as qs
from qutsparse.baselines.glmnet import Glmnet
from qutsparse.baselines.rule import Task

from . import matrices
from .outcome_designs import DESIGNS
from .runs import study_parser
from .tables import print_header, print_row
from .timing import time_ours

MODELS = {"network": qs.SparseNetwork, "lasso": qs.SparseLinear, "additive": qs.SparseAdditive}
PLAIN = {
    "gaussian": lambda rng, X, score: (X, score + rng.standard_normal(len(X)), {}),
    "two classes": lambda rng, X, score: (
        X,
        score + rng.logistic(size=len(X)) > 0,
        {"family": "binomial"},
    ),
}
# The slopes that the default network finds about half of the time, in 200 x 300.
WEAK = {
    "gaussian": 0.27,
    "two classes": 0.58,
    "poisson, overdispersed, offsets": 0.33,
    "negative binomial, offsets": 0.24,
    "trials, overdispersed": 0.3,
    "matched 1:4": 0.72,
    "grades": 0.5,
    "strata, ties": 0.33,
    "episodes": 0.35,
}


def model_of(design, rng, X, score, model="network"):
    warnings.simplefilter("ignore")
    X, y, arguments = (PLAIN.get(design) or DESIGNS[design][0])(rng, X, score)
    return MODELS[model](y, X, **arguments)


def over_runs(task, arguments, runs=None):
    seeds = ([arguments.seed, run] for run in range(runs or arguments.runs))
    return np.array(
        Parallel(arguments.jobs)(delayed(task)(np.random.default_rng(s)) for s in seeds)
    )


def share(flags):
    return f"{np.mean(flags):.3f} ± {np.std(flags) / np.sqrt(len(flags)):.3f}"


def nulls(arguments):
    print_header(f"Any needle in {arguments.matrix}", *arguments.models)
    X = matrices.features(arguments.matrix)
    for design in arguments.designs or DESIGNS:

        def alarm(rng, model, design=design):
            return bool(model_of(design, rng, X, np.zeros(len(X)), model).fit(n_jobs=1).needles)

        tasks = (partial(alarm, model=model) for model in arguments.models)
        print_row(design, *(share(over_runs(task, arguments)) for task in tasks))


def line_and_u(design, rng, columns=300):
    X = rng.standard_normal((200, columns))
    u = (np.abs(X[:, 2]) - np.sqrt(2 / np.pi)) / np.sqrt(1 - 2 / np.pi)
    return model_of(design, rng, X, DESIGNS[design][1] * (X[:, 1] + u))


def glmnet(model):
    """The needles of cv.glmnet at lambda.1se and lambda.min."""
    return [rule.needles for rule in Glmnet().fit(Task(model.design, model.design))]


def recovery(arguments):
    print_header("Exact recovery", "Strength", "qutsparse", "glmnet, 1se", "glmnet, min")
    for design in arguments.designs or DESIGNS:

        def ours(rng, design=design):
            return set(line_and_u(design, rng).fit(n_jobs=1).needles) == {"x2", "x3"}

        def theirs(rng, design=design):
            return [set(own) == {"x2", "x3"} for own in glmnet(line_and_u(design, rng))]

        peer = over_runs(theirs, arguments, arguments.peer_runs).T if arguments.peer_runs else ()
        print_row(design, DESIGNS[design][1], share(over_runs(ours, arguments)), *map(share, peer))


def intervals(arguments):
    print_header("Outcome", "Slope", "Model", "Selected", "Covered", "Width over the slope")
    for design in arguments.designs or WEAK:
        for slope, model in (
            (WEAK[design] * k, m) for k in arguments.times for m in arguments.models
        ):

            def ends(rng, design=design, slope=slope, model=model):
                X = rng.standard_normal((200, 300))
                res = model_of(design, rng, X, slope * X[:, 1], model).fit(n_jobs=1)
                return res.effects()[["low", "high"]].reindex(["x2"]).to_numpy()[0]

            found = over_runs(ends, arguments)
            low, high = found[selected := np.isfinite(found[:, 0])].T
            covered, width = share((low <= slope) & (slope <= high)), np.median(high - low) / slope
            print_row(
                design, f"{slope:g}", model, f"{selected.mean():.2f}", covered, f"{width:.2f}"
            )


def speed(arguments):
    print_header("200 x 4000", "cv.glmnet, ms", "One core", "Ratio", "Two cores", "Ratio")
    for design in arguments.designs or DESIGNS:
        model = line_and_u(design, np.random.default_rng(arguments.seed), 4000)
        theirs, cells = time_ours(lambda model=model: glmnet(model), 1)[0], []
        for cores in (1, 2):
            ours = time_ours(lambda model=model, cores=cores: model.fit(n_jobs=cores), 3)[0]
            cells += [f"{1e3 * np.median(ours):,.0f}", f"{np.median(ours) / theirs[0]:.2f}"]
        print_row(design, f"{1e3 * theirs[0]:,.0f}", *cells)


PARTS = {part.__name__: part for part in (nulls, recovery, intervals, speed)}


def main():
    parser = study_parser(__doc__, runs=500)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--designs", nargs="+")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--matrix", choices=matrices.NAMES, default="sorlie_survival")
    parser.add_argument("--peer-runs", type=int, default=20)
    parser.add_argument("--times", nargs="+", type=float, default=[1, 3], help="the weak slope")
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
