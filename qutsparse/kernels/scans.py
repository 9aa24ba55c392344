"""Passes over every column that look for effects with no linear trace."""

import math

import numpy as np

from .jit import kernel

# Columns are clipped at this many sd, so that a few far rows cannot fill the shortlist.
_CLIP = 3.0


@kernel
def clip_columns(xt: np.ndarray, out: np.ndarray, moments: np.ndarray) -> None:
    """Clip and standardise each row into `out`, and record its 3rd, 4th and 6th moments."""
    n = xt.shape[1]
    for j in range(len(xt)):
        column, clipped = xt[j], out[j]
        total = squares = 0.0
        for i in range(n):
            value = column[i] if column[i] < _CLIP else _CLIP
            value = value if value > -_CLIP else -_CLIP
            clipped[i] = value
            total += value
            squares += value * value
        mean = np.float32(total / n)
        scale = np.float32(1 / math.sqrt(max(squares / n - (total / n) ** 2, 1e-12)))
        third = fourth = sixth = np.float32(0)
        for i in range(n):
            x = (clipped[i] - mean) * scale
            clipped[i] = x
            third += x * x * x
            fourth += x * x * x * x
            sixth += x * x * x * x * x * x
        moments[j, 0], moments[j, 1], moments[j, 2] = third / n, fourth / n, sixth / n


@kernel
def power_sums(xt: np.ndarray, residual: np.ndarray, size: np.ndarray, out: np.ndarray) -> None:
    """Each row's sums of residual times x, x^2 and x^3, and of size times x and x^2."""
    for j in range(len(xt)):
        column = xt[j]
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
def score_bands(xt: np.ndarray, residual: np.ndarray, out: np.ndarray) -> None:
    """Each row's sum of squares between the residual's means in eight bands of half an sd."""
    sums, counts = np.empty(8, np.float32), np.empty(8, np.float32)
    for j in range(len(xt)):
        column = xt[j]
        for band in range(8):
            sums[band] = counts[band] = 0
        for i in range(len(column)):
            band = min(max(int(2 * column[i] + 4), 0), 7)
            sums[band] += residual[i]
            counts[band] += 1
        out[j] = 0
        for band in range(8):
            out[j] += sums[band] * sums[band] / max(counts[band], 1)
