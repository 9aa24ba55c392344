"""The state of a linear fit under one loss, and how to improve it on a few coefficients.

Both kinds reduce to penalised least squares with the unpenalised columns projected out: the
Gaussian loss exactly, a likelihood through its local quadratic model. Only the columns in play
are weighted and projected, so the design is never copied.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.linalg

from ...families.likelihood import Likelihood
from ...matrix.base import Matrix
from ...matrix.dense import Dense

# Solves least squares in place, given (columns, coef, resid); says whether it converged.
Step = Callable[[np.ndarray, np.ndarray, np.ndarray], bool]
Cost = Callable[[np.ndarray], float]

MAX_NEWTON_STEPS = 100
MAX_DAMPINGS = 30
RANK_TOLERANCE = 1e-10  # relative; smaller directions of the unpenalised columns are rounding
NEWTON_TOLERANCE = 1e-13  # a relative gain this small is lost in the rounding of the loss
# Compressing the rows repays a path with at least this many rows a column, up to this many columns.
TALL = 3
MOST_COMPRESSED = 2000
LEAST_OWN_SHARE = 1e-5  # of a column's variance; with less, inner products lose too many digits


@dataclass(frozen=True)
class Problem:
    """Standardised columns and a response. `many_solves` says that a path will follow."""

    matrix: Matrix
    nuisance: np.ndarray
    response: Likelihood
    many_solves: bool = False

    @property
    def outputs(self) -> int:
        return self.response.outputs

    @property
    def free_columns(self) -> np.ndarray:
        """The intercept and the unpenalised columns."""
        return np.vstack([np.ones(self.matrix.shape[1]), self.nuisance])

    def null_fit(self) -> "LinearFit":
        return SquaresFit(self) if self.response.least_squares else LikelihoodFit(self)


class LinearFit(ABC):
    """Coefficient `j * outputs + k` belongs to column j and output k.

    `loss` is half the weighted residual sum of squares, or minus the log-likelihood. `gradient` is
    minus its gradient in the scores, outputs x rows. `curvature` is a typical second derivative
    along a standardised column, and `settled` says that further steps would gain only rounding.
    """

    loss: float
    gradient: np.ndarray
    curvature: float
    settled = True
    separable = False  # whether the loss may have no minimum, as a likelihood may

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.coef = np.zeros(len(problem.matrix) * problem.outputs)
        self.members = np.empty(0, np.int64)

    @abstractmethod
    def improve(
        self, members: np.ndarray, step: Step, cost: Cost, guess: np.ndarray | None = None
    ) -> bool:
        """Lower `loss + cost` over `coef[members]`, which must hold all that is not zero."""

    @abstractmethod
    def quadratic(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Columns and residual of the least-squares problem that stands for the loss here."""

    @abstractmethod
    def free(self) -> np.ndarray:
        """The intercept and unpenalised coefficients, one column per output."""

    @abstractmethod
    def alignment(self) -> float:
        """The inner product of the coefficients with minus their gradient."""

    @abstractmethod
    def gap(self, scale: float, cost: float) -> float:
        """The duality gap of a norm penalty, when `scale * gradient` is dual feasible."""

    def minimise(self, members: np.ndarray, step: Step, cost: Cost) -> bool:
        """Improve until settled."""
        for _ in range(MAX_NEWTON_STEPS):
            solved = self.improve(members, step, cost)
            if self.settled:
                return solved
        return False


def orthonormal_rows(rows: np.ndarray, size: float | None = None) -> np.ndarray:
    """A basis of the span, leaving out directions that are tiny beside `size` or the largest."""
    _, values, basis = scipy.linalg.svd(rows, full_matrices=False, check_finite=False)
    return basis[values > RANK_TOLERANCE * (values.max(initial=0) if size is None else size)]


