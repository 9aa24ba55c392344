"""The losses of the support vector machine, each as `max over u of h(u) - u * margin`.

A loss is described by its concave h alone. Its value, its dual and the table that the compiled
steps read all follow from that, so they cannot disagree.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, expit, logit

from ...kernels.svm_steps import ENTROPY, PARABOLA, STRAIGHT

# The entropy's slope is infinite at u = 1. Stopping here changes the loss by under 1e-10 of itself.
ENTROPY_TOP = 1 - 1e-10


def _entropy(u: np.ndarray | float) -> np.ndarray:
    return entr(u) + entr(1 - u)


@dataclass(frozen=True)
class _Side:
    """One class's h: straight from `(0, floor)` to `knee`, then of the given `shape` to `top`."""

    shape: int = STRAIGHT
    top: float = 1.0
    second_slope: float = 1.0
    knee: float = 0.0
    first_slope: float = 1.0
    floor: float = 0.0

    def h(self, u: np.ndarray) -> np.ndarray:
        first = self.floor + self.first_slope * np.minimum(u, self.knee)
        if self.shape == ENTROPY:
            return np.where(u > self.knee, _entropy(u), first)
        beyond = np.maximum(u - self.knee, 0)
        return first + beyond * (self.second_slope - (self.shape == PARABOLA) * beyond / 4)

    def loss(self, margin: np.ndarray) -> np.ndarray:
        if self.shape == ENTROPY:
            second = np.clip(expit(-margin), self.knee, self.top)
        elif self.shape == PARABOLA:
            second = 2 * np.maximum(self.second_slope - margin, 0)
        else:
            second = np.where(margin < self.second_slope, self.top, self.knee)
        u = np.where(margin < self.first_slope, second, 0.0)
        return self.h(u) - u * margin


def _double_hinge(near: float, far: float) -> _Side:
    """h joins the points of the entropy at 0, `near` and `far`."""
    first = float(_entropy(near)) / near
    if near == far:
        return _Side(top=far, first_slope=first, second_slope=first)
    second = float(_entropy(far) - _entropy(near)) / (far - near)
    return _Side(top=far, knee=near, first_slope=first, second_slope=second)


def _truncated_logistic(near: float, far: float) -> _Side:
    """h is the entropy, with its tangent at `near` in its place below that."""
    slope = -float(logit(near))
    floor = -math.log1p(-near)
    return _Side(ENTROPY, ENTROPY_TOP, knee=near, first_slope=slope, floor=floor)


# Each takes (lo, hi) for the negative class, and (1 - hi, 1 - lo) for the positive one.
_SIDES = {
    "hinge": lambda near, far: _Side(),
    "squared_hinge": lambda near, far: _Side(PARABOLA, math.inf),
    "asymmetric_hinge": lambda near, far: _Side(top=near),
    "double_hinge": _double_hinge,
    "truncated_logistic": _truncated_logistic,
}
LOSSES = tuple(_SIDES)


class MarginLoss:
    """A loss of the score, for labels -1 and +1."""

    def __init__(self, name: str, interval: tuple[float, float] = (0.5, 0.5)) -> None:
        lo, hi = interval
        self.negative = _SIDES[name](lo, hi)
        self.positive = _SIDES[name](1 - hi, 1 - lo)

    def value(self, signs: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The loss of each example."""
        return np.where(signs > 0, self.positive.loss(score), self.negative.loss(-score))

    def least(self, signs: np.ndarray) -> float:
        """The total loss that no score can remove. Only the truncated logistic has any."""
        return float(np.where(signs > 0, self.positive.floor, self.negative.floor).sum())

    def dual_value(self, signs: np.ndarray, u: np.ndarray) -> np.ndarray:
        """h(u) for each example."""
        return np.where(signs > 0, self.positive.h(u), self.negative.h(u))

    def pieces(self, cost: float) -> np.ndarray:
        """The table that `kernels.svm_steps` reads, in units of `alpha = cost * u`."""
        table = []
        for side in (self.negative, self.positive):
            slopes = (side.first_slope, side.second_slope)
            table.append([cost * side.knee, cost * side.top, *slopes, side.shape, cost])
        return np.array(table, dtype=float)
