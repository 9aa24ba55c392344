"""Ridge, `loss + t |coef|^2 / 2`, solved in the span of the rows so that nothing is p x p."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ...matrix.dense import Dense
from ...memory import require
from .fits import LinearFit, Problem
from .least_squares import ridge_coefficients
from .solver import Solution, Solver

PATH_START = 10.0  # t over the largest curvature, where even the best direction is shrunk 11-fold
PATH_STRETCH = 1e-3  # ridge shrinks gradually, so its path spans this much more than a lasso's
_COPIES = 4  # of the rows in their own span, which the eigenvectors and their workspace take
_GRAM_VALUES = 1 << 24  # in a block of columns, enough for BLAS to run at full speed


def _ridge_step(t: float, columns: np.ndarray, coef: np.ndarray, resid: np.ndarray) -> bool:
    if len(coef):
        response = resid + coef @ columns
        coef[:] = ridge_coefficients(columns, response, t)
        resid[:] = response - coef @ columns
    return True


def fit_ridge(fit: LinearFit, members: np.ndarray, t: float) -> bool:
    """Minimise over `members` alone; `t = 0` is the unpenalised fit."""
    return fit.minimise(members, partial(_ridge_step, t), lambda coef: 0.5 * t * (coef @ coef))


class RidgeSolver(Solver):
    def __init__(self, problem: Problem) -> None:
        self.matrix = problem.matrix
        self.mixing = None
        columns, rows = self.matrix.shape
        size = 8 * _COPIES * rows * min(rows, columns)
        require(size, f"Ridge on {rows:,} x {columns:,} values", "Use the lasso, or fewer rows.")
        if columns > rows:
            blocks = map(self.matrix.__getitem__, self.matrix.parts(_GRAM_VALUES))
            values, vectors = np.linalg.eigh(sum(block.T @ block for block in blocks))
            kept = values > 1e-13 * values[-1]
            self.mixing = vectors[:, kept] / np.sqrt(values[kept])
            problem = replace(problem, matrix=Dense((self.mixing * values[kept]).T.copy()))
        self.fit = problem.null_fit()
        self.null_loss = self.fit.loss
        self.members = np.flatnonzero(np.repeat(self.matrix.squares, problem.outputs))

    def largest_t(self) -> float:
        columns = self.fit.problem.matrix[:]
        top = np.linalg.eigvalsh(columns @ columns.T).max(initial=0)
        return float(PATH_START * top * self.fit.curvature / columns.shape[1])

    def path_ratio(self, lasso_ratio: float) -> float:
        return lasso_ratio * PATH_STRETCH

    def _slope(self) -> np.ndarray:
        return self.fit.problem.matrix.products(self.fit.gradient).ravel()

    def solve(self, t: float, tolerance: float) -> Solution:
        fit = self.fit
        converged = fit_ridge(fit, np.arange(len(fit.coef)), t)
        # The objective is t-strongly convex, so its gradient bounds the gap.
        gap = float(np.sum((self._slope() - t * fit.coef) ** 2)) / (2 * t) if t else math.nan
        coef = fit.coef.copy()
        if self.mixing is not None:
            coef = self.matrix.products(
                coef.reshape(-1, fit.problem.outputs).T @ self.mixing.T
            ).ravel()
        members = self.members
        value = 0.5 * float(coef @ coef)
        return Solution(t, members, coef[members], fit.free(), fit.loss, value, gap, converged)

    def square_root_bound(self, solution: Solution, lam: float) -> float:
        norm = math.sqrt(2 * solution.loss)
        slope = self._slope()
        divisor = max(norm, solution.t / lam)
        if divisor == 0:
            return 0.0
        conjugate = float(slope @ slope) / (2 * lam * divisor)
        return (norm * norm + self.fit.alignment() - conjugate) / divisor
