"""Many tiny effects, as noise with the covariance I + h K^g for a kinship K.

Along K's eigenvectors that covariance is diagonal, so each choice of h and g only weights rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..matrix.dense import zeroed
from . import priors
from .terms import Dictionary

# With more rows than the first, only this many directions are told apart, and nothing is n x n.
_MOST_ROWS, _LOW_RANK = 2048, 512
# On very large data the rank is what this many products and values allow, down to the least.
_RANK_WORK, _RANK_VALUES, _LEAST_RANK = 1e11, 3e6, 32
_BLOCK_VALUES = 1 << 21
_NO_VARIANCE = 1e-6  # of the largest eigenvalue; less is rounding error in single precision


@dataclass(frozen=True)
class Spectrum:
    """K has the eigenvalues `values` along `axes`, and on average `rest` in `spare` others.

    All are those of the weighted rows, less their fit on the intercept, covariates and batches.
    If K is made of the features, one of them alone has the eigenvalue `unit`, and independent ones
    reach `edge`.
    """

    axes: np.ndarray
    values: np.ndarray
    rest: float
    spare: int
    unit: float
    edge: float

    def rotate(self, columns: np.ndarray) -> np.ndarray:
        """Each column along the axes, followed by what those leave of it if they leave anything."""
        axes = self.axes.astype(columns.dtype)
        along = columns @ axes.T
        return np.hstack([along, columns - along @ axes]) if self.spare else along

    def restore(self, rotated: np.ndarray) -> np.ndarray:
        along = rotated[..., : len(self.axes)] @ self.axes
        return along + rotated[..., len(self.axes) :] if self.spare else along

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        """One for each rotated row."""
        return np.append(self.values, np.full(self.axes.shape[1] * bool(self.spare), self.rest))

    @cached_property
    def dimensions(self) -> np.ndarray:
        """How much of a free direction each rotated row is."""
        n = self.axes.shape[1]
        return np.append(np.ones(len(self.values)), np.full(n * bool(self.spare), self.spare / n))

    @cached_property
    def variances(self) -> np.ndarray:
        """For no background and for each choice, its variance in each row over the noise's."""
        shapes = np.array([self.eigenvalues**power for power in priors.BACKGROUND_POWERS])
        shapes /= np.maximum(np.average(shapes, 1, self.dimensions), 1e-300)[:, None]
        sized = np.vstack([0 * shapes[0], *(size * shapes for size in priors.BACKGROUND_SIZES)])
        tiny = priors.TINY_CHI_SQUARE * self.eigenvalues / self.unit
        return np.minimum(sized, np.where(self.eigenvalues > self.edge, np.inf, tiny))


def spectrum_of(
    dictionary: Dictionary, kinship: np.ndarray | None, foreground: np.ndarray | None = None
) -> Spectrum:
    """That of a kinship, or else of Z'Z for the standardised features Z outside the foreground."""
    matrix, fixed, root = dictionary.design.matrix, dictionary.fixed, dictionary.root
    matrix = matrix if foreground is None else zeroed(matrix, foreground)
    n, most_rank = len(root), len(matrix if kinship is None else kinship)

    def summed(part: Callable[[np.ndarray], np.ndarray]) -> Any:
        return sum(map(part, map(matrix.block, matrix.parts(_BLOCK_VALUES))))

    def times(vectors: np.ndarray) -> np.ndarray:
        if kinship is not None:
            return vectors @ kinship
        return matrix.combined(matrix.products(vectors.astype(np.float32)).T)

    def cleared_times(vectors: np.ndarray) -> np.ndarray:
        return dictionary.cleared(times((vectors - vectors @ fixed.T @ fixed) * root))

    own = matrix.row_squares() if kinship is None else kinship.diagonal()
    whole, free = own @ root**2, n - len(fixed)
    if n <= min(2 * most_rank, _MOST_ROWS):
        square = summed(lambda block: block.T @ block) if kinship is None else kinship
        values, axes = np.linalg.eigh(dictionary.cleared(dictionary.cleared(square).T))
        values, axes = values[::-1], axes.T[::-1]
    else:
        affordable = int(min(_RANK_WORK / matrix.work, _RANK_VALUES / n))
        values, axes = _leading(
            cleared_times, min(most_rank, max(affordable, _LEAST_RANK), _LOW_RANK), n
        )
    least = _NO_VARIANCE * max(values[0], whole / n)
    rank = min(int(np.sum(values > least)), free)
    rest = (whole - np.vdot(times(fixed * root), fixed * root) - values[:rank].sum()) / max(
        free - rank, 1
    )
    unit = max(whole / max(np.count_nonzero(matrix.squares), 1), 1e-300)
    edge = (unit**0.5 + (whole / n) ** 0.5) ** 2 * (kinship is None)  # Marchenko and Pastur's
    rest *= rest > least
    return Spectrum(axes[:rank].copy(), values[:rank], rest, free - rank, unit, edge)


def _leading(
    times: Callable[[np.ndarray], np.ndarray], rank: int, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues and their axes, by two steps of subspace iteration."""
    basis = np.random.default_rng(0).standard_normal((rank, n))
    for _ in range(2):
        basis = np.linalg.qr(times(basis).T)[0].T
    values, rotation = np.linalg.eigh(times(basis) @ basis.T)
    return values[::-1], (rotation.T @ basis)[::-1]
