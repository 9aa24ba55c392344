"""Gradients drawn under "no signal", in a way that respects the design of the study."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..design.kinship import Hidden
from ..kernels.null import shuffle_segments

# Clusters are exchanged only with others of the same size and batches. When fewer than this many
# are alike, that gives too few arrangements, so their signs are flipped at random too.
_FEWEST_ALIKE = 5
# Lighter weights would underflow in the draws, which are float32.
LIGHTEST = 1e-12
# The gradient grows as this power of weights that are precisions, and as 1 for equal noise.
PRECISIONS = 0.5


def _offsets(*keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys starts, and the end of the last."""
    changes = np.flatnonzero(np.any([np.diff(key) != 0 for key in keys], axis=0)) + 1
    return np.concatenate([[0], changes, [len(keys[0])]]).astype(np.int64)


def _shuffled(count: int, starts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    out = np.zeros((count, starts[-1]), dtype=np.int64)
    shuffle_segments(out, starts, rng.integers(2**64, dtype=np.uint64))
    return out


class Exchange:
    """The rearrangements of the rows that leave their joint law alone when there is no signal.

    Rows move within their batch. With clusters, whole clusters trade places and the rows within
    each are shuffled. If the outcome sets a cluster's size, that leaves a needle in the draws, so
    `flip_all` changes every cluster's sign at random too.
    """

    def __init__(
        self, n: int, strata: np.ndarray | None, clusters: np.ndarray | None, flip_all: bool = False
    ) -> None:
        self.plain = strata is None and clusters is None
        strata = np.zeros(n, dtype=np.int64) if strata is None else strata
        self.clustered = clusters is not None
        if clusters is None:
            self.order = np.argsort(strata, kind="stable")
            self.segments = _offsets(strata[self.order])
        else:
            order = np.lexsort([strata, clusters])
            batches = np.split(strata[order], _offsets(clusters[order])[1:-1])
            kinds: dict[bytes, int] = {}
            kind = np.array([kinds.setdefault(own.tobytes(), len(kinds)) for own in batches])
            self.order = np.lexsort([strata, clusters, kind[clusters]])
            self.segments = _offsets(clusters[self.order], strata[self.order])
            bounds = _offsets(clusters[self.order])
            self.first_row = bounds[:-1]
            self.cluster = np.repeat(np.arange(len(kind)), np.diff(bounds))
            self.alike = _offsets(np.sort(kind))
            counts = np.diff(self.alike)
            self.flipped = np.repeat((counts < _FEWEST_ALIKE) | flip_all, counts)
        self.inverse = np.argsort(self.order)

    def apply(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` rearrangements of `values` (outputs x n), as outputs x count x n."""
        source = _shuffled(count, self.segments, rng)
        if self.plain:
            return np.take(values, source, axis=1, mode="clip")
        if self.clustered:
            partner = _shuffled(count, self.alike, rng)
            source += (self.first_row[partner] - self.first_row)[:, self.cluster]
        moved = np.take(values[:, self.order], source[:, self.inverse], axis=1)
        if self.clustered and self.flipped.any():
            flips = self.flipped & (rng.random((count, len(self.flipped))) < 0.5)
            moved *= np.where(flips, -1, 1).astype(values.dtype)[:, self.cluster[self.inverse]]
        return moved


@dataclass(frozen=True)
class NullDraws:
    """Draws of the gradient of the loss at the fit that has no features.

    A draw is made in four steps.

    1. `noise` is rearranged by the `exchange`. Without one, the draw is Gaussian, with the same
       covariance between the outputs.
    2. It is given the covariance of any `hidden` background.
    3. Each row is multiplied by `weights ** power`, and by any `trend`.
    4. Like the observed `gradient`, it is cleared of its weighted fit on the intercept and
       `nuisance`. It is then scaled to the observed length.
    """

    gradient: np.ndarray
    noise: np.ndarray
    weights: np.ndarray
    power: float
    trend: np.ndarray | None
    nuisance: np.ndarray
    exchange: Exchange | None
    hidden: Hidden | None = None

    @classmethod
    def normal(
        cls, gradient: np.ndarray, weights: np.ndarray, nuisance: np.ndarray, power: float
    ) -> "NullDraws":
        """Independent Gaussian rows."""
        weights = np.maximum(weights, LIGHTEST)
        return cls(gradient, gradient / weights**power, weights, power, None, nuisance, None)

    def gaussian(self) -> "NullDraws":
        """Gaussian draws, in which heavy rows are no quieter than precisions would make them."""
        return replace(self, exchange=None, power=max(self.power, PRECISIONS))

    @cached_property
    def _projection(self) -> tuple[np.ndarray, np.ndarray]:
        root = np.sqrt(self.weights)[:, None]
        basis = np.linalg.qr(root * np.vstack([np.ones(len(root)), self.nuisance]).T)[0]
        return (basis / root).astype(np.float32), (basis * root).astype(np.float32).T

    @cached_property
    def _mixing(self) -> np.ndarray:
        sizes, axes = np.linalg.eigh(self.noise @ self.noise.T)
        return (axes * np.sqrt(np.maximum(sizes, 0))).astype(np.float32)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws (outputs x count x n), and the factor that gives each the observed length."""
        outputs, n = self.gradient.shape
        uneven = np.ptp(self.weights) > 0 or self.trend is not None
        if self.exchange is not None:
            draws = self.exchange.apply(self.noise.astype(np.float32), count, rng)
            if not (self.exchange.clustered or len(self.nuisance) or uneven or self.hidden):
                return draws, np.ones(count)
        else:
            draws = rng.standard_normal((outputs, count, n), dtype=np.float32)
            if outputs > 1:
                draws = np.tensordot(self._mixing, draws, 1)
        if self.hidden:
            draws = self.hidden.stretch(draws, 1)
        spread = self.weights**self.power * (1.0 if self.trend is None else self.trend)
        spread = spread.astype(np.float32)
        if uneven:
            draws *= spread
        onto, back = self._projection
        draws -= (draws @ onto) @ back
        # Rearranged draws match the plain length, which makes up for a badly fitted spread.
        # Gaussian draws take the spread as right, and match the length after dividing by it.
        observed = self.gradient
        drawn = draws
        if uneven and self.exchange is None:
            observed = observed / spread
            drawn = drawn / spread
        length = float(np.linalg.norm(observed))
        lengths = np.sqrt(np.einsum("kbi,kbi->b", drawn, drawn), dtype=float)
        return draws, length / np.maximum(lengths, 1e-6 * length + 1e-300)
