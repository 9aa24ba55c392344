"""Passes over all the columns: which blocks might enter, and which to work on.

Coefficient `j * outputs + k` belongs to column j and output k.
"""

import math

import numpy as np

from .coordinate import row_dot
from .jit import inner, kernel
from .penalties import block_dual


@inner
def _row_dots(xt: np.ndarray, wanted: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """`out[wanted] = xt[wanted] @ vector`. Four rows at once keep more memory reads in flight."""
    last, quarter = len(wanted) - 1, (len(wanted) + 3) // 4
    for k in range(quarter):
        a, b = wanted[k], wanted[min(k + quarter, last)]
        c, d = wanted[min(k + 2 * quarter, last)], wanted[min(k + 3 * quarter, last)]
        sum_a = sum_b = sum_c = sum_d = 0.0
        for i in range(len(vector)):
            sum_a += xt[a, i] * vector[i]
            sum_b += xt[b, i] * vector[i]
            sum_c += xt[c, i] * vector[i]
            sum_d += xt[d, i] * vector[i]
        out[a], out[b], out[c], out[d] = sum_a, sum_b, sum_c, sum_d


@kernel
def scan(
    xt: np.ndarray,
    code: int,
    starts: np.ndarray,
    weights: np.ndarray,
    reach: np.ndarray,
    pull: np.ndarray,
    last_pull: np.ndarray,
    cutoff: float,
    scores: np.ndarray,
) -> float:
    """Bring `scores` from `last_pull` up to `pull`, and return the largest.

    `pull` is minus the gradient of the loss in the fitted scores, outputs x rows. A block's score
    is the dual norm of its gradient over its weight: exact if above `cutoff`, else an upper
    bound. With `pull = c * last_pull + e`, a score is at most `c` times the old one plus
    `reach * |e|`, and a block whose bound stays under the cutoff is not read at all.
    """
    outputs, n = pull.shape
    cross = square = rest = 0.0
    for k in range(outputs):
        cross += row_dot(pull, k, last_pull[k])
        square += row_dot(last_pull, k, last_pull[k])
    share = cross / square if cross > 0.0 else 0.0
    for k in range(outputs):
        for i in range(n):
            error = pull[k, i] - share * last_pull[k, i]
            rest += error * error
            last_pull[k, i] = pull[k, i]
    rest = math.sqrt(rest)
    stale, found = np.empty(len(weights), np.int64), 0
    wanted, count = np.empty(starts[-1], np.int64), 0
    for block in range(len(weights)):
        score = scores[block] = share * scores[block] + reach[block] * rest
        stale[found] = block
        found += score > cutoff  # a branch here would be mispredicted
    for block in stale[:found]:
        for j in range(starts[block], starts[block + 1]):
            wanted[count] = j
            count += 1
    slope = np.empty(starts[-1])
    if outputs == 1:
        _row_dots(xt, wanted[:count], pull[0], slope)
    else:
        for j in wanted[:count]:
            slope[j] = row_dot(xt, j // outputs, pull[j % outputs])
    for block in stale[:found]:
        lo, hi = starts[block], starts[block + 1]
        norm = abs(slope[lo]) if hi - lo == 1 else block_dual(code, slope, lo, hi)
        scores[block] = norm / weights[block]
    largest = 0.0
    for score in scores:
        if score > largest:
            largest = score
    return largest


@kernel
def gather(starts: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients that `blocks` hold, and the blocks' offsets among them."""
    offsets = np.empty(len(blocks) + 1, np.int64)
    offsets[0] = 0
    for k in range(len(blocks)):
        offsets[k + 1] = offsets[k] + starts[blocks[k] + 1] - starts[blocks[k]]
    members = np.empty(offsets[-1], np.int64)
    for k in range(len(blocks)):
        for j in range(offsets[k], offsets[k + 1]):
            members[j] = starts[blocks[k]] + j - offsets[k]
    return members, offsets


@kernel
def load_columns(
    xt: np.ndarray, members: np.ndarray, coef: np.ndarray, columns: np.ndarray, resid: np.ndarray
) -> None:
    """`columns[:] = xt[members]` and `resid -= coef @ columns`, in one pass over memory."""
    for a in range(len(members)):
        source, target, times = xt[members[a]], columns[a], coef[a]
        for i in range(len(resid)):
            target[i] = source[i]
            resid[i] -= times * source[i]
