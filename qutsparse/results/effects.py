"""The fitted function of the selected columns, and what can be read from it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..records import record


class Effect(Protocol):
    """A function of the standardised columns that a fit uses (k x n), in the score's units."""

    def values(self, xt: np.ndarray) -> np.ndarray:
        """Its value at each row, as outputs x n."""

    def slopes(self, xt: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Its average derivative in each column, as outputs x k."""


@record("linear_effect")
@dataclass(frozen=True)
class LinearEffect:
    coef: np.ndarray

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


def importance(effect: Effect, xt: np.ndarray, own: np.ndarray, weights: np.ndarray) -> float:
    """The sd of the change in the score when the columns `own` are held at their means."""
    if isinstance(effect, LinearEffect):
        change = effect.coef[:, own] @ xt[own]
    else:
        held = xt.copy()
        held[own] = 0
        change = effect.values(xt) - effect.values(held)
    change = change - (change @ weights / len(weights))[:, None]
    size = np.abs(change).max() or 1.0
    return float(size * np.sqrt(((change / size) ** 2 @ weights).sum() / (len(weights) - 1)))