class SquaresFit(LinearFit):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.y = problem.response.values
        self.root = np.sqrt(problem.response.weights)
        self.plain = not len(problem.nuisance) and bool(np.all(self.root == 1))
        self.basis = orthonormal_rows(problem.free_columns * self.root)
        # Projecting twice removes what a large mean leaves behind in rounding.
        self.response = self._project(self._project(self.y * self.root))
        self.curvature = len(self.y) - 1.0
        self.mean = self.y.mean(keepdims=True)[None]
        self._keep(self.response)

    def _project(self, rows: np.ndarray) -> np.ndarray:
        return rows - (rows @ self.basis.T) @ self.basis

    def _keep(self, resid: np.ndarray) -> None:
        self.resid = resid
        self.loss = 0.5 * float(resid @ resid)
        self.gradient = (resid * self.root)[None]

    def quadratic(self, members: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        columns = self.problem.matrix[members]
        return columns if self.plain else self._project(columns * self.root), self.resid

    def improve(
        self, members: np.ndarray, step: Step, cost: Cost, guess: np.ndarray | None = None
    ) -> bool:
        coef = self.coef[members] if guess is None else guess
        columns = self.quadratic(members)[0]
        resid = self.response - coef @ columns
        solved = step(columns, coef, resid)
        self.members = members
        self.coef[members] = coef
        self._keep(resid)
        return solved

    def free(self) -> np.ndarray:
        if self.plain:  # the columns are centred, so they leave the intercept alone
            return self.mean
        rest = self.y - self.coef[self.members] @ self.problem.matrix[self.members]
        return (self.free_map @ rest)[:, None]

    @cached_property
    def free_map(self) -> np.ndarray:
        """Takes a response to its least-squares intercept and unpenalised coefficients."""
        return np.linalg.pinv((self.problem.free_columns * self.root).T, RANK_TOLERANCE) * self.root

    def alignment(self) -> float:
        return float(self.resid @ self.response) - 2 * self.loss

    def gap(self, scale: float, cost: float) -> float:
        return (1 - scale) ** 2 * self.loss + cost - scale * self.alignment()


class CompressedFit(SquaresFit):
    """The same fit on p + 1 rows that have the same inner products. Build it with `compress`."""

    def __init__(self, whole: SquaresFit, factor: np.ndarray) -> None:
        self.root = np.ones(len(factor))
        self.plain = True
        self.response = factor[-1]
        LinearFit.__init__(self, replace(whole.problem, matrix=Dense(factor[:-1])))
        self.curvature = whole.curvature
        self.free_start = whole.free()
        self.free_slope = whole.problem.matrix.products(whole.free_map)
        self._keep(self.response)

    def free(self) -> np.ndarray:
        return self.free_start - (self.coef @ self.free_slope)[:, None]


def compress(fit: LinearFit) -> LinearFit:
    """A null fit on fewer rows, if it has many a column and no column is nearly redundant."""
    count, n = fit.problem.matrix.shape
    if not isinstance(fit, SquaresFit) or n < TALL * count or count > MOST_COMPRESSED:
        return fit
    columns = fit.quadratic(slice(None))[0]
    gram = np.empty((count + 1, count + 1))
    gram[:-1, :-1] = columns @ columns.T
    gram[-1, -1] = 2 * fit.loss
    gram[-1, :-1] = gram[:-1, -1] = columns @ fit.response
    constant = np.flatnonzero(gram.diagonal() == 0)
    gram[constant, constant] = 1
    try:
        factor = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        return fit
    if np.any(factor.diagonal() ** 2 < LEAST_OWN_SHARE * gram.diagonal()):
        return fit
    factor[constant] = 0
    return CompressedFit(fit, factor)


class LikelihoodFit(LinearFit):
    """Proximal Newton steps, damped whenever a step would raise the objective."""

    separable = True

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.free_columns = problem.free_columns
        self.free_coef = np.zeros((len(self.free_columns), problem.outputs))
        self.free_coef[0] = problem.response.standardised()[1]
        self.eta = self.free_coef.T @ self.free_columns
        self.loss, self.gradient = self._evaluate(self.eta)
        self.minimise(self.members, lambda *nothing: True, lambda nothing: 0.0)
        self.curvature = float(np.sum(self.gradient**2)) / problem.outputs

    def _evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        deviance, gradient = self.problem.response.evaluate(eta)
        return deviance / 2, gradient

    def move_to(self, members: np.ndarray, values: np.ndarray, free: np.ndarray) -> None:
        """Start from these coefficients, with all others at zero."""
        outputs = self.problem.outputs
        self.coef = np.zeros_like(self.coef)
        self.members = members
        self.coef[members] = values
        self.free_coef = free
        self.eta = self._scores(self.problem.matrix[members // outputs], values, free)
        self.loss, self.gradient = self._evaluate(self.eta)

    def _scores(self, rows: np.ndarray, values: np.ndarray, free: np.ndarray) -> np.ndarray:
        spread = np.zeros((self.problem.outputs, len(values)))
        spread[self.members % len(spread), np.arange(len(values))] = values
        return free.T @ self.free_columns + spread @ rows

    def _expand(self, members: np.ndarray) -> tuple[np.ndarray, ...]:
        """The quadratic model, and the maps from it to the unpenalised coefficients."""
        outputs = self.problem.outputs
        count = self.free_coef.size
        free = np.arange(count)
        rows = np.vstack(
            [self.free_columns[free // outputs], self.problem.matrix[members // outputs]]
        )
        owner = np.concatenate([free, members]) % outputs
        rows, resid = self.problem.response.whiten(self.eta, self.gradient, rows, owner)
        left, values, basis = scipy.linalg.svd(
            rows[:count], full_matrices=False, check_finite=False
        )
        # Judged beside a unit curvature, since a Cox model leaves only rounding of the intercept.
        kept = values > RANK_TOLERANCE * max(values[0], 1.0)
        basis = basis[kept]
        inverse = left[:, kept] / values[kept]
        along = rows[count:] @ basis.T
        resid_along = basis @ resid
        columns = rows[count:] - along @ basis
        resid = resid - resid_along @ basis
        return columns, resid, along @ inverse.T, inverse @ resid_along

    def quadratic(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns, resid, *_ = self._expand(members)
        return columns, resid

    def improve(
        self, members: np.ndarray, step: Step, cost: Cost, guess: np.ndarray | None = None
    ) -> bool:
        outputs = self.problem.outputs
        columns, resid, free_slope, free_step = self._expand(members)
        start = self.coef[members]
        before = self.loss + cost(start)
        rows = self.problem.matrix[members // outputs]
        self.members = members
        damping = 1.0
        for _ in range(MAX_DAMPINGS):
            coef = start.copy() if guess is None else guess.copy()
            root = np.sqrt(damping)
            solved = step(columns * root, coef, resid / root - root * ((coef - start) @ columns))
            free_change = free_step / damping - (coef - start) @ free_slope
            free = self.free_coef + free_change.reshape(-1, outputs)
            eta = self._scores(rows, coef, free)
            loss, gradient = self._evaluate(eta)
            gain = before - loss - cost(coef)
            noise = NEWTON_TOLERANCE * max(before, 1.0)
            if gain >= -noise:
                self.coef[members] = coef
                self.free_coef = free
                self.eta = eta
                self.loss = loss
                self.gradient = gradient
                self.settled = gain <= noise
                return solved
            damping = 3 * damping
            guess = None
        self.settled = True
        return False

    def free(self) -> np.ndarray:
        return self.free_coef

    def alignment(self) -> float:
        return float(np.sum(self.gradient * (self.eta - self.free_coef.T @ self.free_columns)))

    def gap(self, scale: float, cost: float) -> float:
        # The conjugate of a loss that is never negative is at most 0 at 0, and it is convex. That
        # bounds it at the scaled gradient, even for Cox's loss, where it has no closed form. The
        # last term charges for what is left of the gradient in the unpenalised coefficients.
        unsolved = np.abs(self.free_columns @ self.gradient.T) * (1 + np.abs(self.free_coef))
        return (1 - scale) * self.loss + cost - scale * self.alignment() + float(unsolved.sum())
