"""Features in one array."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.screening import row_products
from .base import Matrix
from .compact import Compact
from .scaling import standardize


class Dense(Matrix):
    """Scans read a copy in single precision, which is made once."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self.shape = (len(values), values.shape[1])

    def __reduce__(self) -> Any:
        return Dense, (self.values,)

    @cached_property
    def _single(self) -> np.ndarray:
        return self.values.astype(np.float32, copy=False)

    def __getitem__(self, which: Any) -> np.ndarray:
        return self.values[which].astype(float, copy=False)

    def block(self, which: Any) -> np.ndarray:
        return self._single[which]

    def _multiplier(self, vectors: np.ndarray) -> Callable[[Any], np.ndarray]:
        values = self._reader(vectors)(slice(None))

        def multiply(part: Any) -> np.ndarray:
            # With AVX-512, OpenBLAS's kernel for vectors of five numbers may flag an invalid value
            # in a product that is finite and right.
            with np.errstate(invalid="ignore"):
                return values[part] @ vectors.T

        return multiply

    def with_gaps_from(self, which: np.ndarray, sources: np.ndarray) -> "Dense":
        values = self.values.copy()
        values[which] = np.take_along_axis(values[which], sources, axis=1)
        return Dense(values)

    def refresh(self, which: np.ndarray, vectors: np.ndarray, products: np.ndarray) -> None:
        row_products(self.values, which, vectors, products)


def standardised(
    matrix: Matrix, rows: np.ndarray, weights: np.ndarray
) -> tuple[Matrix, np.ndarray, np.ndarray]:
    """Some rows alone, standardised afresh, with each column's centre and scale."""
    if isinstance(matrix, Compact):
        return matrix.take(rows).standardised(weights)
    values = np.empty((len(matrix), len(rows)))
    for part in matrix.parts():
        np.take(matrix[part], rows, axis=1, out=values[part], mode="clip")
    return Dense(values), *standardize(values, weights)


def scaled(matrix: Matrix, factors: np.ndarray) -> Matrix:
    """Each column times its factor."""
    if np.all(factors == 1):
        return matrix
    if isinstance(matrix, Compact):
        return matrix.but(levels=matrix.levels * matrix.each_level(factors))
    return Dense(matrix[:] * factors[:, None])
