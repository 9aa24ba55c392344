"""Penalties on blocks of coefficients: value, proximal map and dual norm.

Block k is `coef[starts[k]:starts[k + 1]]` and costs `weights[k]` times its norm. The lasso is
`GROUP` on blocks of one. `HALF` takes blocks of one or more and is not convex.
"""

import math

import numpy as np

from .jit import inner, kernel

GROUP, COOP, HALF = 0, 1, 2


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
def shrink(
    code: int, starts: np.ndarray, weights: np.ndarray, values: np.ndarray, amount: float
) -> None:
    """The proximal map of `amount` times the penalty, in place."""
    for k in range(len(weights)):
        shrink_block(code, values, starts[k], starts[k + 1], amount * weights[k])


@kernel
def penalty_value(code: int, starts: np.ndarray, weights: np.ndarray, coef: np.ndarray) -> float:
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
def dual_norm(code: int, starts: np.ndarray, weights: np.ndarray, gradient: np.ndarray) -> float:
    """The smallest lam at which zero is optimal for a loss with this gradient at zero."""
    largest = 0.0
    for k in range(len(weights)):
        value = block_dual(code, gradient, starts[k], starts[k + 1]) / weights[k]
        if value > largest:
            largest = value
    return largest
