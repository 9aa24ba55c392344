"""Passes over every column that look for effects with no linear trace.

Most read a `Tally`: the columns' values end to end, their bounds, and sums over the rows with each.
"""

import math

import numpy as np

from .jit import inner, kernel

# Columns are clipped at this many sd, so that a few far rows cannot fill the shortlist.
_CLIP = np.float32(3)


@inner
def _clip(value: np.float32) -> np.float32:
    value = value if value < _CLIP else _CLIP
    return value if value > -_CLIP else -_CLIP


@inner
def _own(sums: np.ndarray, bounds: np.ndarray, j: int) -> np.ndarray:
    """A column's part of the sums, or all of them if they are shared."""
    first = bounds[j] % len(sums)
    return sums[first : first + bounds[j + 1] - bounds[j]]


@kernel
def clip_moments(
    values: np.ndarray, bounds: np.ndarray, sums: np.ndarray, moments: np.ndarray
) -> None:
    """Each clipped column's mean and inverse sd, and its standardised 3rd, 4th and 6th moments."""
    for j in range(len(moments)):
        column = values[bounds[j] : bounds[j + 1]]
        counts = _own(sums[0], bounds, j)
        n = total = squares = 0.0
        for i in range(len(column)):
            value = np.float64(_clip(column[i]))
            count = np.float64(counts[i])
            n = n + count
            total = total + count * value
            squares = squares + count * value * value
        mean = np.float32(total / n)
        scale = np.float32(1 / math.sqrt(max(squares / n - (total / n) ** 2, 1e-12)))
        third = fourth = sixth = np.float32(0)
        for i in range(len(column)):
            x = (_clip(column[i]) - mean) * scale
            cube = counts[i] * x * x * x
            third = third + cube
            fourth = fourth + cube * x
            sixth = sixth + cube * x * x * x
        moments[j, 0] = mean
        moments[j, 1] = scale
        moments[j, 2] = third / n
        moments[j, 3] = fourth / n
        moments[j, 4] = sixth / n


@kernel
def clip_values(values: np.ndarray, bounds: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The values clipped, and standardised by the mean and inverse sd from `clip_moments`."""
    out = np.empty(len(values), np.float32)
    for j in range(len(moments)):
        mean = np.float32(moments[j, 0])
        scale = np.float32(moments[j, 1])
        for i in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
            out[i] = (_clip(values[i]) - mean) * scale
    return out


@kernel
def power_sums(values: np.ndarray, bounds: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """Each column's sums of a residual times x, x^2 and x^3, and of its size times x and x^2."""
    for j in range(len(out)):
        column = values[bounds[j] : bounds[j + 1]]
        residual = _own(sums[0], bounds, j)
        size = _own(sums[1], bounds, j)
        first = second = third = spread_first = spread_second = np.float32(0)
        for i in range(len(column)):
            x = column[i]
            first += residual[i] * x
            second += residual[i] * x * x
            third += residual[i] * x * x * x
            spread_first += size[i] * x
            spread_second += size[i] * x * x
        out[j, 0] = first
        out[j, 1] = second
        out[j, 2] = third
        out[j, 3] = spread_first
        out[j, 4] = spread_second


@kernel
def score_pairs(
    products: np.ndarray, correlations: np.ndarray, own: np.ndarray, squares: np.ndarray
) -> None:
    """Turn each sum of residual * a * b into the best squared score of ab, (a + b)^2, (a - b)^2.

    `own` and `squares` are the sums of residual * a^2 for the rows and residual * b^2 for the
    columns. A column scores 0 with itself or its copy.
    """
    one = np.float32(1)
    two = np.float32(2)
    eight = np.float32(8)
    for a in range(len(products)):
        row = products[a]
        close = correlations[a]
        for b in range(len(row)):
            rho = close[b]
            both = own[a] + squares[b]
            plus = (both + two * row[b]) / (one + rho)
            minus = (both - two * row[b]) / (one - rho)
            ridge = (plus * plus if abs(plus) > abs(minus) else minus * minus) / eight
            product = row[b] * row[b] / (one + rho * rho)
            best = ridge if ridge > product else product
            row[b] = best if abs(rho) < np.float32(0.995) else np.float32(0)


@kernel
def score_bands(values: np.ndarray, bounds: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """Each column's sum of squares between a residual's means in eight bands of half an sd."""
    totals = np.empty(8, np.float32)
    sizes = np.empty(8, np.float32)
    for j in range(len(out)):
        column = values[bounds[j] : bounds[j + 1]]
        residual = _own(sums[0], bounds, j)
        counts = _own(sums[1], bounds, j)
        for band in range(8):
            totals[band] = sizes[band] = 0
        for i in range(len(column)):
            band = min(max(int(2 * column[i] + 4), 0), 7)
            totals[band] += residual[i]
            sizes[band] += counts[i]
        out[j] = 0
        for band in range(8):
            out[j] += totals[band] * totals[band] / max(sizes[band], 1)
