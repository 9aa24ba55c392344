"""A penalised model along a path, its cross-validation, and the choice of its penalty."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from ..design.folds import make_folds, mean_over_folds
from ..errors import InputError
from ..fitted.path import Steps
from ..kernels.threads import thread_count, thread_map
from ..options import FitOptions
from ..progress import progress_bar
from ..solvers.linear.objective import Point
from .penalised import PATH_TOLERANCE, Grid, Penalised, Setup
from .selecting import Solved, slopes_and_means

_STEPS_PER_TASK = 10  # threads hand back this often, so that Ctrl-C is heard
_SPARE_VALUES = 2.5e7  # each fold in progress holds a copy of the features
_THREADED_VALUES = 5e5  # with less data the time goes to Python, which threads do not share


def solve_penalised(model: Penalised, options: FitOptions) -> Solved:
    """At the threshold, at a given `lam`, or at the step of the path that predicts best."""
    setup = model.setup(options)
    if options.lam == "cv" or (options.lam is None and not model.has_threshold):
        rough = replace(model, tol=max(model.tol, PATH_TOLERANCE))
        points, path = trace(rough, setup, Grid(), options, validate=True)
        best = points[path.step_min]
        solver = model.solver(setup)
        if solver.convex:  # the path was solved only roughly
            best = model.objective.at_lam(solver, best.lam, best.solution.t)
        return model.solved(setup, best, path=path)
    if options.folds is not None:
        raise InputError("folds= is for cross-validation. Add lam='cv'.")
    if isinstance(options.lam, float):
        return model.solved(setup, model.at_lam(setup, options.lam))
    return model.solved(setup, *model.at_threshold(setup, options))


def trace(
    model: Penalised, setup: Setup, grid: Grid, options: FitOptions, *, validate: bool
) -> tuple[list[Point], Steps]:
    """Solve the model at each step of the grid, and with `validate` cross-validate the steps."""
    folds = make_folds(model.design, options.folds, options.seed) if validate else None
    points = []
    with progress_bar(None, "Path", options.progress) as bar:
        for point in model.points(setup, grid):
            points.append(point)
            bar.update()
    path = _steps(model, setup, points)
    if folds is not None:
        path.table["cv_error"], path.table["cv_se"] = _cross_validate(model, folds, points, options)
    return points, path


def _steps(model: Penalised, setup: Setup, points: list[Point]) -> Steps:
    design = model.design
    shape = (len(points), setup.problem.outputs)
    stacked, selected = model.stack(setup, [point.solution for point in points])
    slopes, means = slopes_and_means(design, stacked)
    features = design.features[stacked.used]
    null_loss = design.response.fit(design.nuisance[:0]).deviance / 2 or math.inf
    table = pd.DataFrame({
        "lam": [point.lam for point in points],
        "n_needles": [len(set(features[own].tolist())) for own in selected],
        "explained": [1 - point.solution.loss / null_loss for point in points],
        "objective": [point.objective for point in points],
        "gap": [point.gap for point in points],
        "converged": [point.solution.converged for point in points],
    })  # fmt: skip
    intercepts = stacked.intercept - slopes @ means
    slopes = slopes.reshape(*shape, len(means))
    return Steps(
        table=model.path_table(table),
        inputs=design.inputs(stacked.used),
        classes=design.response.classes,
        slopes=slopes,
        intercepts=intercepts.reshape(shape),
        selected=selected,
        effect=stacked.effect,
        offsets=stacked.intercept,
        covariate_coef=design.covariate_coef(stacked.gamma),
    )


def _cross_validate(
    model: Penalised, folds: np.ndarray, points: list[Point], options: FitOptions
) -> tuple[np.ndarray, np.ndarray]:
    """The mean held-out deviance of a row at each of `points`, and its standard error."""
    count = int(folds.max()) + 1
    size = model.design.matrix.size
    threads = min(thread_count(options.n_jobs), 1 + int(_SPARE_VALUES / size))
    threads = threads if size > _THREADED_VALUES else 1
    quiet = replace(options, progress=False, n_jobs=1 if threads > 1 else options.n_jobs)
    errors: list[list[float]] = [[] for _ in range(count)]
    runs = [_errors(model, folds == fold, points, quiet) for fold in range(count)]

    def advance(fold: int) -> None:
        errors[fold] += next(runs[fold], [])

    with progress_bar(count, "Cross-validation", options.progress) as bar:
        for first in range(0, count, threads):
            batch = range(first, min(first + threads, count))
            for _ in range(0, len(points) + _STEPS_PER_TASK, _STEPS_PER_TASK):
                thread_map(advance, batch, threads)
            bar.update(len(batch))
    weights = np.bincount(folds, model.design.weights)
    return mean_over_folds(np.array(errors) / weights[:, None], weights)


def _errors(
    model: Penalised, held: np.ndarray, points: list[Point], options: FitOptions
) -> Iterator[list[float]]:
    """One fold's deviances, a few steps at a time, with the whole fit redone."""
    design = model.design
    part = replace(model, design=model.design.take(~held))
    setup = part.setup(options)
    response = design.response
    # The covariates keep the whole sample's basis, so that held-out rows get their batch effects.
    setup = replace(setup, problem=replace(setup.problem, nuisance=design.nuisance[:, ~held]))
    solutions = part.repeat(setup, points, part.design.nobs / design.nobs)
    while chunk := list(islice(solutions, _STEPS_PER_TASK)):
        fits = part.stack(setup, chunk)[0]
        used = part.design.inputs(fits.used).read(design.held_out())[0]
        scores = fits.intercept[:, None] + fits.gamma @ design.nuisance + fits.effect.values(used)
        yield [response.held_out_deviance(eta, held) for eta in np.split(scores, len(chunk))]
