"""Columns that repeat an earlier one, up to its sign."""

import numpy as np

from .base import Matrix
from .dense import zeroed

_SAME = 1e-9  # between the products of standardised columns with a vector of length 1


def without_copies(matrix: Matrix, eligible: np.ndarray) -> Matrix:
    """The matrix with zeros for each `eligible` column that repeats an earlier eligible one."""
    n = matrix.shape[1]
    probes = np.random.default_rng(0).standard_normal((2, n)) / np.sqrt(n)
    first = np.abs(matrix.products(probes[:1])[:, 0])
    order = eligible[np.argsort(first[eligible])]
    order = order[first[order] > 0]
    same = np.diff(first[order]) < _SAME
    if not same.any():
        return matrix
    same &= np.abs(np.diff(np.abs(matrix.products(probes[1:])[order, 0]))) < _SAME
    starts = np.flatnonzero(np.append(True, ~same))
    if not len(copies := np.setdiff1d(order, np.minimum.reduceat(order, starts))):
        return matrix
    return zeroed(matrix, np.isin(np.arange(len(matrix)), copies))
