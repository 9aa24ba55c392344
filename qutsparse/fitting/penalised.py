"""What the linear and additive models share: a fit at the threshold, at `lam`, or along a grid."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Design
from ..errors import InputError
from ..fitted.effects import Effect
from ..fitted.path import Steps
from ..fitted.selection import PenaltyDetails
from ..kernels import null, penalties
from ..kernels.penalties import Penalty
from ..matrix.base import Matrix
from ..matrix.copies import without_copies
from ..options import FitOptions
from ..solvers.linear.fits import Problem
from ..solvers.linear.objective import Objective, Point, is_saturated
from ..solvers.linear.ridge import RidgeSolver
from ..solvers.linear.solver import Solution, Solver
from ..solvers.linear.working_set import WorkingSetSolver
from ..thresholds.nulls import Screen, forward_pilot
from ..thresholds.quantile import TIE, DualNorm, Threshold
from ..thresholds.raising import Trial, raised_lam
from .answers import Question
from .selecting import Score, Solved

FIT_TOLERANCE = 1e-9
PATH_TOLERANCE = 1e-3  # the objective is then usually within 1e-5 of its minimum
PATH_STEPS = 100
# A path ends at this share of its first penalty, as in glmnet.
_WIDE_RATIO = 1e-2  # for p >= n
_TALL_RATIO = 1e-4  # for p < n
_SEPARATED = 1e-8  # an unpenalised likelihood that falls to this share has no maximum


@dataclass(frozen=True)
class Grid:
    """The steps of a path: `lams` if given, else `steps` of them down to `ratio` of the first."""

    lams: list[float] | None = None
    steps: int = PATH_STEPS
    ratio: float | None = None


@dataclass(frozen=True)
class Setup:
    """A model in the solvers' terms. `owners` gives the design's column behind each of theirs.

    `threshold` is that of an earlier stage, if one chose these columns.
    """

    problem: Problem
    penalty: Penalty
    owners: np.ndarray
    threshold: Threshold | None = field(default=None, kw_only=True)

    @cached_property
    def dual_norm(self) -> DualNorm:
        penalty = self.penalty
        columns = len(self.problem.matrix)
        outputs = self.problem.outputs
        if len(penalty.weights) == columns * outputs:
            return DualNorm(null.MAX, np.arange(columns + 1), penalty.weights[::outputs])
        code = null.COOPERATIVE if penalty.code == penalties.COOP else null.EUCLIDEAN
        return DualNorm(code, penalty.starts // outputs, penalty.weights)

    def for_path(self) -> "Setup":
        return replace(self, problem=replace(self.problem, many_solves=True))


@dataclass(frozen=True)
class Penalised(ABC):
    """A model of a design. `method` stops at a duality gap of `tol` times the objective."""

    design: Design
    spec: Any
    method: str = "coordinate"
    tol: float = FIT_TOLERANCE
    keeps_copies: bool = False
    has_threshold = True

    @property
    def matrix(self) -> Matrix:
        """The columns to select from. Copies would split one coefficient in any way at all."""
        matrix = self.design.matrix
        return matrix if self.keeps_copies else without_copies(matrix, self.design.starts)

    @abstractmethod
    def setup(self, options: FitOptions) -> Setup: ...

    @abstractmethod
    def effect(self, setup: Any, columns: np.ndarray, coef: np.ndarray) -> tuple[Any, Effect]:
        """The design's columns, and the function of them that `coef` on `columns` stands for."""

    def table_columns(self, setup: Setup, score: Score) -> dict[str, dict[int, float]]:
        return {}

    def path_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def pilot(self, design: Design, options: FitOptions) -> np.ndarray:
        return forward_pilot(
            design, options, replace(self, design=design).setup(options).problem.matrix
        )

    def screen(self, options: FitOptions) -> Screen:
        """What the threshold is simulated from, or would be if the penalty had one."""
        setup = replace(self, keeps_copies=True).setup(options)
        return Screen.of(self.design, setup.problem.matrix, setup.dual_norm, options, self.pilot)

    def solver(self, setup: Setup) -> Solver:
        return WorkingSetSolver(setup.problem, setup.penalty, self.method)

    @property
    def objective(self) -> Objective:
        return Objective(self.spec.loss, self.design.nobs, self.tol)

    def at_threshold(self, setup: Setup, options: FitOptions) -> tuple[Point, Threshold]:
        """The fit at the simulated threshold, and that threshold.

        The squared loss borrows the square-root loss's fit, which needs no noise level. Its `lam`
        and its threshold are then rescaled to match.
        """
        design = self.design
        objective = self.objective
        solver = self.solver(setup)
        points = {}
        pivotal = replace(objective, loss="sqrt") if objective.loss == "squared" else objective
        matrix = setup.problem.matrix
        norm = setup.dual_norm
        threshold = setup.threshold
        if threshold is None:
            threshold = Screen.of(design, matrix, norm, options, self.pilot).threshold(options)

        def trial(lam: float) -> Trial:
            point = pivotal.at_lam(solver, lam)
            points[lam] = point
            groups = design.group_of[setup.owners[point.solution.members // setup.problem.outputs]]
            return Trial(len(np.unique(groups)), solver.fit.gradient * (lam / point.solution.t))

        lam = threshold.lam
        nothing_passed = (threshold.observed or 0.0) <= threshold.lam * (1 + TIE)
        if setup.threshold is None and lam > 0 and not nothing_passed:
            lam = raised_lam(design, matrix, norm, threshold, options, trial)
        # If nothing passed, solve just above the threshold, so that a tie selects nothing.
        solved_at = lam * (1 + 2 * TIE * nothing_passed) or 1.0
        point = replace(points.get(solved_at) or pivotal.at_lam(solver, solved_at), lam=lam)
        if objective.loss != "squared":
            return point, threshold
        factor = point.solution.t / solved_at / design.nobs
        if nothing_passed:
            return objective.point(point.solution, lam * factor, 0.0), threshold.scaled(factor)
        return objective.at_lam(solver, lam * factor), threshold.scaled(factor)

    def at_lam(self, setup: Setup, lam: float) -> Point:
        if lam > 0:
            return self.objective.at_lam(self.solver(setup), lam)
        count = np.count_nonzero(setup.problem.matrix.squares) + len(self.design.with_intercept)
        if count > self.design.nobs:
            raise InputError(
                f"lam=0 leaves {count} parameters unpenalised, which {self.design.nobs} rows "
                "cannot determine. Give a positive lam, or leave it out."
            )
        solver = RidgeSolver(setup.problem)
        point = self.objective.at_lam(solver, 0.0)
        if solver.fit.separable and point.solution.loss < _SEPARATED * solver.null_loss:
            return replace(point, solution=replace(point.solution, converged=False))
        return point

    def points(self, setup: Setup, grid: Grid) -> Iterator[Point]:
        solver = self.solver(setup.for_path())
        count, n = setup.problem.matrix.shape
        if grid.lams is not None:
            return self.objective.along(solver, grid.lams)
        ratio = grid.ratio or solver.path_ratio(_WIDE_RATIO if count >= n else _TALL_RATIO)
        return self.objective.path(solver, grid.steps, ratio)

    def repeat(self, setup: Setup, points: list[Point], share: float) -> Iterator[Solution]:
        """The steps of another path, on these rows, which hold `share` of its rows.

        Once classes are separated, the last solution stands for the later steps, as in glmnet.
        """
        solver = self.solver(setup.for_path())
        separated = False
        for point in points:
            if not separated:
                solution = solver.solve(point.solution.t * share, self.tol)
                separated = solver.fit.separable and is_saturated(solution, solver)
            yield solution

    def stack(self, setup: Setup, solutions: list[Solution]) -> tuple[Score, np.ndarray]:
        """Stack the solutions into one `Score`, whose outputs run through each solution in turn.

        It also returns flags for the columns that each solution uses.
        """
        outputs = setup.problem.outputs
        live = np.zeros(len(setup.owners), dtype=bool)
        for solution in solutions:
            live[solution.members // outputs] = True
        columns = live.nonzero()[0]
        place = np.cumsum(live) - 1
        coef = np.zeros((len(solutions), outputs, len(columns)))
        for own, solution in zip(coef, solutions, strict=True):
            column, output = np.divmod(solution.members, outputs)
            own[output, place[column]] = solution.values
        used, effect = self.effect(setup, columns, coef.reshape(len(coef) * outputs, -1))
        selected = np.zeros((len(coef), len(used)), dtype=bool)
        steps, places = np.nonzero(coef.any(axis=1))
        selected[steps, np.searchsorted(used, setup.owners[columns])[places]] = True
        free = np.hstack([solution.free for solution in solutions]).T
        return Score(used, effect, free[:, 0].copy(), free[:, 1:].copy()), selected

    def solved(
        self, setup: Setup, point: Point, threshold: Any = None, path: Steps | None = None
    ) -> Solved:
        score = self.stack(setup, [point.solution])[0]
        details = PenaltyDetails(
            self.spec.penalty, self.spec.loss, point.gap, path, df=self.spec.df
        )
        question = Question(self.screen, curves=(self.spec.df or 1) > 1, interactions=False)
        return Solved(
            score=score,
            objective=point.objective,
            converged=point.solution.converged,
            lam=point.lam,
            threshold=threshold,
            details=details,
            question=question,
            columns=self.table_columns(setup, score),
        )
