"""The chain for a numeric response, whose normal likelihood is raised to a power w.

That power is `Problem.power`. With the background integrated out, a row along an axis of K with the
eigenvalue k has the precision w / (1 + w h k), in units of 1 / sigma^2.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpstrf

from .chain import Chain, Fit, Sweep
from .kernels.least_squares import Normal, Parameters, draw_parameters, exchange_terms
from .kernels.regression import Regression
from .kernels.slots import Record
from .problem import Problem

_BLOCK_VALUES = 1 << 21
_ROUNDING = 1e-10  # of the response's sum of squares; no fit is taken to leave less


@dataclass(frozen=True)
class Reduced:
    """The sufficient statistics of least squares, as a few rows with the data's cross-products.

    The first rows lie along the background's axes. The others stand for the rest of the space.
    Their number is bounded by that of the axes or twice that of the columns, however many rows the
    data have.

    Attributes:
        eigenvalues: K's eigenvalue in each of these rows.
        dimensions: How many of the data's dimensions each stands for.
    """

    columns: np.ndarray
    response: np.ndarray
    eigenvalues: np.ndarray
    dimensions: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> "Reduced":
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
    """Short rows with the cross-products of what the axes leave of the columns."""
    count, n = columns.shape
    if 2 * len(axes) > n:
        return columns @ np.linalg.qr(axes.T, "complete")[0][:, len(axes) :]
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
    """The coefficients and the background are integrated out while terms are exchanged.

    Attributes:
        shrinkage: For each h, the share of each row's residual that is the background's mean.
        background_variance: For each h, the background's total posterior variance over sigma^2.
    """

    least_thinning = 8

    def __init__(self, problem: Problem, data: Reduced, stream: np.ndarray) -> None:
        super().__init__(problem, stream)
        self.values = data.columns
        self.responses = data.response
        variances = problem.power * np.outer(problem.background.sizes, data.eigenvalues)
        self.shrinkage = variances / (1 + variances)
        self.likelihood = Normal(
            response=data.response[0],
            precisions=problem.power / (1 + variances),
            log_weights=problem.background.log_prior - np.log1p(variances) @ data.dimensions / 2,
            dof=float(problem.free_rows * problem.power),
            rss_floor=_ROUNDING * problem.power * np.square(data.response).sum() + 1e-300,
        )
        self.background_variance = self.shrinkage @ data.dimensions / problem.power

    @property
    def precisions(self) -> np.ndarray:
        return self.likelihood.precisions[self.h_index]

    def exchange(self, sweep: Sweep, record: Record) -> None:
        part = Regression.allocate(len(sweep.fit.left), 1, self.problem.widest)
        exchange_terms(
            self.likelihood,
            sweep.pool,
            self.slots,
            sweep.products,
            sweep.fit,
            part,
            record,
            self.stream,
        )

    def update_parameters(self, sweep: Sweep) -> Fit:
        """Draw the parameters. The `Fit` holds posterior means, which are less noisy than draws."""
        old_h_index = self.h_index
        drawn = Parameters.allocate(len(self.columns), self.likelihood)
        self.h_index, self.noise = draw_parameters(
            self.likelihood,
            sweep.pool,
            self.slots,
            sweep.products.values,
            sweep.fit,
            drawn,
            self.stream,
        )
        self.coef = drawn.coef[:, None]
        background = drawn.residual * self.shrinkage[old_h_index]
        squares = background @ background + self.noise * self.background_variance[old_h_index]
        along_axes = background[: len(self.problem.background.axes), None]
        return Fit(self.columns, drawn.mean[:, None], old_h_index, along_axes, squares)

    def working_response(self) -> np.ndarray:
        return self.responses / self.noise**0.5
