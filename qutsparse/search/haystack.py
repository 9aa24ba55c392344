"""A design in the forms that the search reads."""

import copy
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import betainccinv

from ..design.design import Design
from ..families import Response
from ..kernels.null import EUCLIDEAN
from ..matrix.base import Matrix
from ..matrix.copies import originals
from ..matrix.views import Adjusted, clipped
from ..thresholds.quantile import DualNorm, group_squares

MOST_NEURONS = 64  # four times what the largest benchmark needs; reaching it gives a warning


class Haystack:
    """The model may have `most_neurons` bends. `fixed` is the intercept and nuisance columns.

    `design` is the `given` one with its working likelihood.
    """

    def __init__(self, design: Design, most_neurons: int, relu: bool, threads: int) -> None:
        self.given = design
        design = design.working
        self.design = design
        self.matrix = design.matrix
        self.fixed = design.with_intercept
        self.n = design.nobs
        self.weights = design.weights
        self.starts = design.starts
        self.most_neurons = most_neurons
        self.relu = relu
        self.threads = threads
        self.response, self.center, self.scale = design.response.standardised()
        self.group_of, self.grouped = design.group_of, len(self.starts) <= len(self.matrix)
        self.free_outputs = self.response.free_outputs
        self.on_step: Callable[[], object] = lambda: None

    def with_response(self, response: Response) -> "Haystack":
        """The same features, in the forms already made."""
        other = copy.copy(self)
        other.response = response
        return other

    @cached_property
    def adjusted(self) -> Matrix:
        if len(self.fixed) == 1 and not self.grouped:
            return self.matrix
        return Adjusted(self.matrix, self.design.nuisance, self.weights, self.starts)

    @cached_property
    def _clipping(self) -> tuple[Matrix, np.ndarray]:
        return clipped(self.matrix)

    @property
    def clipped(self) -> Matrix:
        return self._clipping[0]

    @property
    def moments(self) -> np.ndarray:
        """The third, fourth and sixth of each clipped column."""
        return self._clipping[1]

    @property
    def varying(self) -> np.ndarray:
        return self.moments[1] > 0

    @cached_property
    def dofs(self) -> np.ndarray:
        """The number of free coefficients in each group's linear part."""
        if not self.grouped:
            return np.full(len(self.matrix), self.free_outputs)
        probe = np.random.default_rng(0).standard_normal((1, self.n))
        ranks = np.add.reduceat(1 * (self.adjusted.products(probe)[:, 0] != 0), self.starts[:-1])
        return np.maximum(ranks, 1) * self.free_outputs

    @cached_property
    def width(self) -> int:
        """The number of groups to choose from. Constant ones and exact copies add no choice."""
        first = originals(self.matrix, self.starts)
        return max(int(np.sum(first == np.arange(len(first)))), 1)

    def norm(self, alpha: float) -> DualNorm:
        """The statistic of `adjusted`, weighted so that each group's chance of a false alarm is in
        proportion to its prior odds. A lone column with the mean odds has the weight 1.
        """
        dofs = np.append(self.dofs, self.free_outputs)
        odds = np.append(self.design.odds, 1.0)
        kinds = np.unique(odds, return_inverse=True)[1] * (dofs.max() + 1) + dofs
        _, first, where = np.unique(kinds, return_index=True, return_inverse=True)
        dofs = dofs[first]
        rest = np.maximum((self.n - len(self.fixed)) * self.free_outputs - dofs, 1)
        shares = betainccinv(dofs / 2, rest / 2, alpha * odds[first] / len(self.dofs))
        return DualNorm(EUCLIDEAN, self.starts, np.sqrt(shares / shares[where[-1]])[where[:-1]])

    def scores(self, gradient: np.ndarray) -> np.ndarray:
        """Each group's squared score statistic, up to a common factor."""
        return group_squares(self.adjusted, gradient, self.starts)

    def columns(self, group: int) -> np.ndarray:
        """The group's columns that are not constant."""
        first = self.starts[group]
        return first + np.flatnonzero(self.matrix[first : self.starts[group + 1]].any(axis=1))


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest values, largest first, and earliest among equals."""
    if count >= len(values):
        return np.argsort(-values, kind="stable")
    least = np.partition(values, -count)[-count]
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")][:count]
