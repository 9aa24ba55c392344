"""Ascent steps on the dual of a support vector machine, for a block of examples.

The dual maximises `sum_i C h(alpha_i / C) - beta' K beta / 2` over `beta = y alpha` with
`sum(beta) = 0`. Every loss has a concave h in two pieces: a straight one from 0 to a knee, and
from there to a top one that is straight, a parabola or the entropy. The slope of h is the margin
that the example aims for, so the steps need only a table of the pieces, one row for each class.

With `score = K beta`, raising `beta_i` pays `up_i - score_i` and lowering it costs
`down_i - score_i`. At the optimum no pay exceeds any cost, and the intercept lies between them.
"""

import math

import numpy as np

from .jit import inner, kernel

KNEE, TOP, FIRST_SLOPE, SECOND_SLOPE, SHAPE, COST = range(6)  # columns of the table of pieces
STRAIGHT, PARABOLA, ENTROPY = range(3)
UP, DOWN, BEND = range(3)  # rows of the aims

# A block has at most 2^12 examples, so a position fits in the low bits of a ranking key.
POSITION_MASK = 2**12 - 1
LOWEST_KEY = -(2**63)
# Stands in for the zero curvature between two copies of one example, relative to the kernel.
FLAT_CURVATURE = 1e-14
# A coefficient this close to the end of its piece, relative to its size, is put on the end.
SNAP = 1e-13
LINE_SEARCH_STEPS = 60
LINE_SEARCH_TOLERANCE = 1e-3


@inner
def _key(value: float, position: int) -> int:
    """An integer that sorts as `value` does. Unlike an argmax, its maximum vectorises."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & (2**63 - 1))) & ~POSITION_MASK) | position  # type: ignore


@inner
def _second_piece(pieces: np.ndarray, side: int, alpha: float) -> tuple[float, float]:
    """The slope of the second piece at alpha, and how fast that slope falls."""
    cost = pieces[side, COST]
    if pieces[side, SHAPE] == PARABOLA:
        return pieces[side, SECOND_SLOPE] - 0.5 * alpha / cost, 0.5 / cost
    if pieces[side, SHAPE] == ENTROPY:
        return math.log((cost - alpha) / alpha), cost / (alpha * (cost - alpha))
    return pieces[side, SECOND_SLOPE], 0.0


@inner
def _aim(pieces: np.ndarray, sign: float, alpha: float, aims: np.ndarray, i: int) -> None:
    side = int(sign > 0)
    knee = pieces[side, KNEE]
    growing = shrinking = pieces[side, FIRST_SLOPE]
    bend = 0.0
    if alpha >= knee:
        growing, bend = _second_piece(pieces, side, alpha)
        if alpha > knee:
            shrinking = growing
    if alpha >= pieces[side, TOP]:
        growing = -np.inf
    if alpha <= 0:
        shrinking = np.inf
    aims[UP, i] = growing if side else -shrinking
    aims[DOWN, i] = shrinking if side else -growing
    aims[BEND, i] = bend


@kernel
def find_aims(pieces: np.ndarray, signs: np.ndarray, alpha: np.ndarray, aims: np.ndarray) -> None:
    """Fill `aims` with each example's up and down slopes and the curvature of its h."""
    for i in range(len(signs)):
        _aim(pieces, signs[i], alpha[i], aims, i)


@inner
def _piece_ahead(pieces: np.ndarray, side: int, alpha: float, rate: float) -> tuple[bool, float]:
    """Whether alpha moves along the second piece, and the end of the piece that it meets."""
    knee = pieces[side, KNEE]
    if rate > 0:
        return alpha >= knee, pieces[side, TOP] if alpha >= knee else knee
    return alpha > knee, knee if alpha > knee else 0.0


