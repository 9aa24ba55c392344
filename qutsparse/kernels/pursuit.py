"""Basis pursuit, the least l1 norm that fits exactly, by the simplex method.

Signs are free, so any n independent columns are a feasible basis.
"""

import numpy as np

from .coordinate import row_dot
from .jit import kernel

SLACK = 1e-9  # a column enters only if its price exceeds 1 by more than rounding does
SHORTLIST_SHARE = 0.3  # of the best gain: columns above it are priced again until none pays


@kernel
def pursue(
    columns: np.ndarray, basis: np.ndarray, inverse: np.ndarray, values: np.ndarray, pivots: int
) -> bool:
    """Pivot at most `pivots` times, in place, and say whether the basis is optimal.

    `inverse @ y` is `values`, the coefficients of `columns[basis]`. Each step passes through
    sign changes for as long as the norm falls (Barrodale and Roberts 1973).
    """
    count, n = columns.shape
    dual = np.empty(n)
    direction = np.empty(n)
    crossing = np.empty(n)
    prices = np.empty(count)
    shortlist = np.empty(count, np.int64)
    listed = 0
    for _ in range(pivots):
        for i in range(n):
            dual[i] = 0.0
        for a in range(n):
            sign = 1.0 if values[a] > 0.0 else -1.0
            for i in range(n):
                dual[i] += sign * inverse[a, i]
        entering = -1
        best = 0.0
        for place in range(listed):
            price = row_dot(columns, shortlist[place], dual)
            if abs(price) > abs(best):
                entering = shortlist[place]
                best = price
        if abs(best) <= 1.0 + SLACK:
            for j in range(count):
                prices[j] = row_dot(columns, j, dual)
                if abs(prices[j]) > abs(best):
                    entering = j
                    best = prices[j]
            if abs(best) <= 1.0 + SLACK:
                return True
            listed = 0
            for j in range(count):
                if abs(prices[j]) - 1.0 > SHORTLIST_SHARE * (abs(best) - 1.0):
                    shortlist[listed] = j
                    listed += 1

        sign = 1.0 if best > 0.0 else -1.0
        for a in range(n):
            direction[a] = sign * row_dot(inverse, a, columns[entering])
            shrinks = direction[a] > 0.0 if values[a] > 0.0 else direction[a] < 0.0
            crossing[a] = values[a] / direction[a] if shrinks else np.inf
        slope = 1.0 - abs(best)
        leaving = 0
        length = 0.0
        for _ in range(n):
            for a in range(n):
                if crossing[a] < crossing[leaving]:
                    leaving = a
            length = crossing[leaving]
            crossing[leaving] = np.inf
            slope += 2.0 * abs(direction[leaving])
            if slope >= 0.0:
                break

        for a in range(n):
            if a != leaving:
                values[a] -= length * direction[a]
                ratio = direction[a] / direction[leaving]
                for i in range(n):
                    inverse[a, i] -= ratio * inverse[leaving, i]
        for i in range(n):
            inverse[leaving, i] *= sign / direction[leaving]
        basis[leaving] = entering
        values[leaving] = sign * length
    return False
