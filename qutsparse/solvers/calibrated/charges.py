"""What each part of a model must earn, in units of chi-square, and the score that results."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, chdtri

from .haystack import Haystack
from .model import Fit, Model

# Needles after the first are tested at this share of alpha, which leaves the rest for the other
# ways in which a false one can enter.
LATER_SHARE = 0.5
# While it grows, a model may take in what noise offers about this often in a scan.
_EXPLORING_LEVEL = 0.5
# A set of k needles can be listed in k! orders. Rival sets are compared with this share of that
# multiplicity refunded, without which a set of many true needles loses to a part of itself.
_ORDER_REFUND = 0.75
_LARGEST_TABULATED = 1300.0


@dataclass(frozen=True)
class Prices:
    """The fixed charges for a needle of each group, a neuron, and a feature's weights."""

    needles: np.ndarray
    first_discount: float
    neuron: float
    first_weight: float
    further_weight: float


@dataclass(frozen=True)
class Calibration:
    """What the threshold means for the search.

    Attributes:
        first: The chi-square at which the best lone column passes the threshold.
        union: The chi-square at which it passes the union bound over the columns. Correlation
            lowers `first` but not this, since a set can use the differences of similar columns.
        rows: The independent rows that the data are worth. That is below n when weights, uneven
            noise, batches or clusters raise the threshold.
    """

    first: float
    union: float
    rows: float


@dataclass(frozen=True)
class Charges:
    """Scores models. The empty model scores 0, and lower is better."""

    hay: Haystack
    null_deviance: float
    rows: float
    prices: Prices
    exploring_prices: Prices

    @classmethod
    def at(cls, hay: Haystack, null_deviance: float, calibration: Calibration) -> "Charges":
        outputs, (dofs, where) = hay.free_outputs, np.unique(hay.dofs, return_inverse=True)

        def tail(chi_square: float) -> float:
            return float(chdtrc(outputs, min(chi_square, _LARGEST_TABULATED)))

        def each_group(level: float) -> np.ndarray:
            beyond = max(calibration.first - _LARGEST_TABULATED, 0)
            return chdtri(dofs, min(level, 1.0))[where] + beyond

        level = tail(calibration.union)
        later = each_group(LATER_SHARE * level)
        discount = float((later - each_group(tail(calibration.first))).min())
        exploring = each_group(max(level, _EXPLORING_LEVEL / hay.width))
        neuron = 2.0 + 2.0 * outputs
        return cls(
            *(hay, null_deviance, calibration.rows),
            Prices(later, discount, neuron, 7.5, 4.0),
            Prices(exploring, 0.0, neuron, 1.5, 1.0),
        )

    def exploring(self) -> "Charges":
        return replace(self, prices=self.exploring_prices)

    @property
    def spare(self) -> float:
        """The degrees of freedom that the first needle starts from."""
        return self.rows - len(self.hay.zt) - 0.5

    @property
    def most_parameters(self) -> float:
        return max(self.spare / 2, min(self.spare - 2, 6), 1) * self.hay.free_outputs

    def bend_parameters(self, model: Model) -> int:
        each = self.hay.free_outputs + (0 if self.hay.relu else 1)
        return each * model.neurons + int(np.count_nonzero(model.weights))

    def parameters(self, model: Model) -> int:
        return int(self.hay.dofs[list(model.groups)].sum()) + self.bend_parameters(model)

    def unit(self, model: Model) -> float:
        """The chi-square that one unit of score is worth near this model."""
        return max(self.spare - self.parameters(model), 1.0) if self.hay.gaussian else 1.0

    def choices(self, model: Model) -> float:
        """Twice the log of the number of ways to wire these needles into as many neurons."""
        return self._bend_charge(model, Prices(self.prices.needles, 0.0, 0.0, 0.0, 0.0))

    def _bend_charge(self, model: Model, prices: Prices) -> float:
        if not model.neurons:
            return 0.0
        wired = model.weights != 0
        sizes = {row.tobytes(): row.sum() for row in wired}
        columns, bent, distinct = wired.shape[1], int(wired.any(axis=0).sum()), sum(sizes.values())
        return float(
            prices.neuron * model.neurons
            + 2 * math.log(math.comb(columns, bent))
            + bent * (prices.first_weight + 2 * math.log(len(sizes)))
            + (distinct - bent) * (prices.further_weight + 2 * math.log(len(sizes) * bent))
            + (wired.sum() - distinct) * prices.further_weight
        )

    def objective(self, fit: Fit) -> float:
        """What the search minimises, among the fits whose every part earns its full charge."""
        return self.score(fit.model, fit.deviance, among_rivals=True)

    def score(self, model: Model, deviance: float, *, among_rivals: bool = False) -> float:
        """log(RSS / TSS), or the change in deviance, plus the charges."""
        hay, groups = self.hay, sorted(model.groups, key=self.hay.dofs.__getitem__)
        dofs, bends = hay.dofs[groups], self.bend_parameters(model)
        if dofs.sum() + bends > self.most_parameters:
            return math.inf
        dues = self._dues(self.prices.needles[groups], among_rivals)
        bend_charge = self._bend_charge(model, self.prices)
        if not hay.gaussian:
            return (deviance - self.null_deviance) * self.rows / hay.n + dues.sum() + bend_charge
        left = np.maximum(self.spare - bends - dofs.cumsum() + (dofs - 1) / 2, 1e-3)
        charge = (dues / left).sum() + bend_charge / (self.spare - bends / 2)
        return math.log(max(deviance, 1e-300) / self.null_deviance) + float(charge)

    def ladder(self, size: int, *, among_rivals: bool = False) -> np.ndarray:
        """What the 0th to the `size`th lone column adds to a linear Gaussian model's score."""
        dues = self._dues(np.full(size, self.prices.needles[0]), among_rivals)
        return np.append(0, dues / np.maximum(self.spare - 1 - np.arange(size), 1e-3))

    def _dues(self, dues: np.ndarray, among_rivals: bool) -> np.ndarray:
        dues[:1] -= self.prices.first_discount
        if among_rivals:
            return np.maximum(dues - 2 * _ORDER_REFUND * np.log1p(np.arange(len(dues))), dues / 2)
        return dues
