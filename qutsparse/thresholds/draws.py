"""Gradients drawn under "no signal", in a way that respects covariates, batches and clusters."""

import numpy as np

from ..kernels.null import shuffle_segments

# Clusters are exchanged only with others of the same size and batches. When fewer than this many
# are alike, that gives too few arrangements, so their signs are flipped at random too.
_FEWEST_ALIKE = 5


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
    each are shuffled.
    """

    def __init__(self, n: int, strata: np.ndarray | None, clusters: np.ndarray | None) -> None:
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
            self.flipped = np.repeat(np.diff(self.alike) < _FEWEST_ALIKE, np.diff(self.alike))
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


class NullDraws:
    """Draws of the gradient of the loss at the fit that has no features.

    A draw is the observed gradient rearranged, or Gaussian noise with its covariance across
    outputs. As the observed gradient is, it is made orthogonal to the intercept and to the rows
    of `zt`, and it is then given the observed length.
    """

    def __init__(self, gradient: np.ndarray, zt: np.ndarray, exchange: Exchange | None) -> None:
        """`exchange=None` asks for Gaussian draws."""
        self.gradient = gradient.astype(np.float32)
        self.length = float(np.linalg.norm(gradient))
        self.exchange = exchange
        n = gradient.shape[1]
        self.basis = np.linalg.qr(np.vstack([np.ones(n), zt]).T)[0].astype(np.float32)
        self.stays_orthogonal = exchange is not None and not exchange.clustered and not len(zt)
        spread, axes = np.linalg.eigh(gradient @ gradient.T)
        self.mixing = (axes * np.sqrt(np.maximum(spread, 0))).astype(np.float32)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws (outputs x count x n), and the factor that gives each the observed length."""
        outputs, n = self.gradient.shape
        if self.exchange is not None:
            draws = self.exchange.apply(self.gradient, count, rng)
        else:
            draws = rng.standard_normal((outputs, count, n), dtype=np.float32)
            if outputs > 1:
                draws = np.tensordot(self.mixing, draws, 1)
        if self.stays_orthogonal:
            return draws, np.ones(count)
        draws -= (draws @ self.basis) @ self.basis.T
        lengths = np.sqrt(np.einsum("kbi,kbi->b", draws, draws), dtype=float)
        return draws, self.length / np.maximum(lengths, 1e-6 * self.length + 1e-300)
