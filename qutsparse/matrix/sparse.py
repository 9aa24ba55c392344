"""Features that are mostly zero."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array

from ..kernels.compact import scatter, sparse_products
from ..memory import require
from .compact import Compact

_DENSE_PER_STORED = 8  # a stored value costs a product about as much as this many dense ones
_BYTES_PER_STORED = 90  # at the peak of a fit, measured


@dataclass(eq=False)
class Sparse(Compact):
    """Each column has a level for each stored cell, whose row is in `rows`, then one for zeros."""

    n: int
    bounds: np.ndarray
    rows: np.ndarray
    levels: np.ndarray
    gaps: np.ndarray | None = None

    @classmethod
    def of(cls, matrix: Any) -> "Sparse":
        """Convert a SciPy matrix of rows x columns, in which no cell is stored twice."""
        require(_BYTES_PER_STORED * matrix.nnz, f"A fit of {matrix.nnz:,} non-zero values")
        matrix = matrix.tocsc()
        n = matrix.shape[0]
        ends = matrix.indptr[1:]
        levels = np.insert(matrix.data.astype(float, copy=False), ends, 0)
        rows = np.insert(matrix.indices.astype(np.int32, copy=False), ends, n)
        bounds = matrix.indptr.astype(np.int64) + np.arange(len(ends) + 1)
        gaps = np.isnan(levels)
        return cls(n, bounds, rows, levels, gaps if gaps.any() else None)

    @property
    def work(self) -> int:
        return min(self.size, _DENSE_PER_STORED * len(self.levels))

    def _scipy(self, values: np.ndarray) -> Any:
        """A SciPy matrix with these values as its levels. Those of the zeros form a further row."""
        bounds = self.bounds.astype(np.int32 if len(values) < 2**31 else np.int64)
        return csc_array((values, self.rows, bounds), (self.n + 1, len(self)))

    def take(self, rows: np.ndarray) -> Self:
        kept = self._scipy(np.arange(len(self.levels)))[np.append(rows, self.n)]
        kept.sort_indices()
        cells = kept.indptr.astype(np.int64), kept.indices.astype(np.int32, copy=False)
        gaps = None if self.gaps is None else self.gaps[kept.data]
        return type(self)(len(rows), *cells, self.levels[kept.data], gaps)

    def with_gaps_from(self, which: np.ndarray, sources: np.ndarray) -> Self:
        assert self.gaps is not None
        levels = self.levels.copy()
        gaps = self.gaps.copy()
        for column, rows in zip(which, sources, strict=True):
            cells = slice(self.bounds[column], self.bounds[column + 1] - 1)
            levels[cells] = self[[column]][0, rows[self.rows[cells]]]
            gaps[cells] = False
        return self.but(levels=levels, gaps=gaps)

    def _written(self, which: np.ndarray, precision: type) -> np.ndarray:
        out: np.ndarray = np.empty((len(which), self.n), precision)
        scatter(self.bounds, self.rows, self.levels, which, out)
        return out

    def _summer(self, vector: np.ndarray) -> Callable[[Any], np.ndarray]:
        padded = np.append(vector, vector[:1] * 0)
        total = vector.sum(dtype=float)

        def sums(part: slice) -> np.ndarray:
            bounds = self.bounds[part.start : part.stop + 1]
            own = padded.take(self.rows[bounds[0] : bounds[-1]])
            bounds = bounds - bounds[0]
            own[bounds[1:] - 1] = total - np.add.reduceat(own, bounds[:-1], dtype=float)
            return own

        return sums

    def _multiplier(self, vectors: np.ndarray) -> Callable[[Any], np.ndarray]:
        if self.work == self.size and len(vectors) > _DENSE_PER_STORED:
            read = self._reader(vectors)
            whole = super()._multiplier(vectors)
            return lambda part: whole(part) if isinstance(part, slice) else read(part) @ vectors.T
        by_row = np.empty((self.n + 1, len(vectors)), vectors.dtype)
        by_row[:-1] = vectors.T
        by_row[-1] = vectors.sum(axis=1, dtype=float)

        def products(part: Any) -> np.ndarray:
            which = self._places(part)
            out = np.empty((len(which), len(vectors)), vectors.dtype)
            sparse_products(self.bounds, self.rows, self.levels, which, by_row, out)
            return out

        return products

    def combined(self, coef: np.ndarray) -> np.ndarray:
        zeros = self.levels[self.bounds[1:] - 1]
        above = (self.levels - self.each_level(zeros)).astype(coef.dtype, copy=False)
        total = (self._scipy(above) @ coef.T)[:-1].T
        return total + (coef @ zeros).astype(coef.dtype)[:, None]
