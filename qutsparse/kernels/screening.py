"""Passes over all the columns: which blocks might enter, and which to work on.

Coefficient `j * outputs + k` belongs to column j and output k.
"""

import math
from typing import Any

import numpy as np

from .coordinate import dot
from .jit import kernel
from .penalties import Penalty, block_dual


@kernel
def row_products(rows: np.ndarray, wanted: np.ndarray, vectors: np.ndarray, out: Any) -> None:
    """`out[wanted] = rows[wanted] @ vectors.T`. Four rows at once keep more reads in flight."""
    last = len(wanted) - 1
    quarter = (len(wanted) + 3) // 4
    for k in range(quarter):
        a = wanted[k]
        b = wanted[min(k + quarter, last)]
        c = wanted[min(k + 2 * quarter, last)]
        d = wanted[min(k + 3 * quarter, last)]
        for m in range(len(vectors)):
            sum_a = sum_b = sum_c = sum_d = 0.0
            for i in range(vectors.shape[1]):
                sum_a += rows[a, i] * vectors[m, i]
                sum_b += rows[b, i] * vectors[m, i]
                sum_c += rows[c, i] * vectors[m, i]
                sum_d += rows[d, i] * vectors[m, i]
            out[a, m] = sum_a
            out[b, m] = sum_b
            out[c, m] = sum_c
            out[d, m] = sum_d


@kernel
def bound_scores(
    starts: Any, reach: Any, gradient: np.ndarray, last: np.ndarray, cutoff: float, scores: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Move `scores` from the gradient `last` to upper bounds at `gradient`, without any column.

    With `gradient = c * last + e`, a score is at most c times the old one plus `reach * |e|`.
    Returns the blocks whose bound is above `cutoff`, and their columns.
    """
    outputs = len(gradient)
    new = gradient.ravel()
    old = last.ravel()
    cross = dot(new, old)
    rest = 0.0
    share = cross / dot(old, old) if cross > 0.0 else 0.0
    for i in range(len(new)):
        rest += (new[i] - share * old[i]) ** 2
        old[i] = new[i]
    stale = np.empty(len(scores), np.int64)
    found = 0
    rest = math.sqrt(rest)
    for block in range(len(scores)):
        score = scores[block] = share * scores[block] + reach[block] * rest
        stale[found] = block
        found += score > cutoff  # a branch here would be mispredicted
    columns = np.empty(starts[-1], np.int64)
    count = 0
    latest = -1
    for block in stale[:found]:
        for j in range(starts[block], starts[block + 1]):
            column = columns[count] = j if outputs == 1 else j // outputs
            count = count + (column != latest)
            latest = column
    return stale[:found], columns[:count]


@kernel
def rescore(penalty: Penalty, slopes: Any, blocks: np.ndarray, scores: np.ndarray) -> float:
    """Give `blocks` their exact score, a dual norm over their weight. Returns the largest."""
    code, starts, weights = penalty
    slope = slopes.ravel()
    largest = 0.0
    for block in blocks:
        lo = starts[block]
        hi = starts[block + 1]
        norm = abs(slope[lo]) if hi - lo == 1 else block_dual(code, slope, lo, hi)
        scores[block] = norm / weights[block]
    for score in scores:
        largest = score if score > largest else largest
    return largest
