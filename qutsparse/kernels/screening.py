"""Passes over all the columns: which blocks might enter, and which to work on.

Coefficient `j * outputs + k` belongs to column j and output k.
"""

import math

import numpy as np

from .coordinate import row_dot
from .jit import kernel
from .penalties import block_dual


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
    slope = np.empty(starts[-1])
    only = pull[0]
    largest = 0.0
    for block in range(len(weights)):
        score = share * scores[block] + reach[block] * rest
        if score > cutoff:
            lo, hi = starts[block], starts[block + 1]
            for j in range(lo, hi):
                if outputs == 1:
                    slope[j] = row_dot(xt, j, only)
                else:
                    slope[j] = row_dot(xt, j // outputs, pull[j % outputs])
            score = block_dual(code, slope, lo, hi) / weights[block]
        scores[block] = score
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
