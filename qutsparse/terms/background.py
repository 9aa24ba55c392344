"""The background: a tiny effect of every feature, whose sum has the covariance h K.

K is the user's kinship, or else Z'Z for the features Z on the rank scale, with near copies counted
once. Along K's eigenvectors that covariance is diagonal, so each value of h only weights the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..matrix.dense import scaled
from . import priors
from .features import Features

_MOST_ROWS = 2048  # K is decomposed in full up to this many rows
_LOW_RANK = 512  # beyond that, at most this many of its eigenvectors are computed
# On very large data the rank is what this many products and values allow, down to the least.
_RANK_WORK = 1e11
_RANK_VALUES = 3e6
_LEAST_RANK = 32
_BLOCK_VALUES = 1 << 21
_NO_VARIANCE = 1e-6  # of the largest eigenvalue; less is rounding error in single precision


@dataclass(frozen=True)
class Background:
    """The spectrum of K, for the weighted rows given the covariates, and the prior on h.

    K is scaled to a mean eigenvalue of 1.

    Attributes:
        axes: K's leading eigenvectors, one to a row, which have the `eigenvalues`.
        rest: Its mean eigenvalue in the other directions.
        spare: The number of those other directions.
        divisor: What the kinship or Z'Z was divided by.
        sizes: The values that h may take, which have the `log_prior`.
        edge: The largest eigenvalue that independent features reach (Marchenko and Pastur 1967).
    """

    axes: np.ndarray
    eigenvalues: np.ndarray
    rest: float
    spare: int
    divisor: float
    sizes: np.ndarray
    log_prior: np.ndarray
    edge: float = 0.0

    @classmethod
    def none(cls, features: Features) -> "Background":
        n = len(features.root)
        spare = n - len(features.fixed)
        return cls(np.zeros((0, n)), np.zeros(0), 0.0, spare, 1.0, np.zeros(1), np.zeros(1))

    @classmethod
    def of_kinship(cls, features: Features, kinship: np.ndarray) -> "Background":
        """The background with K from a kinship. Only the general bound on h applies."""
        spectrum = _spectrum(features, lambda v: v @ kinship, lambda: kinship, kinship.diagonal())
        return cls(*spectrum, *priors.background_sizes(np.inf))

    @classmethod
    def of_features(cls, features: Features, counts: np.ndarray | None = None) -> "Background":
        """The background with K = Z' diag(counts) Z, and h capped at `TINY_CHI_SQUARE` q / n.

        Here q is the sum of the `counts`, and each feature's expected chi-square is h n / q. By
        default a column counts 1 / its multiplicity, so that near copies count once between them.
        """
        n = len(features.root)
        counts = 1 / features.multiplicity if counts is None else counts
        counts = counts * (features.design.matrix.squares > 0)
        matrix = scaled(features.ranked, np.sqrt(counts))

        def times(vectors: np.ndarray) -> np.ndarray:
            return matrix.combined(matrix.products(vectors.astype(np.float32)).T)

        def whole() -> np.ndarray:
            blocks = map(matrix.block, matrix.parts(_BLOCK_VALUES))
            return sum((block.T @ block for block in blocks), np.zeros((n, n)))

        spectrum = _spectrum(features, times, whole, matrix.row_squares(), len(matrix), matrix.work)
        rows_per_feature = features.rows / counts.sum()
        sizes, log_prior = priors.background_sizes(priors.TINY_CHI_SQUARE / rows_per_feature)
        edge = (1 + rows_per_feature**0.5) ** 2
        return cls(*spectrum, sizes, log_prior, edge)

    def truncated(self, rank: int) -> "Background":
        """The background along its first `rank` axes alone. The rest of its variance is dropped."""
        spare = self.spare + len(self.axes[rank:])
        axes = self.axes[:rank]
        return replace(self, axes=axes, eigenvalues=self.eigenvalues[:rank], rest=0.0, spare=spare)


def _spectrum(
    features: Features,
    times: Callable[[np.ndarray], np.ndarray],
    whole: Callable[[], np.ndarray],
    diagonal: np.ndarray,
    most_rank: int | None = None,
    work: int | None = None,
) -> tuple[np.ndarray, np.ndarray, float, int, float]:
    """The `axes`, `eigenvalues`, `rest`, `spare` and `divisor` of a `Background`.

    The n x n matrix is given three ways: `times` multiplies by it, `whole` builds it, and
    `diagonal` is its diagonal. `work` is the cost of one product.
    """
    fixed = features.fixed
    root = features.root
    n = len(root)
    free = n - len(fixed)
    most_rank = most_rank or n

    def cleared_times(vectors: np.ndarray) -> np.ndarray:
        return features.cleared(times((vectors - vectors @ fixed.T @ fixed) * root).astype(float))

    if n <= min(2 * most_rank, _MOST_ROWS):
        values, vectors = np.linalg.eigh(features.cleared(features.cleared(whole()).T))
        values = values[::-1]
        axes = vectors.T[::-1]
    else:
        affordable = int(min(_RANK_WORK / (work or n * n), _RANK_VALUES / n))
        rank = min(most_rank, max(affordable, _LEAST_RANK), _LOW_RANK)
        values, axes = _leading(cleared_times, rank, n)

    trace = diagonal @ root**2
    least = _NO_VARIANCE * max(values[0], trace / n)
    rank = min(int(np.sum(values > least)), free)
    trace -= np.vdot(times(fixed * root), fixed * root)
    rest = (trace - values[:rank].sum()) / max(free - rank, 1)
    mean = max(trace / free, least, 1e-300)
    rest *= rest > least and free > rank
    return axes[:rank].copy(), values[:rank] / mean, rest / mean, free - rank, mean


def _leading(
    times: Callable[[np.ndarray], np.ndarray], rank: int, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues and their axes, by two steps of subspace iteration."""
    basis = np.random.default_rng(0).standard_normal((rank, n))
    for _ in range(2):
        basis = np.linalg.qr(times(basis).T)[0].T
    values, rotation = np.linalg.eigh(times(basis) @ basis.T)
    return values[::-1], (rotation.T @ basis)[::-1]
