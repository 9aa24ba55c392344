"""The documented objectives, solved at one `lam` or along a path.

Solvers work with `loss + t * penalty`. For a likelihood `lam` is t; for the squared loss on
glmnet's scale it is `t / n`; for the square-root loss it is `t / |resid|`.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .solver import Solution, Solver
from .square_root import solve_square_root

SATURATED = 0.999  # a path ends once it explains this share of the deviance, as glmnet's does
CLOSE_ENOUGH = 1e-6  # a solver that rounding stops at this relative gap has converged


def is_saturated(solution: Solution, solver: Solver) -> bool:
    return solution.loss < (1 - SATURATED) * solver.null_loss


@dataclass(frozen=True)
class Point:
    """A solution with its `lam`, objective and duality gap on the documented scale."""

    lam: float
    objective: float
    gap: float
    solution: Solution


@dataclass(frozen=True)
class Objective:
    """`loss` is "sqrt", "squared" or "likelihood"."""

    loss: str
    nobs: int
    tolerance: float

    @property
    def _divisor(self) -> int:
        return self.nobs if self.loss == "squared" else 1

    def point(self, solution: Solution, lam: float, gap: float | None = None) -> Point:
        loss = solution.loss / self._divisor
        if self.loss == "sqrt":
            loss = math.sqrt(2 * solution.loss)
        gap = solution.gap / self._divisor if gap is None else gap
        objective = loss + lam * solution.penalty
        if not solution.converged and gap <= CLOSE_ENOUGH * objective:
            solution = replace(solution, converged=True)
        return Point(lam, objective, gap, solution)

    def at_lam(self, solver: Solver, lam: float, start: float | None = None) -> Point:
        if self.loss == "sqrt" and lam > 0:
            return self.point(solve_square_root(solver, lam, self.tolerance, start), lam)
        return self.point(solver.solve(lam * self._divisor, self.tolerance), lam)

    def at_t(self, solver: Solver, t: float) -> Point:
        solution = solver.solve(t, self.tolerance)
        if self.loss != "sqrt":
            return self.point(solution, t / self._divisor)
        point = self.point(solution, t / math.sqrt(2 * solution.loss), math.nan)
        if not solver.convex:
            return point
        bound = solver.square_root_bound(solution, point.lam)
        return replace(point, gap=max(point.objective - bound, 0.0))

    def along(self, solver: Solver, lams: Iterable[float]) -> Iterator[Point]:
        """The solutions at `lams`, which should fall."""
        norm = math.sqrt(2 * solver.null_loss)
        for lam in lams:
            point = self.at_lam(solver, lam, lam * norm)
            norm = math.sqrt(2 * point.solution.loss)
            yield point

    def path(self, solver: Solver, steps: int, ratio: float) -> Iterator[Point]:
        """Solutions from the null fit down, evenly spaced in log t.

        The square-root loss has the same solutions as the squared loss, so it takes the same
        steps. Steps in its own `lam` would leap to a zero residual.
        """
        for t in (solver.largest_t() or 1.0) * np.geomspace(1, ratio, steps):
            point = self.at_t(solver, float(t))
            yield point
            if is_saturated(point.solution, solver):
                return
