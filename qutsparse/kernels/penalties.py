"""Penalties on blocks of coefficients: value, proximal map and dual norm."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inner, kernel

GROUP = 0  # the group lasso: a block's Euclidean norm
COOP = 1  # the cooperative lasso: the norm of its positive part plus that of its negative part
HALF = 2  # the square root of its Euclidean norm


class Penalty(NamedTuple):
    """Block k is `coef[starts[k]:starts[k + 1]]` and costs `weights[k]` times its norm.

    The lasso is `GROUP` on blocks of one. `HALF` takes blocks of one or more and is not convex.
    """

    code: int
    starts: np.ndarray
    weights: np.ndarray

    def restrict(self, blocks: np.ndarray) -> tuple[np.ndarray, "Penalty"]:
        """The coefficients in `blocks`, and the penalty on those alone."""
        members, offsets = gather(self.starts, blocks)
        return members, Penalty(self.code, offsets, self.weights[blocks])

    def norms(self, coef: np.ndarray) -> np.ndarray:
        """The Euclidean norm of each block."""
        return np.sqrt(np.add.reduceat(coef * coef, self.starts[:-1]))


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


@inner
def signed_squares(values: np.ndarray, lo: int, hi: int) -> tuple[float, float]:
    """The sums of squares of the positive and of the negative entries of a block."""
    positive = negative = 0.0
    for j in range(lo, hi):
        if values[j] > 0.0:
            positive += values[j] * values[j]
        else:
            negative += values[j] * values[j]
    return positive, negative


@inner
def block_dual(code: int, gradient: np.ndarray, lo: int, hi: int) -> float:
    """The dual norm of one block, before its weight. For `HALF` it is the Euclidean norm."""
    positive, negative = signed_squares(gradient, lo, hi)
    if code != COOP:
        return math.sqrt(positive + negative)
    return math.sqrt(positive if positive > negative else negative)


@inner
def _kept_share(code: int, norm: float, amount: float) -> float:
    """The c >= 0 that minimises `(c norm - norm)^2 / 2 + amount * penalty(c norm)`."""
    if code != HALF:
        return 1.0 - amount / norm if norm > amount else 0.0
    # Half thresholding (Xu, Chang, Xu and Zhang 2012): the largest root of a cubic.
    if norm * norm * norm <= 3.375 * amount * amount:
        return 0.0
    angle = math.acos(amount / 4.0 * (3.0 / norm) ** 1.5)
    return 2.0 / 3.0 * (1.0 + math.cos(2.0 / 3.0 * (math.pi - angle)))


@inner
def shrink_block(code: int, values: np.ndarray, lo: int, hi: int, amount: float) -> None:
    """The proximal map of `amount` times the penalty on one block, in place."""
    positive, negative = signed_squares(values, lo, hi)
    if code == COOP:
        up = _kept_share(code, math.sqrt(positive), amount)
        down = _kept_share(code, math.sqrt(negative), amount)
    else:
        up = down = _kept_share(code, math.sqrt(positive + negative), amount)
    for j in range(lo, hi):
        values[j] *= up if values[j] > 0.0 else down


@kernel
def shrink(penalty: Penalty, values: np.ndarray, amount: float) -> None:
    """The proximal map of `amount` times the penalty, in place."""
    code, starts, weights = penalty
    for k in range(len(weights)):
        shrink_block(code, values, starts[k], starts[k + 1], amount * weights[k])


@kernel
def penalty_value(penalty: Penalty, coef: np.ndarray) -> float:
    code, starts, weights = penalty
    total = 0.0
    for k in range(len(weights)):
        positive, negative = signed_squares(coef, starts[k], starts[k + 1])
        if positive + negative == 0.0:
            continue
        if code == COOP:
            total += weights[k] * (math.sqrt(positive) + math.sqrt(negative))
        else:
            norm = math.sqrt(positive + negative)
            total += weights[k] * (math.sqrt(norm) if code == HALF else norm)
    return total


@kernel
def dual_norm(penalty: Penalty, gradient: np.ndarray) -> float:
    """The smallest lam at which zero is optimal for a loss with this gradient at zero."""
    code, starts, weights = penalty
    largest = 0.0
    for k in range(len(weights)):
        value = block_dual(code, gradient, starts[k], starts[k + 1]) / weights[k]
        largest = value if value > largest else largest
    return largest