@inner
def _move(
    pieces: np.ndarray,
    signs: np.ndarray,
    alpha: np.ndarray,
    score: np.ndarray,
    aims: np.ndarray,
    members: np.ndarray,
    direction: np.ndarray,
    count: int,
    curvature: float,
) -> float:
    """Move the members' beta to the best point along `direction` within their present pieces.

    `curvature` is `direction' K direction`. Returns the step. The caller updates the scores.
    """
    limit = np.inf
    for k in range(count):
        i = members[k]
        rate = signs[i] * direction[k]
        if rate != 0:
            _, end = _piece_ahead(pieces, int(signs[i] > 0), alpha[i], rate)
            limit = min(limit, (end - alpha[i]) / rate)

    step = 0.0
    low = 0.0
    high = np.inf
    first_gain = 0.0
    for attempt in range(LINE_SEARCH_STEPS):
        gain = -step * curvature
        bend = curvature
        for k in range(count):
            i = members[k]
            side = int(signs[i] > 0)
            rate = signs[i] * direction[k]
            slope = pieces[side, FIRST_SLOPE]
            if _piece_ahead(pieces, side, alpha[i], rate)[0]:
                slope, fall = _second_piece(pieces, side, alpha[i] + step * rate)
                bend += fall * rate * rate
            gain += direction[k] * (signs[i] * slope - score[i])
        if attempt == 0:
            first_gain = gain
            if not gain > 0:
                return 0.0
        if abs(gain) <= LINE_SEARCH_TOLERANCE * first_gain or (gain > 0 and step == limit):
            break
        if gain > 0:
            low = step
        else:
            high = step
        step = min(step + gain / bend, limit)
        if pieces[0, SHAPE] != ENTROPY:  # the dual is quadratic, so Newton's step is exact
            break
        if not low < step < high:
            step = 0.5 * (low + min(high, limit))

    for k in range(count):
        i = members[k]
        rate = signs[i] * direction[k]
        _, end = _piece_ahead(pieces, int(signs[i] > 0), alpha[i], rate)
        moved = alpha[i] + step * rate
        left = end - moved if rate > 0 else moved - end
        alpha[i] = end if left <= SNAP * max(alpha[i], moved) else moved
        _aim(pieces, signs[i], alpha[i], aims, i)
    return step


@kernel
def pair_steps(
    pieces: np.ndarray,
    signs: np.ndarray,
    alpha: np.ndarray,
    score: np.ndarray,
    aims: np.ndarray,
    gram: np.ndarray,
    tolerance: float,
    max_steps: int,
) -> int:
    """Sequential minimal optimisation, until no pair violates optimality by `tolerance`.

    The second of each pair is the one with the largest expected gain. Returns the steps taken.
    """
    size = len(signs)
    up = aims[UP]
    down = aims[DOWN]
    bend = aims[BEND]
    diagonal = np.empty(size)
    flat = 1e-200
    for k in range(size):
        diagonal[k] = gram[k, k]
        flat = max(flat, FLAT_CURVATURE * gram[k, k])
    pair = np.empty(2, np.int64)
    direction = np.empty(2)
    direction[0] = 1.0
    direction[1] = -1.0
    i = 0
    j = 0
    step = 0.0
    for taken in range(max_steps):
        best = LOWEST_KEY
        cheapest = LOWEST_KEY
        row = gram[i]
        other = gram[j]
        for k in range(size):
            value = score[k] + step * (row[k] - other[k])
            score[k] = value
            best = max(best, _key(up[k] - value, k))
            cheapest = max(cheapest, _key(value - down[k], k))
        i = best & POSITION_MASK
        j = cheapest & POSITION_MASK
        pay = up[i] - score[i]
        if not pay - (down[j] - score[j]) > tolerance:
            return taken
        best = LOWEST_KEY
        row = gram[i]
        own = diagonal[i] + bend[i]
        for k in range(size):
            excess = max(pay - down[k] + score[k], 0.0)
            curvature = max(own + diagonal[k] + bend[k] - 2 * row[k], flat)
            best = max(best, _key(excess * excess / curvature, k))
        j = best & POSITION_MASK
        pair[0] = i
        pair[1] = j
        curvature = max(diagonal[i] + diagonal[j] - 2 * row[j], flat)
        step = _move(pieces, signs, alpha, score, aims, pair, direction, len(pair), curvature)
    for k in range(size):
        score[k] += step * (gram[i, k] - gram[j, k])
    return max_steps


