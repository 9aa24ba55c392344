"""Each feature's line and smooth bends, as the sampler's columns."""

import math

import numpy as np

from .jit import inner, kernel

f32 = np.float32
_FLAT = 1e-5  # a column with less than this share of its square left is rounding error
# A bend that rests on fewer rows is no curve. Among genotypes it would mark a lone homozygote or a
# filled gap, and any large response in that row would make a finding.
_FEWEST_ROWS = 3.0


def bends_of(z: np.ndarray, count: int) -> np.ndarray:
    """The plain powers that `lines_and_bends` starts from, as features x count x n."""
    bounded = z / np.sqrt(1 + z * z / 4)
    return bounded[:, None] ** np.arange(2, 2 + count)[:, None]


@inner
def _remove(row: np.ndarray, other: np.ndarray, square: float) -> None:
    total = f32(0)
    for i in range(len(row)):
        total += row[i] * other[i]
    total /= f32(square)
    for i in range(len(row)):
        row[i] -= total * other[i]


@kernel
def lines_and_bends(
    block: np.ndarray, root: np.ndarray, fixed: np.ndarray, squares: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` (features x shapes x n) with each standardised feature and its powers from 2.

    The powers are of z / sqrt(1 + z^2 / 4), which is bounded, so far values do not decide them.
    Each column is multiplied by `root`, made orthogonal to the orthonormal rows of `fixed` and to
    those before it, and given its entry of `squares` as its sum of squares, or else left at zero.
    """
    n = len(root)
    bounded, power = np.empty(n, f32), np.empty(n, f32)
    for j in range(len(block)):
        z = block[j]
        for i in range(n):
            power[i] = bounded[i] = z[i] / np.sqrt(f32(1) + f32(0.25) * z[i] * z[i])
        for shape in range(len(squares)):
            row, before, after = out[j, shape], f32(0), f32(0)
            if shape:
                for i in range(n):
                    power[i] *= bounded[i]
            source = power if shape else z
            for i in range(n):
                row[i] = source[i] * root[i]
                before += row[i] * row[i]
            for k in range(len(fixed)):
                _remove(row, fixed[k], 1.0)
            for k in range(shape):
                _remove(row, out[j, k], squares[k])
            fourths = f32(0)
            for i in range(n):
                after += row[i] * row[i]
                fourths += (row[i] * row[i]) ** 2
            kept = after > _FLAT * before and (shape == 0 or after**2 >= _FEWEST_ROWS * fourths)
            factor = f32(math.sqrt(squares[shape] / after) if kept else 0)
            for i in range(n):
                row[i] *= factor
