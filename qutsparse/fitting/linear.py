"""Fit a linear model. `PENALTIES` names the class that fits each penalty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..fitted.effects import Effect, LinearEffect
from ..fitted.selection import PenaltyDetails
from ..kernels import penalties
from ..kernels.penalties import Penalty
from ..matrix.base import Matrix
from ..matrix.dense import Dense
from ..options import FitOptions
from ..solvers.linear.fits import Problem
from ..solvers.linear.objective import Point
from ..solvers.linear.ridge import RidgeSolver
from ..solvers.linear.solver import Solution, Solver
from ..solvers.linear.subset import SubsetSolver
from ..thresholds.nulls import Screen
from .paths import trace
from .penalised import Grid, Penalised, Setup
from .selecting import Score, Solved

_LARGEST_PATH_SIZE = 20  # best subset's path ends here, or at a third of the rows
_EXACT_FIT = 1e-12  # a subset that leaves this share of the deviance ends the path
_LEAST_GAIN = 0.5  # so does one that adds less log-likelihood than a useless feature on average
_PATH_EFFORT = 0.1  # of the exact search's budget, for each of a path's many subsets


@dataclass(frozen=True)
class LinearSpec:
    penalty: str
    loss: str
    size: int | None = None
    df = None


class Group(Penalised):
    """The group lasso, from which the other linear penalties derive.

    Attributes:
        code: The kernels' name for the penalty.
        by_class: Whether a lone column's coefficient in each class is penalised on its own, as in
            glmnet.
    """

    code = penalties.GROUP
    by_class = False
    solvers: tuple[str, ...] = ("coordinate", "fista", "adaptive_ridge")

    def setup(self, options: FitOptions) -> Setup:
        design = self.design
        sizes = np.diff(self.design.starts)
        starts = design.starts * design.response.outputs
        weights = np.sqrt(sizes)
        if self.by_class and sizes.max() == 1:
            weights = np.ones(starts[-1])
            starts = np.arange(starts[-1] + 1)
        problem = Problem(self.matrix, design.nuisance, design.response)
        return Setup(problem, Penalty(self.code, starts, weights), np.arange(len(design.matrix)))

    def effect(self, setup: Setup, columns: np.ndarray, coef: np.ndarray) -> tuple[Any, Effect]:
        return setup.owners[columns], LinearEffect(coef)


class Lasso(Group):
    by_class = True


class Cooperative(Group):
    code = penalties.COOP
    solvers = ("coordinate", "fista")


class Half(Lasso):
    code = penalties.HALF
    solvers = ("coordinate",)
    has_threshold = False


class Ridge(Group):
    solvers = ("coordinate",)
    has_threshold = False

    @property
    def matrix(self) -> Matrix:
        return self.design.matrix  # copies share their coefficient equally

    def solver(self, setup: Setup) -> Solver:
        return RidgeSolver(setup.problem)


class Adaptive(Lasso):
    def setup(self, options: FitOptions) -> Setup:
        """The survivors of a lasso at the threshold, each with its weight for a second fit.

        The lasso shrinks a coefficient by about `t / curvature`. The weight is that over the size
        that was left, and at most 1, so the second fit is empty exactly when the first is.
        """
        design = self.design
        pivotal = self.design.response.losses["sqrt"]
        lasso = Lasso(design, LinearSpec("lasso", pivotal))
        setup = lasso.setup(options)
        point, threshold = lasso.at_threshold(setup, options)
        problem = setup.problem
        penalty = setup.penalty
        outputs = setup.problem.outputs
        norms = penalty.norms(point.solution.coefficients(len(design.matrix)).ravel())
        if not norms.any():
            nothing = replace(problem, matrix=Dense(np.zeros((1, design.nobs))))
            block = Penalty(penalty.code, np.array([0, outputs]), np.ones(1))
            return Setup(nothing, block, np.zeros(1, np.int64), threshold=threshold)
        # A feature survives with all its classes, which share the weight of the largest.
        norms = norms.reshape(len(design.starts) - 1, -1)
        survivors = norms.any(axis=1)
        members, part = penalty.restrict(np.flatnonzero(np.repeat(survivors, norms.shape[1])))
        shrinkage = point.solution.t * part.weights / problem.null_fit().curvature
        sizes = np.repeat(norms[survivors].max(1), norms.shape[1])
        adaptive_weights = np.minimum(shrinkage / sizes, 1)
        owners = members[::outputs] // outputs
        part = part._replace(weights=part.weights * adaptive_weights)
        problem = replace(problem, matrix=Dense(design.matrix[owners]))
        return Setup(problem, part, owners, threshold=threshold)

    def screen(self, options: FitOptions) -> Screen:
        return Lasso(self.design, self.spec).screen(options)

    def table_columns(self, setup: Setup, score: Score) -> dict[str, dict[int, float]]:
        each = np.repeat(setup.penalty.weights, np.diff(setup.penalty.starts))
        features = self.design.features[setup.owners].tolist()
        return {"weight": dict(zip(features, each[:: setup.problem.outputs], strict=True))}


class BestSubset(Group):
    solvers = ("coordinate",)

    def solve(self, options: FitOptions, size: int | None) -> Solved:
        if isinstance(options.lam, float):
            raise InputError("Best subset takes size=, the number of needles, and not lam.")
        setup = self.setup(options)
        path = None
        if size is None:
            path = trace(self, setup, Grid(), options, validate=True)[1]
            size = path.step_min
        elif options.lam == "cv" or options.folds is not None:
            raise InputError("Give either size= or cross-validation, which chooses the size.")
        solution = SubsetSolver(setup.problem, setup.penalty).solve(size)
        point = self.objective.point(solution, solution.t)
        details = PenaltyDetails("subset", self.spec.loss, point.gap, path, size, solution.gap == 0)
        return replace(self.solved(setup, point), details=details)

    def points(self, setup: Setup, grid: Grid) -> Iterator[Point]:
        solver = SubsetSolver(setup.problem, setup.penalty, _PATH_EFFORT)
        before = math.inf
        spare = (self.design.nobs - len(self.design.nuisance)) // 3
        for size in range(1 + min(grid.steps - 1, _LARGEST_PATH_SIZE, spare, solver.blocks)):
            solution = solver.solve(size)
            yield self.objective.point(solution, solution.t)
            idle = solver.null.separable and before - solution.loss < _LEAST_GAIN
            if idle or solution.loss < _EXACT_FIT * solver.null_loss:
                return
            before = solution.loss

    def repeat(self, setup: Setup, points: list[Point], share: float) -> Iterator[Solution]:
        solver = SubsetSolver(setup.problem, setup.penalty, _PATH_EFFORT * (1 - share))
        return map(solver.solve, range(len(points)))

    def path_table(self, table: pd.DataFrame) -> pd.DataFrame:
        table.insert(0, "size", range(len(table)))
        return table.assign(exact=table["gap"].notna())


PENALTIES: dict[str, type[Group]] = {
    "lasso": Lasso,
    "group": Group,
    "coop": Cooperative,
    "adaptive": Adaptive,
    "lhalf": Half,
    "subset": BestSubset,
    "ridge": Ridge,
}
