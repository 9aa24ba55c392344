"""What the linear and additive models share: a fit at the threshold, at `lam`, or along a path."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Design
from ..design.folds import make_folds
from ..errors import InputError
from ..kernels import null, penalties
from ..kernels.losses import GAUSSIAN
from ..kernels.threads import serial_blas
from ..options import FitOptions, check_choice, check_count, check_positive
from ..progress import progress_bar
from ..results import effects
from ..results.path import Path
from ..solvers.linear.fits import Problem
from ..solvers.linear.least_squares import METHODS
from ..solvers.linear.likelihood import Likelihood
from ..solvers.linear.objective import Objective, Point, is_saturated
from ..solvers.linear.penalty import Penalty
from ..solvers.linear.ridge import RidgeSolver
from ..solvers.linear.solver import Solution, Solver
from ..solvers.linear.working_set import WorkingSetSolver
from ..thresholds.quantile import TIE, DualNorm, Threshold
from .base import check_outcome
from .cross_validation import cross_validate
from .nulls import forward_pilot, threshold_of
from .raising import Trial, raised_lam
from .selecting import SelectingModel

FIT_TOLERANCE = 1e-9
PATH_TOLERANCE = 1e-3  # the objective is then usually within 1e-5 of its minimum
PATH_STEPS = 100
WIDE_RATIO, TALL_RATIO = 1e-2, 1e-4  # where a path ends for p >= n and for p < n, as in glmnet
SEPARATED = 1e-8  # an unpenalised likelihood that falls to this share has no maximum


@dataclass(frozen=True)
class Accuracy:
    """The solver, and the duality gap at which it stops as a share of the objective."""

    solver: str
    tol: float

    @classmethod
    def checked(cls, solver: Any, tol: Any) -> "Accuracy":
        if check_positive("tol", tol) >= 1:
            raise InputError(f"tol is a share of the objective, so it must be below 1, not {tol}.")
        return cls(check_choice("solver", solver, METHODS), float(tol))


@dataclass(frozen=True)
class Grid:
    """The steps of a path: `lams` if given, else `steps` of them down to `ratio` of the first."""

    lams: np.ndarray | None = None
    steps: int = PATH_STEPS
    ratio: float | None = None

    @classmethod
    def checked(cls, lams: Any, steps: Any, ratio: Any) -> "Grid":
        if lams is not None:
            values = [check_positive("Each of lams", lam) for lam in np.ravel(lams).tolist()]
            if not values:
                raise InputError("lams is empty.")
            lams = np.sort(values)[::-1]
        if ratio is not None and check_positive("ratio", ratio) >= 1:
            raise InputError(f"ratio must lie between 0 and 1, not {ratio}.")
        return cls(lams, check_count("steps", steps), ratio)


@dataclass(frozen=True)
class Setup:
    """A model in the solvers' terms. `owners` gives the design's column behind each of theirs."""

    problem: Problem
    penalty: Penalty
    owners: np.ndarray

    @cached_property
    def dual_norm(self) -> DualNorm:
        penalty, columns, outputs = self.penalty, len(self.problem.xt), self.problem.outputs
        if len(penalty.weights) == columns * outputs:
            return DualNorm(null.MAX, np.arange(columns + 1), penalty.weights[::outputs])
        code = null.COOPERATIVE if penalty.code == penalties.COOP else null.EUCLIDEAN
        return DualNorm(code, penalty.starts // outputs, penalty.weights)

    def for_path(self) -> "Setup":
        return replace(self, problem=replace(self.problem, many_solves=True))


def check_loss(loss: Any, family: Any) -> str:
    """The name of the loss that a family is fitted with."""
    check_choice("loss", loss, ("sqrt", "squared"))
    if family == "gaussian":
        return str(loss)
    if loss == "squared":
        raise InputError(
            f"loss='squared' is for family='gaussian'. family={family!r} is fitted by likelihood, "
            "and its lam is glmnet's lambda times the number of rows."
        )
    return "likelihood"


class PenalisedModel(SelectingModel):
    """A subclass gives `_setup`, `_effect`, and a `spec` with `loss`."""

    def _setup(self, options: FitOptions) -> Setup:
        raise NotImplementedError

    def _effect(self, columns: np.ndarray, coef: np.ndarray, setup: Setup) -> tuple[Any, Any]:
        """The design's columns and the function of them that `coef` on `columns` stands for."""
        raise NotImplementedError

    def _problem(self, xt: np.ndarray) -> Problem:
        target, zt = self._target, self.design.zt
        if target.family == GAUSSIAN:
            return Problem(xt, zt, target.weights, y=target.y[0])
        return Problem(xt, zt, target.weights, likelihood=Likelihood(target))

    def _solver(self, setup: Setup, accuracy: Accuracy) -> Solver:
        return WorkingSetSolver(setup.problem, setup.penalty, accuracy.solver)

    def _objective(self, accuracy: Accuracy) -> Objective:
        return Objective(self.spec.loss, self.nobs, accuracy.tol)

    def _threshold_of(self, setup: Setup, options: FitOptions) -> Threshold:
        return threshold_of(self.design, setup.problem.xt, setup.dual_norm, options, self._pilot)

    def _pilot(self, design: Design, options: FitOptions) -> np.ndarray:
        return forward_pilot(design, options)

    def _at_threshold(
        self, setup: Setup, threshold: Threshold, accuracy: Accuracy, options: FitOptions | None
    ) -> tuple[Point, Threshold]:
        """The squared loss borrows the square-root loss's fit, which needs no noise level.

        With the `options` of the threshold, the penalty is raised if the residuals call for it.
        """
        objective, solver = self._objective(accuracy), self._solver(setup, accuracy)
        pivotal = replace(objective, loss="sqrt") if objective.loss == "squared" else objective
        lam, points = threshold.lam, {}

        def trial(lam: float) -> Trial:
            points[lam] = point = pivotal.at_lam(solver, lam)
            columns = setup.owners[point.solution.members // setup.problem.outputs]
            needles = len(np.unique(self.design.group_of[columns]))
            return Trial(needles, solver.fit.pull * (lam / point.solution.t))

        tied = (threshold.observed or 0.0) <= lam * (1 + TIE)
        if options is not None and lam > 0 and not tied:
            lam = raised_lam(
                self.design, setup.problem.xt, setup.dual_norm, threshold, options, trial
            )
        solved = lam * (1 + 2 * TIE * tied) or 1.0
        point = replace(points.get(solved) or pivotal.at_lam(solver, solved), lam=lam)
        if objective.loss != "squared":
            return point, threshold
        factor = point.solution.t / solved / self.nobs
        if tied:
            return objective.point(point.solution, lam * factor, 0.0), threshold.scaled(factor)
        return objective.at_lam(solver, lam * factor), threshold.scaled(factor)

    def _at_lam(self, setup: Setup, lam: float, accuracy: Accuracy) -> Point:
        objective, problem = self._objective(accuracy), setup.problem
        if lam > 0:
            return objective.at_lam(self._solver(setup, accuracy), lam)
        if (count := int(problem.xt.any(axis=1).sum()) + len(problem.zt) + 1) > self.nobs:
            raise InputError(
                f"lam=0 leaves {count} parameters unpenalised, which {self.nobs} rows cannot "
                "determine. Give a positive lam, or leave it out."
            )
        solver = RidgeSolver(problem)
        point = objective.at_lam(solver, 0.0)
        if problem.likelihood and point.solution.loss < SEPARATED * solver.null_loss:
            return replace(point, solution=replace(point.solution, converged=False))
        return point

    def _choose(
        self, setup: Setup, options: FitOptions, accuracy: Accuracy, *, has_threshold: bool = True
    ) -> tuple[Point, Threshold | None, Path | None]:
        """The fit that `options.lam` asks for, with the threshold or the path behind it."""
        if options.lam == "cv" or (options.lam is None and not has_threshold):
            rough = replace(accuracy, tol=max(accuracy.tol, PATH_TOLERANCE))
            points, path = self._trace(setup, Grid(), options, rough, validate=True)
            return self._polish(setup, points[path.step_min], accuracy), None, path
        if options.folds is not None:
            raise InputError("folds= is for cross-validation. Add lam='cv'.")
        if isinstance(options.lam, float):
            return self._at_lam(setup, options.lam, accuracy), None, None
        threshold = self._threshold_of(setup, options)
        return (*self._at_threshold(setup, threshold, accuracy, options), None)

    def _polish(self, setup: Setup, point: Point, accuracy: Accuracy) -> Point:
        """A step of a path, solved to a fit's accuracy."""
        solver = self._solver(setup, accuracy)
        if not solver.convex:
            return point
        return self._objective(accuracy).at_lam(solver, point.lam, point.solution.t)

    def _points(self, setup: Setup, grid: Grid, accuracy: Accuracy) -> Iterator[Point]:
        objective, solver = self._objective(accuracy), self._solver(setup.for_path(), accuracy)
        if grid.lams is not None:
            return objective.along(solver, grid.lams.tolist())
        ratio = WIDE_RATIO if len(setup.problem.xt) >= self.nobs else TALL_RATIO
        return objective.path(solver, grid.steps, grid.ratio or solver.path_ratio(ratio))

    def _repeat(
        self, setup: Setup, points: list[Point], share: float, accuracy: Accuracy
    ) -> Iterator[Solution]:
        """The steps of another path, on these rows, which hold `share` of its rows.

        Once classes are separated, the last solution stands for the later steps, as in glmnet.
        """
        solver, separated = self._solver(setup.for_path(), accuracy), False
        for point in points:
            if not separated:
                solution = solver.solve(point.solution.t * share, accuracy.tol)
                separated = bool(setup.problem.likelihood) and is_saturated(solution, solver)
            yield solution

    def _trace(
        self, setup: Setup, grid: Grid, options: FitOptions, accuracy: Accuracy, *, validate: bool
    ) -> tuple[list[Point], Path]:
        folds = make_folds(self.design, options.folds, options.seed) if validate else None
        points = []
        with progress_bar(None, "Path", options.progress) as bar:
            for point in self._points(setup, grid, accuracy):
                points.append(point)
                bar.update()
        path = self._path(setup, points)
        if folds is not None:
            errors = cross_validate(self, folds, points, options, accuracy)
            path.table["cv_error"], path.table["cv_se"] = errors
        return points, path

    def _public_path(self, grid: Grid, options: FitOptions, accuracy: Accuracy) -> Path:
        with serial_blas():
            validate = options.folds is not None
            path = self._trace(self._setup(options), grid, options, accuracy, validate=validate)[1]
        check_outcome(path.table["objective"].sum(), path.table["converged"].all())
        return path

    def _stack(
        self, setup: Setup, solutions: Iterable[Solution]
    ) -> tuple[effects.Solution, np.ndarray]:
        """Solutions as one, whose outputs run through each in turn; and the columns each uses."""
        solutions, outputs = list(solutions), setup.problem.outputs
        live = np.zeros(len(setup.owners), dtype=bool)
        for solution in solutions:
            live[solution.members // outputs] = True
        columns, place = live.nonzero()[0], np.cumsum(live) - 1
        coef = np.zeros((len(solutions), outputs, len(columns)))
        for own, solution in zip(coef, solutions, strict=True):
            column, output = np.divmod(solution.members, outputs)
            own[output, place[column]] = solution.values
        used, effect = self._effect(columns, coef.reshape(len(coef) * outputs, -1), setup)
        selected = np.zeros((len(coef), len(used)), dtype=bool)
        steps, places = np.nonzero(coef.any(axis=1))
        selected[steps, np.searchsorted(used, setup.owners[columns])[places]] = True
        free = np.hstack([solution.free for solution in solutions]).T
        return effects.Solution(used, effect, free[:, 0].copy(), free[:, 1:].copy()), selected

    def _path(self, setup: Setup, points: list[Point]) -> Path:
        design, weights = self.design, self.design.weights
        stacked, selected = self._stack(setup, (point.solution for point in points))
        used = stacked.used
        slopes = np.hstack([
            stacked.effect.slopes(design.xt[used], weights) / design.scale[used],
            self._covariate_slopes(stacked),
        ])  # fmt: skip
        means = np.append(design.center[used], design.covariate_values @ weights / self.nobs)
        features, null_loss = design.features[used], self._constant_loss()
        table = pd.DataFrame({
            "lam": [point.lam for point in points],
            "n_needles": [len(set(features[own].tolist())) for own in selected],
            "explained": [1 - point.solution.loss / null_loss for point in points],
            "objective": [point.objective for point in points],
            "gap": [point.gap for point in points],
            "converged": [point.solution.converged for point in points],
        })  # fmt: skip
        shape = len(points), setup.problem.outputs
        intercepts = (stacked.intercept - slopes @ means).reshape(shape)
        slopes = slopes.reshape(*shape, len(means))
        return Path(
            table, design.inputs(used), design.response.classes, slopes, intercepts, selected
        )

    def _constant_loss(self) -> float:
        problem = self._problem(self.design.xt[:0])
        return replace(problem, zt=problem.zt[:0]).null_fit().loss or math.inf
