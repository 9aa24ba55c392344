"""The held-out deviance at each step of a path, with the whole fit redone in each fold."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ..design.design import Design
from ..kernels.threads import thread_count, thread_map
from ..options import FitOptions
from ..progress import progress_bar
from ..solvers.glm import deviance
from ..solvers.linear.objective import Point
from .nulls import target_of

if TYPE_CHECKING:
    from .penalised import Accuracy, PenalisedModel

STEPS_PER_TASK = 10  # threads hand back this often, so that Ctrl-C is heard
SPARE_BYTES = 2e8  # each fold in progress holds a copy of the features
THREADED_BYTES = 4e6  # with less data the time goes to Python, which threads do not share


class HeldOutDeviance:
    """The deviance of the rows flagged in `held`, from the scores at `rows`.

    A few held-out rows make poor risk sets, so a Cox fold scores what its rows add to the partial
    likelihood of the rest (Verweij and van Houwelingen 1993), and needs every row's score.
    """

    def __init__(self, design: Design, held: np.ndarray) -> None:
        cox = design.response.status is not None
        self.rows = np.arange(design.nobs) if cox else np.flatnonzero(held)
        self.target, self.kept = target_of(design, self.rows), ~held
        self.rest = target_of(design, self.kept) if cox else None

    def __call__(self, scores: np.ndarray) -> float:
        whole = deviance(self.target, scores)
        return whole if self.rest is None else whole - deviance(self.rest, scores[:, self.kept])


def cross_validate(
    model: "PenalisedModel",
    folds: np.ndarray,
    points: list[Point],
    options: FitOptions,
    accuracy: "Accuracy",
) -> tuple[np.ndarray, np.ndarray]:
    """The mean held-out deviance of a row at each of `points`, and its standard error."""
    count, size = int(folds.max()) + 1, model.design.xt.nbytes
    threads = min(thread_count(options.n_jobs), 1 + int(SPARE_BYTES / size))
    threads = threads if size > THREADED_BYTES else 1
    quiet = replace(options, progress=False, n_jobs=1 if threads > 1 else options.n_jobs)
    errors: list[list[float]] = [[] for _ in range(count)]
    runs = [_errors(model, folds == fold, points, quiet, accuracy) for fold in range(count)]

    def advance(fold: int) -> None:
        errors[fold] += next(runs[fold], [])

    with progress_bar(count, "Cross-validation", options.progress) as bar:
        for first in range(0, count, threads):
            batch = range(first, min(first + threads, count))
            for _ in range(0, len(points) + STEPS_PER_TASK, STEPS_PER_TASK):
                thread_map(advance, batch, threads)
            bar.update(len(batch))
    weights = np.bincount(folds, model.design.weights)
    return mean_over_folds(np.array(errors) / weights[:, None], weights)


def mean_over_folds(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean along the first axis, and its standard error."""
    mean = np.average(values, 0, weights)
    return mean, np.sqrt(np.average((values - mean) ** 2, 0, weights) / (len(weights) - 1))


def _errors(
    model: "PenalisedModel",
    held: np.ndarray,
    points: list[Point],
    options: FitOptions,
    accuracy: "Accuracy",
) -> Iterator[list[float]]:
    """One fold's deviances, a few steps at a time."""
    design, kept = model.design, np.flatnonzero(~held)
    part = model.take(kept)
    setup = part._setup(options)
    # The covariates keep the whole sample's basis, so that held-out rows get their batch effects.
    setup = replace(setup, problem=replace(setup.problem, zt=design.zt[:, kept]))
    solutions = part._repeat(setup, points, len(kept) / design.nobs, accuracy)
    deviance_of = HeldOutDeviance(design, held)
    rows = deviance_of.rows
    while chunk := list(islice(solutions, STEPS_PER_TASK)):
        fits = part._stack(setup, chunk)[0]
        xt = part.design.inputs(fits.used).read(design.held_out(rows))[0]
        scores = fits.intercept[:, None] + fits.gamma @ design.zt[:, rows] + fits.effect.values(xt)
        yield [deviance_of(eta) for eta in scores.reshape(len(chunk), -1, len(rows))]
