"""Passes over every column that look for effects with no linear trace."""

import math

import numpy as np

from .jit import inner, kernel

# Columns are clipped at this many sd, so that a few far rows cannot fill the shortlist.
_CLIP = np.float32(3)


@inner
def _clip(value: np.float32) -> np.float32:
    value = value if value < _CLIP else _CLIP
    return value if value > -_CLIP else -_CLIP


@kernel
def clip_moments(block: np.ndarray, moments: np.ndarray) -> None:
    """Each clipped row's mean and inverse sd, and its standardised 3rd, 4th and 6th moments."""
    n = block.shape[1]
    for j in range(len(block)):
        column, total, squares = block[j], 0.0, 0.0
        for i in range(n):
            value = np.float64(_clip(column[i]))
            total, squares = total + value, squares + value * value
        mean = np.float32(total / n)
        scale = np.float32(1 / math.sqrt(max(squares / n - (total / n) ** 2, 1e-12)))
        third = fourth = sixth = np.float32(0)
        for i in range(n):
            x = (_clip(column[i]) - mean) * scale
            cube = x * x * x
            third, fourth, sixth = third + cube, fourth + cube * x, sixth + cube * cube
        for k, moment in enumerate((mean, scale, third, fourth, sixth)):
            moments[j, k] = moment if k < 2 else moment / n


@kernel
def clip_block(block: np.ndarray, moments: np.ndarray) -> np.ndarray:
    out = np.empty(block.shape, np.float32)
    for j in range(len(block)):
        mean, scale = np.float32(moments[j, 0]), np.float32(moments[j, 1])
        for i in range(block.shape[1]):
            out[j, i] = (_clip(block[j, i]) - mean) * scale
    return out


@kernel
def power_sums(block: np.ndarray, residual: np.ndarray, size: np.ndarray, out: np.ndarray) -> None:
    """Each row's sums of residual times x, x^2 and x^3, and of size times x and x^2."""
    for j in range(len(block)):
        column = block[j]
        first = second = third = spread_first = spread_second = np.float32(0)
        for i in range(len(column)):
            x = column[i]
            first += residual[i] * x
            second += residual[i] * x * x
            third += residual[i] * x * x * x
            spread_first += size[i] * x
            spread_second += size[i] * x * x
        out[j, 0], out[j, 1], out[j, 2] = first, second, third
        out[j, 3], out[j, 4] = spread_first, spread_second


@kernel
def score_pairs(
    products: np.ndarray, correlations: np.ndarray, own: np.ndarray, squares: np.ndarray
) -> None:
    """Turn each sum of residual * a * b into the best squared score of ab, (a + b)^2, (a - b)^2.

    `own` and `squares` are the sums of residual * a^2 for the rows and residual * b^2 for the
    columns. A column scores 0 with itself or its copy.
    """
    one, two, eight = np.float32(1), np.float32(2), np.float32(8)
    for a in range(len(products)):
        row, close = products[a], correlations[a]
        for b in range(len(row)):
            rho, both = close[b], own[a] + squares[b]
            plus, minus = (both + two * row[b]) / (one + rho), (both - two * row[b]) / (one - rho)
            ridge = (plus * plus if abs(plus) > abs(minus) else minus * minus) / eight
            product = row[b] * row[b] / (one + rho * rho)
            best = ridge if ridge > product else product
            row[b] = best if abs(rho) < np.float32(0.995) else np.float32(0)


@kernel
def score_bands(block: np.ndarray, residual: np.ndarray, out: np.ndarray) -> None:
    """Each row's sum of squares between the residual's means in eight bands of half an sd."""
    sums, counts = np.empty(8, np.float32), np.empty(8, np.float32)
    for j in range(len(block)):
        column = block[j]
        for band in range(8):
            sums[band] = counts[band] = 0
        for i in range(len(column)):
            band = min(max(int(2 * column[i] + 4), 0), 7)
            sums[band] += residual[i]
            counts[band] += 1
        out[j] = 0
        for band in range(8):
            out[j] += sums[band] * sums[band] / max(counts[band], 1)
