"""The chain for a numeric response, whose normal likelihood is raised to the power `worth`."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpstrf

from .chain import Chain, Fit
from .kernels.least_squares import exchange_terms
from .kernels.slots import Pool, Record, Slots
from .problem import Problem

_BLOCK_VALUES = 1 << 21
_ROUNDING = 1e-10  # of the response's sum of squares; no fit is taken to leave less


@dataclass(frozen=True)
class CrossProducts:
    """All that least squares knows of the data: rows with the same cross-products as the data's.

    The first rows lie along the background's axes. The others stand for the rest of the space, and
    there are no more of them than columns, however many the data have.

    Attributes:
        eigenvalues: K's eigenvalue in each of these rows.
        dimensions: How many of the data's dimensions each stands for.
    """

    columns: np.ndarray
    response: np.ndarray
    eigenvalues: np.ndarray
    dimensions: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> "CrossProducts":
        background = problem.background
        rank = len(background.axes)
        axes = background.axes.astype(np.float32)
        columns = problem.dictionary.columns
        response = problem.residual
        if not background.spare:
            return cls(columns @ axes.T, response @ axes.T, background.eigenvalues, np.ones(rank))
        along = np.vstack([columns @ axes.T, response @ axes.T], dtype=np.float32)
        rest = _remainder(np.vstack([columns, response], dtype=np.float32), along, axes)
        rows = np.hstack([along, rest], dtype=np.float32)
        others = np.ones(rest.shape[1])
        return cls(
            columns=rows[: len(columns)],
            response=rows[len(columns) :].astype(float),
            eigenvalues=np.append(background.eigenvalues, background.rest * others),
            dimensions=np.append(np.ones(rank), background.spare / len(others) * others),
        )


def _remainder(columns: np.ndarray, along: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """What the axes leave of the columns, or Cholesky's factor of its cross-products if shorter."""
    count, n = columns.shape
    if n < 2 * count:
        return columns - along @ axes
    products = np.zeros((count, count))
    step = max(256, _BLOCK_VALUES // count)
    for rows in (slice(first, first + step) for first in range(0, n, step)):
        block = (columns[:, rows] - along @ axes[:, rows]).astype(float)
        products += block @ block.T
    factor, order, rank, _ = dpstrf(products, lower=True)
    return np.tril(factor)[np.argsort(order), : max(rank, 1)]


class LeastSquaresChain(Chain):
    least_thinning = 8

    def __init__(self, problem: Problem, data: CrossProducts, rng: np.random.Generator) -> None:
        super().__init__(problem, rng)
        self.data = data
        self.variances = np.outer(problem.background.sizes, data.eigenvalues)
        self.precisions = problem.worth / (1 + problem.worth * self.variances)
        self.log_determinants = np.log1p(problem.worth * self.variances) @ data.dimensions
        self.dof = problem.free_rows * problem.worth * len(data.response)
        self.rss_floor = _ROUNDING * problem.worth * np.square(data.response).sum() + 1e-300
        self.update_parameters()
        self._update_scales()

    def exchange(self, offered: np.ndarray, pool: Pool, slots: Slots, record: Record) -> None:
        columns = self.problem.dictionary.columns_of(offered)
        weighted = np.vstack([self.data.columns[columns], self.data.response])
        weighted *= np.sqrt(self.precisions[self.h_index])
        fit = self.regression(weighted, len(self.data.response), pool)
        exchange_terms(pool, slots, fit, self.dof, self.rss_floor, self.thinning, record, self.rng)

    def update_parameters(self) -> None:
        """Gibbs's steps for the noise and the coefficients, and then for h and the noise."""
        y = self.data.response
        x = self.data.columns[self.columns].astype(float)
        ridge = 1 / self.prior_variances
        weighted = x * self.precisions[self.h_index]
        root = np.linalg.inv(np.linalg.cholesky(weighted @ x.T + np.diag(ridge)))
        self.mean = root.T @ (root @ (weighted @ y.T))
        self.residual = y - self.mean.T @ x
        self.mean_h_index = self.h_index

        def squares(coef: np.ndarray) -> np.ndarray:
            """The penalised residual sum of squares, for each h."""
            left = np.square(y - coef.T @ x).sum(axis=0)
            penalty = ridge @ np.square(coef).sum(axis=1)
            return np.maximum(self.precisions @ left + penalty, self.rss_floor)

        noise = squares(self.mean)[self.h_index] / self.rng.chisquare(self.dof)
        self.coef = self.mean + noise**0.5 * root.T @ self.rng.standard_normal(self.mean.shape)

        left = squares(self.coef)
        dof = self.dof + self.coef.size
        log_marginal = -(dof * np.log(left) + len(y) * self.log_determinants) / 2
        self.h_index = int(self.draw(log_marginal + self.problem.background.log_prior))
        self.noise = left[self.h_index] / self.rng.chisquare(dof)

    def fit(self) -> Fit:
        """The posterior means given the terms and h, which have less noise than a draw."""
        shrinkage = self.variances[self.mean_h_index] * self.precisions[self.mean_h_index]
        hidden = self.residual * shrinkage
        unseen = self.noise / self.problem.worth * len(hidden) * (shrinkage @ self.data.dimensions)
        along_axes = hidden[:, : len(self.problem.background.axes)].T
        squares = np.square(hidden).sum() + unseen
        return Fit(self.columns, self.mean, self.mean_h_index, along_axes, squares)

    def as_least_squares(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            self.data.columns,
            self.data.response / self.noise**0.5,
            self.precisions[self.h_index],
        )
