"""Other forms of the features, worked out as they are read, so that they need no copy."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..kernels.scans import clip_moments, clip_values
from .base import BLOCK_VALUES, Matrix
from .compact import Compact
from .dense import Dense

_SMALL = 1 << 22  # clipped columns of no more values than this are kept in memory
_EMPTY = 1e-10  # a direction with less than this share of a column's variance is rounding error


def _inverse_root(spread: np.ndarray) -> np.ndarray:
    return (spread > _EMPTY) / np.sqrt(np.maximum(spread, _EMPTY))


class Adjusted(Matrix):
    """The columns' residuals on the nuisance columns, whitened within each group.

    A group's columns are then uncorrelated, with sd 1 under the weights, or are all zeros if they
    are redundant. The nuisance columns must be uncorrelated with sd 1. Group g starts at the column
    `starts[g]`.
    """

    def __init__(
        self, base: Matrix, nuisance: np.ndarray, weights: np.ndarray, starts: np.ndarray
    ) -> None:
        self.base = base
        self.shape = base.shape
        self.nuisance = nuisance
        self.starts = starts
        weights = weights / (len(weights) - 1)
        self.fitting = nuisance * weights
        sizes = np.diff(starts)
        # Lone columns have a scale. Larger groups of each size have their columns and rotations.
        self.scale = np.ones((len(base), 1), np.float32)
        self.rotations = []
        for size in np.unique(sizes):
            members = starts[:-1][sizes == size, None] + np.arange(size)
            if size == 1:
                spread = (base.squares > 0) - np.square(base.products(self.fitting)).sum(axis=1)
                self.scale[members[:, 0], 0] = _inverse_root(spread[members[:, 0]])
                continue
            step = 1 + BLOCK_VALUES // (size * len(weights))
            blocks = (self._residuals(members[k : k + step]) for k in range(0, len(members), step))
            spread, axes = np.linalg.eigh(
                np.vstack([b * weights @ b.swapaxes(1, 2) for b in blocks])
            )
            axes *= _inverse_root(spread)[:, None]
            self.rotations.append((members, axes.swapaxes(1, 2).astype(np.float32)))

    @property
    def work(self) -> int:
        return self.base.work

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
        """The rows of `products`, a part at a time. Each part must hold whole groups."""
        parts = list(parts)
        found = self.base.products_in(parts, self._projected(vectors))
        return map(self._whitened, (part.start for part in parts), found)

    def _projected(self, vectors: np.ndarray) -> np.ndarray:
        """The vectors projected off the nuisance columns, which saves projecting every column."""
        return (vectors.T - self.fitting.T @ (self.nuisance @ vectors.T)).astype(vectors.dtype).T

    def _whitened(self, first: int, products: np.ndarray) -> np.ndarray:
        products *= self.scale[first : first + len(products)]
        for members, axes in self.rotations:
            own = slice(*np.searchsorted(members[:, 0], [first, first + len(products)]))
            products[members[own] - first] = axes[own] @ products[members[own] - first]
        return products


class _Clipped(Matrix):
    def __init__(self, base: Matrix, moments: np.ndarray) -> None:
        self.base = base
        self.shape = base.shape
        self.moments = moments

    def __getitem__(self, which: Any) -> np.ndarray:
        return self.block(which).astype(float)

    def block(self, which: Any) -> np.ndarray:
        values = self.base.block(which)
        bounds = np.arange(0, values.size + 1, self.shape[1])
        return clip_values(values.ravel(), bounds, self.moments[which]).reshape(values.shape)


def clipped(base: Matrix) -> tuple[Matrix, np.ndarray]:
    """The columns with their far values pulled in, and their third, fourth and sixth moments.

    They are standardised again, without weights.
    """
    if (moments := base.kept.get("moments")) is None:
        moments = base.scan(clip_moments, np.ones((1, base.shape[1])), np.empty((len(base), 5)))
        base.kept["moments"] = moments
    higher_moments = moments[:, 2:].T.copy()  # after the mean and the inverse sd
    if isinstance(base, Compact):
        levels = clip_values(base.levels.astype(np.float32), base.bounds, moments)
        return base.but(levels=levels.astype(float)), higher_moments
    if base.size <= _SMALL and "clipped" not in base.kept:
        base.kept["clipped"] = Dense(_Clipped(base, moments).block(slice(None)))
    return base.kept.get("clipped", _Clipped(base, moments)), higher_moments
