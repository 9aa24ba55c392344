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
    """The features and the standardised response, in the forms that the search reads.

    Attributes:
        given: The design as the user gave it.
        design: The same with its working likelihood, which allows for overdispersion.
        fixed: The unpenalised columns: the intercept, then those of covariates and batches.
        starts: The first column of each group, and then the number of columns.
        grouped: Whether some group has several columns.
        most_neurons: The most neurons that a model may have, which is 0 for a linear one.
        on_step: Called at each step of the search, to move the progress bar.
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
        self.group_of = design.group_of
        self.grouped = len(self.starts) <= len(self.matrix)
        self.free_outputs = self.response.free_outputs
        self.on_step: Callable[[], object] = lambda: None

    def with_response(self, response: Response) -> "Haystack":
        """A haystack for another response, which shares the forms of the features already made."""
        other = copy.copy(self)
        other.response = response
        return other

    @cached_property
    def adjusted(self) -> Matrix:
        """The columns made orthogonal to `fixed`, and to each other within a group."""
        if len(self.fixed) == 1 and not self.grouped:
            return self.matrix
        return Adjusted(self.matrix, self.design.nuisance, self.weights, self.starts)

    @cached_property
    def _clipping(self) -> tuple[Matrix, np.ndarray]:
        return clipped(self.matrix)

    @property
    def clipped(self) -> Matrix:
        """The columns with their far values pulled in, and standardised again."""
        return self._clipping[0]

    @property
    def moments(self) -> np.ndarray:
        """The third, fourth and sixth moments of the clipped columns, as 3 x p."""
        return self._clipping[1]

    @property
    def varying(self) -> np.ndarray:
        """Flags for the columns that are not constant."""
        _, fourth, _ = self.moments
        return fourth > 0

    @cached_property
    def dofs(self) -> np.ndarray:
        """The number of free coefficients in each group's linear part."""
        if not self.grouped:
            return np.full(len(self.matrix), self.free_outputs)
        probe = np.random.default_rng(0).standard_normal((1, self.n))
        # A redundant column of `adjusted` is all zeros, and so is its product with any vector.
        independent = self.adjusted.products(probe)[:, 0] != 0
        ranks = np.add.reduceat(1 * independent, self.starts[:-1])
        return np.maximum(ranks, 1) * self.free_outputs

    @cached_property
    def width(self) -> int:
        """The number p of groups to choose from, not counting constant ones and exact copies."""
        first = originals(self.matrix, self.starts)
        return max(int(np.sum(first == np.arange(len(first)))), 1)

    def norm(self, alpha: float) -> DualNorm:
        """The threshold's statistic: the largest weighted norm of a group's scores on `adjusted`.

        The weights put each group's chance of a false alarm in proportion to its prior odds. A lone
        column with the mean odds has the weight 1.
        """
        # The last entry stands for that lone column.
        dofs = np.append(self.dofs, self.free_outputs)
        odds = np.append(self.design.odds, 1.0)
        # Groups with the same odds and degrees of freedom share one critical value.
        _, odds_codes = np.unique(odds, return_inverse=True)
        kinds = odds_codes * (dofs.max() + 1) + dofs
        _, first, where = np.unique(kinds, return_index=True, return_inverse=True)
        dofs = dofs[first]
        residual_dofs = np.maximum((self.n - len(self.fixed)) * self.free_outputs - dofs, 1)
        levels = alpha * odds[first] / len(self.dofs)
        critical_r_squared = betainccinv(dofs / 2, residual_dofs / 2, levels)
        weights = np.sqrt(critical_r_squared / critical_r_squared[where[-1]])
        return DualNorm(EUCLIDEAN, self.starts, weights[where[:-1]])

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
