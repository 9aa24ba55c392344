"""Kernel matrices that are evaluated a block at a time, so that none need be held whole."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .decay import decay

Index = np.ndarray | slice
ALL = slice(None)
# 2 MB of entries: a block is still in the processor's cache when it is used.
BLOCK_ENTRIES = 2**18
# With fewer rows than this, the matrix product behind a block is limited by memory traffic.
MIN_BLOCK_ROWS = 16


@dataclass(frozen=True)
class KernelFunction:
    """`x.z` (linear), `(gamma x.z + coef0)^degree` or `exp(-gamma |x - z|^2)` (gaussian)."""

    kind: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def between(self, left: np.ndarray, right: np.ndarray) -> "Gram":
        """The matrix with a row for each row of `left` and a column for each row of `right`."""
        if self.kind != "linear":
            right = np.column_stack([right, np.ones(len(right)), _row_dots(right, right)])
        return _ProductGram(left, right, self)

    def extend(self, left: np.ndarray) -> np.ndarray:
        """Rows whose inner products with `(z, 1, |z|^2)` leave only `finish` to do."""
        if self.kind == "linear":
            return left
        gaussian = self.kind == "gaussian"
        extended = np.empty((len(left), left.shape[1] + 2))
        np.multiply(left, 2 * self.gamma if gaussian else self.gamma, out=extended[:, :-2])
        extended[:, -2] = -self.gamma * _row_dots(left, left) if gaussian else self.coef0
        extended[:, -1] = -self.gamma if gaussian else 0.0
        return extended

    def finish(self, products: np.ndarray) -> np.ndarray:
        """Turn those inner products into kernel values, reusing their memory."""
        if self.kind == "gaussian":
            products = np.ascontiguousarray(products)
            decay(products.reshape(-1))
        elif self.kind == "polynomial":
            base = products.copy()
            for _ in range(self.degree - 1):  # several times faster than `power`
                products *= base
        return products


def _row_dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)


class Gram(ABC):
    """A kernel matrix whose entries are worked out on demand."""

    shape: tuple[int, int]

    @abstractmethod
    def take(self, rows: Index, columns: Index) -> "Gram":
        """A submatrix, not yet evaluated."""

    @abstractmethod
    def dense(self) -> np.ndarray:
        """Every entry, in an array that the caller must not change."""

    @abstractmethod
    def diagonal(self) -> np.ndarray:
        """The diagonal of a square matrix."""

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Consecutive runs of rows, each with its entries."""
        height = max(MIN_BLOCK_ROWS, BLOCK_ENTRIES // max(1, self.shape[1]))
        for start in range(0, self.shape[0], height):
            rows = slice(start, start + height)
            yield rows, self.take(rows, ALL).dense()

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """The product with a vector or a matrix. Columns that it multiplies by zero are skipped."""
        used = np.flatnonzero(coefficients if coefficients.ndim == 1 else coefficients.any(axis=1))
        product = np.zeros((self.shape[0], *coefficients.shape[1:]))
        coefficients = coefficients[used]
        for rows, block in self.take(ALL, used).blocks():
            product[rows] = block @ coefficients
        return product

    def spread(self) -> float:
        """The trace after centring, over n: the examples' variance in the kernel's space."""
        size = self.shape[0]
        return float(self.diagonal().mean() - self.times(np.ones(size)).sum() / size**2)

    def stored_within(self, budget: float) -> "Gram":
        """The same matrix, evaluated once and for all if it fits in `budget` bytes."""
        return StoredGram(self.dense()) if 8 * self.shape[0] * self.shape[1] <= budget else self


class _ProductGram(Gram):
    def __init__(self, left: np.ndarray, right: np.ndarray, function: KernelFunction) -> None:
        self.left = left
        self.right = right
        self.function = function
        self.shape = (len(left), len(right))

    def take(self, rows: Index, columns: Index) -> Gram:
        return _ProductGram(self.left[rows], self.right[columns], self.function)

    def dense(self) -> np.ndarray:
        return self.function.finish(self.function.extend(self.left) @ self.right.T)

    def diagonal(self) -> np.ndarray:
        return self.function.finish(_row_dots(self.function.extend(self.left), self.right))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        if self.function.kind == "linear":
            return self.left @ (self.right.T @ coefficients)
        return super().times(coefficients)


class StoredGram(Gram):
    """Chosen rows and columns of a matrix in memory, which is never copied whole."""

    rows: np.ndarray
    columns: np.ndarray

    def __init__(self, matrix: np.ndarray, chosen: tuple[np.ndarray, np.ndarray] | None = None):
        self.matrix = matrix
        self.whole = chosen is None
        self.rows, self.columns = chosen or (np.arange(len(matrix)), np.arange(matrix.shape[1]))
        self.shape = (len(self.rows), len(self.columns))

    def take(self, rows: Index, columns: Index) -> Gram:
        return StoredGram(self.matrix, (self.rows[rows], self.columns[columns]))

    def dense(self) -> np.ndarray:
        if self.whole:
            return self.matrix
        if 4 * self.shape[1] > self.matrix.shape[1]:  # copying whole rows first is then faster
            return self.matrix[self.rows].take(self.columns, axis=1)
        return self.matrix[np.ix_(self.rows, self.columns)]

    def diagonal(self) -> np.ndarray:
        return self.matrix[self.rows, self.columns]

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        return self.matrix @ coefficients if self.whole else super().times(coefficients)


class MixedGram(Gram):
    """A weighted sum of kernel matrices. Those of weight zero are never evaluated."""

    def __init__(self, parts: Sequence[Gram], weights: np.ndarray) -> None:
        self.parts = [part for part, weight in zip(parts, weights, strict=True) if weight > 0]
        self.weights = weights[weights > 0]
        self.shape = parts[0].shape

    def take(self, rows: Index, columns: Index) -> Gram:
        return MixedGram([part.take(rows, columns) for part in self.parts], self.weights)

    def dense(self) -> np.ndarray:
        return self._mix(part.dense() for part in self.parts)

    def diagonal(self) -> np.ndarray:
        return self._mix(part.diagonal() for part in self.parts)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        return self._mix(part.times(coefficients) for part in self.parts)

    def _mix(self, terms: Iterator[np.ndarray]) -> np.ndarray:
        total = self.weights[0] * next(terms)
        for weight, term in zip(self.weights[1:], terms, strict=True):
            total += weight * term
        return total
