"""Other forms of the features, worked out as they are read, so that they need no copy."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..kernels.scans import clip_block, clip_moments
from .base import BLOCK_VALUES, Matrix

_EMPTY = 1e-10  # a direction with less than this share of a column's variance is rounding error


class Adjusted(Matrix):
    """What each group adds to the nuisance columns, as uncorrelated columns with sd 1, or zeros.

    The nuisance columns are uncorrelated with sd 1. Group g starts at the column `starts[g]`.
    """

    def __init__(
        self, base: Matrix, nuisance: np.ndarray, weights: np.ndarray, starts: np.ndarray
    ) -> None:
        self.base, self.shape, self.nuisance, self.starts = base, base.shape, nuisance, starts
        weights = weights / (len(weights) - 1)
        self.fitting, sizes = nuisance * weights, np.diff(starts)
        # Lone columns have a scale. Larger groups of each size have their columns and rotations.
        self.scale, self.rotations = np.ones((len(base), 1), np.float32), []
        for size in np.unique(sizes):
            members = starts[:-1][sizes == size, None] + np.arange(size)
            step = 1 + BLOCK_VALUES // (size * len(weights))
            blocks = (self._residuals(members[k : k + step]) for k in range(0, len(members), step))
            spread, axes = np.linalg.eigh(
                np.vstack([b * weights @ b.swapaxes(1, 2) for b in blocks])
            )
            axes *= ((spread > _EMPTY) / np.sqrt(np.maximum(spread, _EMPTY)))[:, None]
            if size == 1:
                self.scale[members] = axes
            else:
                self.rotations.append((members, axes.swapaxes(1, 2).astype(np.float32)))

    def _residuals(self, which: np.ndarray) -> np.ndarray:
        columns = self.base[which.ravel()]
        columns = columns - columns @ self.fitting.T @ self.nuisance
        return columns.reshape(*which.shape, self.shape[1])

    def __getitem__(self, which: Any) -> np.ndarray:
        which = np.arange(len(self))[which]
        columns = self._residuals(which) * self.scale[which]
        for members, axes in self.rotations:
            own = np.flatnonzero(np.isin(which, members))
            groups, places = np.divmod(np.searchsorted(members.ravel(), which[own]), len(axes[0]))
            columns[own] = (axes[groups, places, None] @ self._residuals(members[groups]))[:, 0]
        return columns

    def products(self, vectors: np.ndarray) -> np.ndarray:
        return self._whitened(0, self.base.products(self._projected(vectors)))

    def products_in(self, parts: Iterable[slice], vectors: np.ndarray) -> Iterator[np.ndarray]:
        """Each part must hold whole groups."""
        found = self.base.products_in(parts := list(parts), self._projected(vectors))
        return map(self._whitened, (part.start for part in parts), found)

    def _projected(self, vectors: np.ndarray) -> np.ndarray:
        """Projecting the vectors does what projecting every column would."""
        return (vectors.T - self.fitting.T @ (self.nuisance @ vectors.T)).astype(vectors.dtype).T

    def _whitened(self, first: int, products: np.ndarray) -> np.ndarray:
        products *= self.scale[first : first + len(products)]
        for members, axes in self.rotations:
            own = slice(*np.searchsorted(members[:, 0], [first, first + len(products)]))
            products[members[own] - first] = axes[own] @ products[members[own] - first]
        return products


class Clipped(Matrix):
    """The columns with their far values pulled in, standardised again without weights."""

    def __init__(self, base: Matrix, threads: int) -> None:
        self.base, self.shape, self._moments = base, base.shape, np.empty((len(base), 5))
        base.scan(lambda block, part: clip_moments(block, self._moments[part]), threads)
        self.third, self.fourth, self.sixth = self._moments[:, 2:].T.copy()

    def __getitem__(self, which: Any) -> np.ndarray:
        return self.block(which).astype(float)

    def block(self, which: Any) -> np.ndarray:
        return clip_block(self.base.block(which), self._moments[which])
