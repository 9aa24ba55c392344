"""The objective: a misfit, plus what each part of the model must earn, in units of chi-square."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri

from ..thresholds.nulls import LATER_SHARE
from .haystack import Haystack
from .model import Candidate, Fit

# While it grows, a model may take in what noise offers about this often in a scan. At the full
# charges, effects that pay only together are lost.
_EXPLORING_LEVEL = 0.5
# k needles can be listed in k! orders. Rival sets are compared with this share of that refunded,
# without which a set of many true needles loses to a part of itself.
_ORDER_REFUND = 0.75
_LARGEST_TABULATED = 1300.0  # the tail of a larger chi-square underflows
# For a needle's first weight in a neuron and each further one: just above the 1% and 5% points of
# chi-square, so that a line is seldom called a curve. While exploring they are nominal.
_WEIGHT_CHARGES = (7.5, 4.0)
_EXPLORING_WEIGHT_CHARGES = (1.5, 1.0)


@dataclass(frozen=True)
class Prices:
    """The fixed charges for a needle of each group, a neuron, and a needle's weights."""

    needles: np.ndarray
    first_discount: float = 0.0
    neuron: float = 0.0
    first_weight: float = 0.0
    further_weight: float = 0.0


@dataclass(frozen=True)
class Charges:
    """Scores models. The empty model scores 0, and lower is better.

    `rows` is the number of independent rows that the data are worth. A model that lacks one of the
    `required` groups, or a neuron on one of the `bent` columns, scores infinity.
    """

    hay: Haystack
    null_deviance: float
    alpha: float
    rows: float
    prices: Prices
    exploring_prices: Prices
    required: tuple[int, ...] = ()
    bent: tuple[int, ...] = ()

    @classmethod
    def at(
        cls, hay: Haystack, deviance: float, alpha: float, first: float, union: float, rows: float
    ) -> Self:
        """A lone column passes the threshold at the chi-square `first`, and the union bound at
        `union`. Correlation lowers only the first, since a set can use the differences of columns.
        """
        outputs, (dofs, where) = hay.free_outputs, np.unique(hay.dofs, return_inverse=True)

        def tail(chi_square: float) -> float:
            return float(chdtrc(outputs, min(chi_square, _LARGEST_TABULATED)))

        def each_group(level: float) -> np.ndarray:
            return chdtri(dofs, min(level, 1.0))[where] + max(first - _LARGEST_TABULATED, 0)

        later = each_group(LATER_SHARE * tail(union))
        neuron = 2.0 + 2.0 * outputs
        discount = float((later - each_group(tail(first))).min())
        low = each_group(max(tail(union), _EXPLORING_LEVEL / hay.width))
        prices = Prices(later, discount, neuron, *_WEIGHT_CHARGES)
        exploring = Prices(low, 0.0, neuron, *_EXPLORING_WEIGHT_CHARGES)
        return cls(hay, deviance, alpha, rows, prices, exploring)

    def exploring(self) -> Self:
        return replace(self, prices=self.exploring_prices)

    @property
    def spare(self) -> float:
        """The degrees of freedom that the first needle starts from."""
        return self.rows - len(self.hay.fixed) - 0.5

    @property
    def most_parameters(self) -> float:
        """Half the rows, or in tiny samples up to the six that a bend in two needles takes."""
        return max(self.spare / 2, min(self.spare - 2, 6), 1) * self.hay.free_outputs

    def bend_parameters(self, model: Candidate) -> int:
        each = self.hay.free_outputs + (0 if self.hay.relu else 1)
        return each * model.neurons + int(np.count_nonzero(model.weights))

    def parameters(self, model: Candidate) -> int:
        return int(self.hay.dofs[list(model.groups)].sum()) + self.bend_parameters(model)

    def unit(self, model: Candidate) -> float:
        """The chi-square that one unit of score is worth near this model."""
        return self.hay.response.misfit_unit(max(self.spare - self.parameters(model), 1.0))

    def misfit(self, deviance: float, reference: float) -> float:
        return self.hay.response.misfit(deviance, reference, self.rows / self.hay.n)

    def objective(self, fit: Fit) -> float:
        """What the search minimises, among the fits whose every part earns its full charge."""
        return self.score(fit.model, fit.deviance, refunded=True)

    def score(self, model: Candidate, deviance: float, *, refunded: bool = False) -> float:
        hay = self.hay
        groups = sorted(model.groups, key=self.hay.dofs.__getitem__)
        dofs = hay.dofs[groups]
        bends = self.bend_parameters(model)
        unit = hay.response.misfit_unit
        if dofs.sum() + bends > self.most_parameters:
            return math.inf
        if self.required and not (
            set(self.required) <= set(groups) and set(self.bent) <= model.bent
        ):
            return math.inf
        left = np.maximum(self.spare - bends - dofs.cumsum() + (dofs - 1) / 2, 1e-3)
        charge = (self._in_turn(self.prices.needles[groups], refunded) / unit(left)).sum()
        charge += self.bend_charge(model, self.prices) / unit(self.spare - bends / 2)
        return self.misfit(deviance, self.null_deviance) + float(charge)

    def increments(self, size: int, *, refunded: bool = False) -> np.ndarray:
        """What the 0th to the `size`th lone column adds to a linear least-squares score."""
        charges = self._in_turn(np.full(size, self.prices.needles[0]), refunded)
        return np.append(0, charges / np.maximum(self.spare - 1 - np.arange(size), 1e-3))

    def _in_turn(self, charges: np.ndarray, refunded: bool) -> np.ndarray:
        charges[:1] -= self.prices.first_discount
        refunds = refunded * 2 * _ORDER_REFUND * np.log1p(np.arange(len(charges)))
        return charges - np.minimum(refunds, charges / 2)

    @staticmethod
    def bend_charge(model: Candidate, prices: Prices) -> float:
        """The fixed prices, and twice the log of the number of ways to wire the neurons."""
        if not model.neurons:
            return 0.0
        wired = model.weights != 0
        sizes = {row.tobytes(): row.sum() for row in wired}
        columns = wired.shape[1]
        bent = int(wired.any(axis=0).sum())
        distinct = sum(sizes.values())
        return float(
            prices.neuron * model.neurons
            + 2 * math.log(math.comb(columns, bent))
            + bent * (prices.first_weight + 2 * math.log(len(sizes)))
            + (distinct - bent) * (prices.further_weight + 2 * math.log(len(sizes) * bent))
            + (wired.sum() - distinct) * prices.further_weight
        )