@inner
def _solve_factored(factor: np.ndarray, count: int, vector: np.ndarray) -> None:
    """Overwrite `vector` with the solution of `R' R x = vector`, R upper triangular."""
    for k in range(count):
        vector[k] /= factor[k, k]
        value = vector[k]
        row = factor[k, k + 1 : count]
        rest = vector[k + 1 : count]
        for m in range(len(row)):
            rest[m] -= value * row[m]
    for k in range(count - 1, -1, -1):
        value = vector[k]
        row = factor[k, k + 1 : count]
        rest = vector[k + 1 : count]
        for m in range(len(row)):
            value -= row[m] * rest[m]
        vector[k] = value / factor[k, k]


@inner
def _drop_member(factor: np.ndarray, members: np.ndarray, count: int, gone: int) -> None:
    """Delete one column of R, and rotate the rows below it back to a triangle."""
    for k in range(count):
        row = factor[k, max(gone, k - 1) : count]
        for m in range(len(row) - 1):
            row[m] = row[m + 1]
    for k in range(gone, count - 1):
        members[k] = members[k + 1]
        upper = factor[k, k : count - 1]
        lower = factor[k + 1, k : count - 1]
        length = math.sqrt(upper[0] ** 2 + lower[0] ** 2)
        cosine = upper[0] / length
        sine = lower[0] / length
        for m in range(len(upper)):
            above = upper[m]
            below = lower[m]
            upper[m] = cosine * above + sine * below
            lower[m] = cosine * below - sine * above


@kernel
def newton_steps(
    pieces: np.ndarray,
    signs: np.ndarray,
    alpha: np.ndarray,
    score: np.ndarray,
    aims: np.ndarray,
    gram: np.ndarray,
    members: np.ndarray,
    factor: np.ndarray,
    max_steps: int,
) -> None:
    """Move all the `members`, which lie inside a piece, towards their joint optimum.

    `factor` is the upper Cholesky factor of their Hessian. A member that reaches the end of its
    piece stays there and the rest go on. Pairs alone crawl when the kernel is ill conditioned.
    """
    size = len(signs)
    count = len(members)
    direction = np.empty(count)
    balance = np.empty(count)
    change = np.empty(size)
    for _ in range(max_steps):
        if count < 2:
            return
        level = aims[UP, members[0]] - score[members[0]]
        for k in range(count):
            direction[k] = aims[UP, members[k]] - score[members[k]] - level
            balance[k] = 1.0
        _solve_factored(factor, count, direction)
        _solve_factored(factor, count, balance)
        surplus = 0.0
        total = 0.0
        for k in range(count):
            surplus += direction[k]
            total += balance[k]
        leftover = 0.0
        length = 0.0
        for k in range(count):
            direction[k] -= surplus / total * balance[k]
            leftover += direction[k]
        for m in range(size):
            change[m] = 0.0
        for k in range(count):
            direction[k] -= leftover / count  # rounding must not break sum(beta) = 0
            rate = direction[k]
            row = gram[members[k]]
            length += rate * rate * row[members[k]]
            for m in range(size):
                change[m] += rate * row[m]
        curvature = 0.0
        for k in range(count):
            curvature += direction[k] * change[members[k]]
        curvature = max(curvature, FLAT_CURVATURE * length)
        step = _move(pieces, signs, alpha, score, aims, members, direction, count, curvature)
        for m in range(size):
            score[m] += step * change[m]
        before = count
        for k in range(before - 1, -1, -1):
            i = members[k]
            knee = pieces[int(signs[i] > 0), KNEE]
            top = pieces[int(signs[i] > 0), TOP]
            if alpha[i] == 0 or alpha[i] == knee or alpha[i] == top:
                _drop_member(factor, members, count, k)
                count -= 1
        if count == before:
            return


@kernel
def add_rows(table: np.ndarray, slots: np.ndarray, weights: np.ndarray, total: np.ndarray) -> None:
    """`total += weights @ table[slots]`, without the copy."""
    for k in range(len(slots)):
        weight = weights[k]
        row = table[slots[k]]
        for m in range(len(total)):
            total[m] += weight * row[m]
