"""The true functions of the built-in scenarios. Each puts its needles at random columns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# Scores with this spread give an oracle AUC near 0.9: a strong signal, yet no separation.
_OUTCOME_SCALE = 2.0


@dataclass(frozen=True)
class Signal:
    """A function of the features, and the network that computes it if there is one."""

    function: Callable[[np.ndarray], np.ndarray]
    layers: list[tuple[np.ndarray, np.ndarray]] | None = None


def softplus_pairs(columns: np.ndarray, p: int, rng: np.random.Generator) -> Signal:
    """10 + the sum over h pairs of (softplus(x_b - x_a) - log 2) / sqrt(h)."""
    a = columns[::2]
    b = columns[1::2]
    h = len(a)
    first = np.zeros((h, p))
    first[np.arange(h), a] = -1.0
    first[np.arange(h), b] = 1.0
    return Signal(
        lambda X: 10 + (np.logaddexp(0, X[:, b] - X[:, a]) - np.log(2)).sum(axis=1) / np.sqrt(h),
        [(first, np.zeros(h)), (np.full((1, h), h**-0.5), np.array([10.0]))],
    )


def absolute_pairs(columns: np.ndarray, p: int, rng: np.random.Generator) -> Signal:
    """The sum over pairs of 10 |x_b - x_a|."""
    return Signal(lambda X: 10 * np.abs(X[:, columns[1::2]] - X[:, columns[::2]]).sum(axis=1))


def linear(columns: np.ndarray, p: int, rng: np.random.Generator) -> Signal:
    """Coefficients drawn from {-3, -2, -1, 1, 2}."""
    coefficients = rng.choice([-3.0, -2.0, -1.0, 1.0, 2.0], len(columns))
    return Signal(lambda X: X[:, columns] @ coefficients)


def kink_and_slope(columns: np.ndarray, p: int, rng: np.random.Generator) -> Signal:
    """2 (|x_b - x_a| - its mean) + 2 x_c. A linear model can see only x_c."""
    a, b, c = columns
    mean = 2 / np.sqrt(np.pi)
    return Signal(lambda X: _OUTCOME_SCALE * (np.abs(X[:, b] - X[:, a]) - mean + X[:, c]))
