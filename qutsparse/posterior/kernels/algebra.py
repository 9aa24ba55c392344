"""Linear algebra in place, for arrays so small that a call of LAPACK would cost more."""

import math

import numpy as np

from ...kernels.coordinate import dot
from ...kernels.jit import inner


@inner
def copy(target: np.ndarray, source: np.ndarray) -> None:
    for j in range(len(target)):
        target[j] = source[j]


@inner
def add_multiple(target: np.ndarray, multiple: float, source: np.ndarray) -> None:
    for j in range(len(target)):
        target[j] += multiple * source[j]


@inner
def factorise(matrix: np.ndarray, size: int) -> None:
    """Cholesky's factor L of the leading block, in place of its lower triangle."""
    for a in range(size):
        for b in range(a + 1):
            value = matrix[a, b] - dot(matrix[a, :b], matrix[b, :b])
            matrix[a, b] = value / matrix[b, b] if b < a else math.sqrt(max(value, 1e-12))


@inner
def back_substitute(factor: np.ndarray, values: np.ndarray) -> None:
    """Solve L' x = values, in place."""
    for a in range(len(values) - 1, -1, -1):
        values[a] /= factor[a, a]
        for b in range(a):
            values[b] -= factor[a, b] * values[a]
