"""A centred, orthonormal natural cubic spline basis for every column."""

from dataclasses import dataclass

import numpy as np

from ..matrix.base import BLOCK_VALUES, Matrix
from ..matrix.dense import Dense
from ..memory import require

# A direction this small beside a column's largest comes from tied values, and is dropped.
_RANK_TOLERANCE = 1e-8


def natural_splines(x: np.ndarray, knots: np.ndarray, *, derivative: bool = False) -> np.ndarray:
    """Columns x functions x rows: x itself, then one function for each knot but the last two.

    With `d_k = ((x - t_k)+^3 - (x - t_last)+^3) / (t_last - t_k)`, these are the differences of
    consecutive `d_k`. They are straight beyond the outer knots, and knots may coincide.
    """
    x = x[:, None]
    first = knots[:, :-1, None]
    last = knots[:, -1:, None]
    width = last - first
    beyond = np.maximum(x - last, 0)
    inside = np.maximum(np.minimum(x, last) - first, 0)
    ratio = inside * inside / np.where(width > 0, width, 1)
    # Beyond the last knot each d_k also gains 3 * beyond^2, which the differences cancel.
    terms = 3 * ratio if derivative else ratio * inside + 3 * width * beyond
    return np.concatenate([np.ones_like(x) if derivative else x, -np.diff(terms, axis=1)], axis=1)


@dataclass(frozen=True)
class SplineBasis:
    """Column j gives `df` columns of `matrix`: `rotation[j] @ (its natural splines - means[j])`.

    They are orthogonal under the weights, with sd 1, apart from the last `df - ranks[j]`,
    which are zero. They are held in single precision, which halves the largest array of a fit.
    """

    matrix: Matrix
    knots: np.ndarray
    means: np.ndarray
    rotation: np.ndarray
    ranks: np.ndarray


def spline_basis(matrix: Matrix, weights: np.ndarray, df: int) -> SplineBasis:
    """`df` functions for each column, with knots at evenly spaced order statistics."""
    p, n = matrix.shape
    require(5 * p * df * n, f"The splines of {n:,} x {p:,} values")
    basis = np.empty((p, df, n), np.float32)
    knots = np.empty((p, df + 1))
    means = np.empty((p, df))
    rotation = np.empty((p, df, df))
    places = np.linspace(0, n - 1, df + 1)
    below = np.floor(places).astype(int)
    above = np.ceil(places).astype(int)
    for own in matrix.parts(BLOCK_VALUES // df):
        columns = matrix[own]
        ordered = np.sort(columns, axis=1)
        knots[own] = ordered[:, below] + (places - below) * (ordered[:, above] - ordered[:, below])
        raw = natural_splines(columns, knots[own])
        means[own] = raw @ weights / n
        raw -= means[own, :, None]
        triangle = np.linalg.qr((raw * np.sqrt(weights / (n - 1))).transpose(0, 2, 1), mode="r")
        _, spread, axes = np.linalg.svd(triangle)
        kept = spread > _RANK_TOLERANCE * np.maximum(spread[:, :1], 1)
        rotation[own] = axes * (kept / np.where(kept, spread, 1))[..., None]
        basis[own] = rotation[own] @ raw
    ranks = rotation.any(axis=2).sum(axis=1)
    return SplineBasis(Dense(basis.reshape(-1, n)), knots, means, rotation, ranks)
