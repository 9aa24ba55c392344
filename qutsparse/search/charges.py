"""The objective of the search: a misfit, plus a charge for each needle, neuron and weight.

    numeric response:    log(RSS / RSS0) + sum_i (c_i - r_i) / v_i + B / (m - b / 2)
    other families:      (D - D0) n' / n + sum_i (c_i - r_i)       + B

The needles' charges c_i, their refunds r_i and the neurons' charge B are in units of chi-square.
The symbols are those of "The objective" in docs/method.md.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri

from ..thresholds.nulls import LATER_SHARE
from .haystack import Haystack
from .model import Candidate, Fit

# While a model grows, the charges are lowered until a scan of all the features lets in about this
# many false ones. At the full charges, effects that pay only together are lost.
_EXPLORING_LEVEL = 0.5
# k needles can enter in k! orders. Rival sets are compared with this share of 2 log k! refunded,
# without which a set of many true needles loses to a part of itself.
_ORDER_REFUND = 0.75
_LARGEST_TABULATED = 1300.0  # the tail of a larger chi-square underflows
# The charges for a needle's first weight in a neuron and for each further one are just above the 1%
# and 5% points of chi-square, so that a line is seldom called a curve.
_FIRST_WEIGHT = 7.5
_FURTHER_WEIGHT = 4.0
# While a model grows they are nominal.
_EXPLORING_FIRST_WEIGHT = 1.5
_EXPLORING_FURTHER_WEIGHT = 1.0
_BEND_IN_TWO_NEEDLES = 6  # parameters, which even a tiny sample may spend


@dataclass(frozen=True)
class Prices:
    """The fixed charge for each kind of part of a model, in units of chi-square.

    Attributes:
        needles: For each group, its charge c_i as a needle after the first.
        first_discount: How much less the first needle is charged.
        first_weight: For a needle's first weight in a neuron.
        further_weight: For each of its other weights.
    """

    needles: np.ndarray
    first_discount: float = 0.0
    neuron: float = 0.0
    first_weight: float = 0.0
    further_weight: float = 0.0


@dataclass(frozen=True)
class Charges:
    """The objective, as a function of a model. The empty model scores 0, and lower is better.

    Attributes:
        rows: The effective sample size, n'.
        exploring_prices: The lower prices at which a model grows, before it is pruned.
        required: A model that lacks one of these groups scores infinity.
        bent: So does one in which one of these columns feeds no neuron.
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
        """The charges that two critical values of a lone column's chi-square set.

        `first` is the value at the threshold, and sets the first needle's charge. `union` is the
        value at the union bound, and sets the later ones. Correlation lowers only the first, since
        a set can use the differences of similar columns.
        """
        outputs = hay.free_outputs
        dofs, where = np.unique(hay.dofs, return_inverse=True)

        def p_value(chi_square: float) -> float:
            return float(chdtrc(outputs, min(chi_square, _LARGEST_TABULATED)))

        def critical_values(level: float) -> np.ndarray:
            return chdtri(dofs, min(level, 1.0))[where] + max(first - _LARGEST_TABULATED, 0)

        later = critical_values(LATER_SHARE * p_value(union))
        neuron = 2.0 + 2.0 * outputs
        discount = float((later - critical_values(p_value(first))).min())
        lowered = critical_values(max(p_value(union), _EXPLORING_LEVEL / hay.width))
        prices = Prices(later, discount, neuron, _FIRST_WEIGHT, _FURTHER_WEIGHT)
        exploring = Prices(lowered, 0.0, neuron, _EXPLORING_FIRST_WEIGHT, _EXPLORING_FURTHER_WEIGHT)
        return cls(hay, deviance, alpha, rows, prices, exploring)

    def exploring(self) -> Self:
        """The same objective at the lower prices at which a model grows."""
        return replace(self, prices=self.exploring_prices)

    @property
    def spare(self) -> float:
        """The empty model's residual degrees of freedom, m = n' - fixed columns - 1/2."""
        return self.rows - len(self.hay.fixed) - 0.5

    @property
    def most_parameters(self) -> float:
        """The most parameters that a model may have: half the rows, or more in a tiny sample."""
        return (
            max(self.spare / 2, min(self.spare - 2, _BEND_IN_TWO_NEEDLES), 1)
            * self.hay.free_outputs
        )

    def bend_parameters(self, model: Candidate) -> int:
        """The number b of the neurons' free parameters.

        Each has its output weights, its sharpness unless it is a ReLU, and its input weights. Those
        have unit length, so their number counts the bias too.
        """
        each = self.hay.free_outputs + (0 if self.hay.relu else 1)
        return each * model.neurons + int(np.count_nonzero(model.weights))

    def parameters(self, model: Candidate) -> int:
        return int(self.hay.dofs[list(model.groups)].sum()) + self.bend_parameters(model)

    def unit(self, model: Candidate) -> float:
        """The factor that turns a small change in `score` near this model into a chi-square."""
        return self.hay.response.misfit_unit(max(self.spare - self.parameters(model), 1.0))

    def misfit(self, deviance: float, reference: float) -> float:
        """The log ratio of two sums of squares, or the difference of two deviances * n' / n."""
        return self.hay.response.misfit(deviance, reference, self.rows / self.hay.n)

    def objective(self, fit: Fit) -> float:
        """The score with the refunds, by which rival fits are compared.

        Growing and pruning use `score` without them, so that every part earns its full charge.
        """
        return self.score(fit.model, fit.deviance, refunded=True)

    def score(self, model: Candidate, deviance: float, *, refunded: bool = False) -> float:
        """The misfit of `deviance` plus the charges of `model`. A barred model scores infinity."""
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
        residual_dofs = np.maximum(self.spare - bends - dofs.cumsum() + (dofs - 1) / 2, 1e-3)  # v_i
        needle_charges = self._in_turn(self.prices.needles[groups], refunded)  # c_i - r_i
        charge = (needle_charges / unit(residual_dofs)).sum()
        charge += self.bend_charge(model, self.prices) / unit(self.spare - bends / 2)
        return self.misfit(deviance, self.null_deviance) + float(charge)

    def increments(self, size: int, *, refunded: bool = False) -> np.ndarray:
        """What each of `size` lone columns adds in turn to a least-squares score, after a 0."""
        charges = self._in_turn(np.full(size, self.prices.needles[0]), refunded)
        return np.append(0, charges / np.maximum(self.spare - 1 - np.arange(size), 1e-3))

    def _in_turn(self, charges: np.ndarray, refunded: bool) -> np.ndarray:
        """The charges c_i of needles in their order of entry, less any refunds r_i."""
        charges[:1] -= self.prices.first_discount
        refunds = refunded * 2 * _ORDER_REFUND * np.log1p(np.arange(len(charges)))
        return charges - np.minimum(refunds, charges / 2)

    @staticmethod
    def bend_charge(model: Candidate, prices: Prices) -> float:
        """The neurons' charge B: their fixed prices, and twice the log of the ways to wire them.

        B = neuron h + 2 log choose(k, s) + s (first + 2 log u)
            + (e - s) (further + 2 log(u s)) + (w - e) further
        """
        if not model.neurons:
            return 0.0
        wired = model.weights != 0
        set_sizes = {row.tobytes(): row.sum() for row in wired}  # of the distinct sets of inputs
        columns = wired.shape[1]  # k
        bent = int(wired.any(axis=0).sum())  # s
        sets = len(set_sizes)  # u
        members = sum(set_sizes.values())  # e
        return float(
            prices.neuron * model.neurons
            + 2 * math.log(math.comb(columns, bent))
            + bent * (prices.first_weight + 2 * math.log(sets))
            + (members - bent) * (prices.further_weight + 2 * math.log(sets * bent))
            + (wired.sum() - members) * prices.further_weight
        )
