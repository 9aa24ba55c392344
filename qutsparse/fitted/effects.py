"""The fitted function of the selected columns, and what can be read from it.

An effect maps the standardised columns `used` (k x n) to `values` (outputs x n). Its `slopes` are
its average derivatives (outputs x k), and `parameters` counts what was fitted.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..design.splines import natural_splines
from ..kernels.activation import activate
from ..matrix.base import Matrix
from ..matrix.ranks import RankScale

AVERAGED_ROWS = 200  # partial dependence averages the other needles over this many rows


@dataclass(frozen=True)
class LinearEffect:
    coef: np.ndarray

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.coef))

    def values(self, used: np.ndarray) -> np.ndarray:
        return self.coef @ used

    def times(self, factor: float) -> "LinearEffect":
        return LinearEffect(factor * self.coef)

    def slopes(self, used: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.coef


@dataclass(frozen=True)
class SplineEffect:
    """A sum of centred natural splines. `coef` is outputs x columns x functions."""

    knots: np.ndarray
    means: np.ndarray
    coef: np.ndarray

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.coef))

    def values(self, used: np.ndarray) -> np.ndarray:
        return np.tensordot(self.coef, natural_splines(used, self.knots) - self.means[..., None])

    def slopes(self, used: np.ndarray, weights: np.ndarray) -> np.ndarray:
        each = natural_splines(used, self.knots, derivative=True) @ weights / weights.sum()
        return np.sum(self.coef * each, axis=2)

    def component(self, column: int, x: np.ndarray) -> np.ndarray:
        """One column's curve at the standardised values `x`, as outputs x len(x)."""
        own = slice(column, column + 1)
        return SplineEffect(self.knots[own], self.means[own], self.coef[:, own]).values(x[None])


@dataclass(frozen=True)
class NetworkEffect:
    """A plain network. Its last layer is linear."""

    layers: list[tuple[np.ndarray, np.ndarray]]
    activation: str

    @property
    def parameters(self) -> int:
        """The number of parameters in the first layer, which is the one that selects."""
        weights, biases = self.layers[0]
        return int(np.count_nonzero(weights)) + len(biases)

    def _forward(self, used: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        values = used
        slopes = []
        for weights, biases in self.layers[:-1]:
            values, slope = activate(weights @ values + biases[:, None], self.activation == "relu")
            slopes.append(slope)
        weights, biases = self.layers[-1]
        return weights @ values + biases[:, None], slopes

    def values(self, used: np.ndarray) -> np.ndarray:
        return self._forward(used)[0]

    def times(self, factor: float) -> "NetworkEffect":
        *first, (weights, biases) = self.layers
        return replace(self, layers=[*first, (factor * weights, factor * biases)])

    def slopes(self, used: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted mean derivative in each column, by backpropagation."""
        outputs = len(self.layers[-1][0])
        back = (weights / weights.sum())[None, None, :] * np.eye(outputs)[..., None]
        activation_slopes = self._forward(used)[1]
        for (matrix, _), slope in zip(self.layers[:0:-1], activation_slopes[::-1], strict=True):
            back = (matrix.T @ back) * slope
        return back.sum(axis=2) @ self.layers[0][0]


def shapes_of(z: np.ndarray) -> np.ndarray:
    """The basis of the curves: z, b^2 and b^3, as columns x 3 x n.

    Here b = z / sqrt(1 + z^2 / 4) lies between -2 and 2, so that far values do not decide a curve.
    """
    bounded = z / np.sqrt(1 + z * z / 4)
    square = bounded * bounded
    return np.stack([z, square, square * bounded], axis=1)


@dataclass(frozen=True)
class RankEffect:
    """`slopes` on every column on its rank `scale`, and `products` on the columns in `pairs`."""

    scale: RankScale
    slopes: np.ndarray
    pairs: np.ndarray
    products: np.ndarray

    def on(self, ranked: Matrix) -> np.ndarray:
        products = ranked[self.pairs[:, 0]] * ranked[self.pairs[:, 1]]
        return ranked.combined(self.slopes) + self.products @ products


@dataclass(frozen=True)
class AveragedEffect:
    """Slopes on every column, `bends` on those at `curved`, and neurons on those at `wired`.

    If a part is `on_ranks`, the bends are on that scale too.
    Values are held within `reach` standard deviations, which no row of the fit can exceed. With
    thousands of slopes, one wild value in a new row would otherwise decide its prediction.
    """

    linear: np.ndarray
    curved: np.ndarray
    bends: np.ndarray
    wired: np.ndarray
    neurons: NetworkEffect
    reach: float = np.inf
    on_ranks: RankEffect | None = None

    def on(self, matrix: Matrix) -> np.ndarray:
        scores = matrix.combined(self.linear) + self.neurons.values(matrix[self.wired])
        if self.on_ranks is not None:
            matrix = self.on_ranks.scale.on(matrix)
            scores += self.on_ranks.on(matrix)
        bends = shapes_of(matrix[self.curved])[:, 1 : 1 + self.bends.shape[2]]
        return scores + np.tensordot(self.bends, bends)


Effect = LinearEffect | SplineEffect | NetworkEffect


def quartiles(values: np.ndarray) -> np.ndarray:
    """Two values that a column takes: its quartiles, or if those are one value, its ends."""
    ends = np.quantile(values, [0.25, 0.75], method="nearest")
    return ends if np.ptp(ends) else np.array([values.min(), values.max()])


def _part(
    effect: Effect, used: np.ndarray, own: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The centred change in the score when the columns `own` are held at their means.

    It comes as its largest size, and each row's weighted square in units of that size.
    """
    if isinstance(effect, LinearEffect):
        change = effect.coef[:, own] @ used[own]
    else:
        held = used.copy()
        held[own] = 0
        change = effect.values(used) - effect.values(held)
    change = change - (change @ weights / len(weights))[:, None]
    size = np.abs(change).max() or 1.0
    return float(size), np.square(change / size).sum(axis=0) * weights


def importance(effect: Effect, used: np.ndarray, own: np.ndarray, weights: np.ndarray) -> float:
    """The sd of the change in the score when the columns `own` are held at their means."""
    size, squares = _part(effect, used, own, weights)
    return float(size * np.sqrt(squares.sum() / (len(weights) - 1)))


def row_squares(
    effect: Effect, used: np.ndarray, own: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each row's part in the squared importance of `own`, up to a common factor."""
    return _part(effect, used, own, weights)[1]
