"""The fitted function of the selected columns, and what can be read from it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..records import record

# An effect rests on few rows if it is worth fewer equal ones than both this number and share.
_FEW_ROWS, _FEW_SHARE = 10, 0.2


class Effect(Protocol):
    """A function of the standardised columns that a fit uses (k x n), in the score's units."""

    @property
    def parameters(self) -> int:
        """How many coefficients were fitted."""

    def values(self, xt: np.ndarray) -> np.ndarray:
        """Its value at each row, as outputs x n."""

    def slopes(self, xt: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Its average derivative in each column, as outputs x k."""


@record("linear_effect")
@dataclass(frozen=True)
class LinearEffect:
    coef: np.ndarray

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.coef))

    def values(self, xt: np.ndarray) -> np.ndarray:
        return self.coef @ xt

    def slopes(self, xt: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.coef


@dataclass(frozen=True)
class Solution:
    """A solved model: the score is `intercept + gamma @ design.zt + effect(design.xt[used])`."""

    used: np.ndarray
    effect: Effect
    intercept: np.ndarray
    gamma: np.ndarray


def _part(
    effect: Effect, xt: np.ndarray, own: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The centred change in the score when the columns `own` are held at their means.

    It comes as its largest size, and each row's weighted square in units of that size.
    """
    if isinstance(effect, LinearEffect):
        change = effect.coef[:, own] @ xt[own]
    else:
        held = xt.copy()
        held[own] = 0
        change = effect.values(xt) - effect.values(held)
    change = change - (change @ weights / len(weights))[:, None]
    size = np.abs(change).max() or 1.0
    return float(size), np.square(change / size).sum(axis=0) * weights


def importance(effect: Effect, xt: np.ndarray, own: np.ndarray, weights: np.ndarray) -> float:
    """The sd of the change in the score when the columns `own` are held at their means."""
    size, squares = _part(effect, xt, own, weights)
    return float(size * np.sqrt(squares.sum() / (len(weights) - 1)))


def row_squares(effect: Effect, xt: np.ndarray, own: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's part in the squared importance of `own`, up to a common factor."""
    return _part(effect, xt, own, weights)[1]


def dominant_row(squares: np.ndarray) -> int | None:
    """The row that gives more of an importance than all the others, if there is one."""
    return int(squares.argmax()) if 2 * squares.max() > squares.sum() else None


def rests_on_few_rows(squares: np.ndarray) -> bool:
    """Whether a handful of rows give nearly all of an importance."""
    few = min(_FEW_ROWS, _FEW_SHARE * len(squares))
    return bool(squares.sum() ** 2 < few * (squares @ squares))
