"""Columns, or groups of them, that repeat an earlier one up to its sign."""

import numpy as np

from .base import Matrix
from .dense import scaled

_SAME = 1e-9  # groups this close in their squared products with two random vectors are copies


def originals(matrix: Matrix, starts: np.ndarray) -> np.ndarray:
    """For each group, the first of its copies, which may be itself; or -1 if it is constant."""
    probes = np.random.default_rng(0).standard_normal((2, matrix.shape[1]))
    fingerprints = matrix.products(probes) ** 2
    if len(starts) <= len(matrix):
        fingerprints = np.add.reduceat(fingerprints, starts[:-1])
    order = np.argsort(fingerprints[:, 0])
    one, other = fingerprints[order].T
    gaps = np.maximum(np.diff(one, prepend=0), np.abs(np.diff(other, prepend=0)))
    new = gaps > _SAME * (one + other)
    firsts = np.append(-1, np.minimum.reduceat(order, np.flatnonzero(new)))
    found = np.empty(len(order), np.int64)
    found[order] = firsts[new.cumsum()]
    return found


def without_copies(matrix: Matrix, starts: np.ndarray) -> Matrix:
    """The matrix with zeros for each lone column that repeats an earlier lone one."""
    first = originals(matrix, starts)
    sizes = np.diff(starts)
    repeats = (first >= 0) & (first < np.arange(len(first))) & (sizes == 1) & (sizes[first] == 1)
    return scaled(matrix, ~repeats.repeat(sizes))
