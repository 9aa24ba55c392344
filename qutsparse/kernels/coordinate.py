"""Penalised least squares on a working set: block coordinate descent with Newton steps."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inner, kernel
from .penalties import COOP, HALF, Penalty, dual_norm, penalty_value, shrink_block, signed_squares

SWEEPS_PER_CHECK = 3  # a duality gap costs about half a sweep
NEWTON_LIMIT = 1200  # coefficients; a larger system would hold up Ctrl-C
NEWTON_SPEED = 4.0  # how much faster than a sweep the Newton step does its arithmetic
JITTER = 1e-11  # keeps the Hessian positive definite when the support exceeds the rank
PINNED = 1e20  # a diagonal entry this many times larger holds a coefficient still
ROUNDING = 1e-28  # a sweep that moves the fit by this share of its squared size did nothing


class Squares(NamedTuple):
    """The objective `|resid|^2 / 2 + t * penalty(coef)`. `coef` and `resid` move together."""

    columns: np.ndarray
    penalty: Penalty
    t: float
    coef: np.ndarray
    resid: np.ndarray


@inner
def row_dot(rows: np.ndarray, j: int, vector: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += rows[j, i] * vector[i]
    return total


@inner
def _add_row(rows: np.ndarray, j: int, times: float, vector: np.ndarray) -> None:
    for i in range(len(vector)):
        vector[i] += times * rows[j, i]


@inner
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inner
def _shuffle(order: np.ndarray, state: int) -> int:
    """Permute in place with a fixed congruential generator, and return its next state.

    Columns that share a common factor make any one cyclic order crawl.
    """
    for k in range(1, len(order)):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (state * (k + 1)) >> 32
        order[k], order[other] = order[other], order[k]
    return state


@inner
def _sweep(problem: Squares, curvature: np.ndarray, order: np.ndarray) -> float:
    """Update each block once, and return the squared distance that the fit moved.

    A block takes a proximal gradient step. Its `curvature` rises whenever a step shows it to be
    too low, so no block needs a Gram matrix or an eigenvalue.
    """
    columns, (code, starts, weights), lam, coef, resid = problem
    slope = np.empty(len(coef))
    trial = np.empty(len(coef))
    shift = np.empty(len(resid))
    moved = 0.0
    for k in order:
        lo = starts[k]
        hi = starts[k + 1]
        if curvature[k] == 0.0:
            continue
        if hi - lo == 1 and code != HALF:
            aim = coef[lo] * curvature[k] + row_dot(columns, lo, resid)
            excess = abs(aim) - lam * weights[k]
            new = math.copysign(excess / curvature[k], aim) if excess > 0.0 else 0.0
            if new != coef[lo]:
                _add_row(columns, lo, coef[lo] - new, resid)
                moved += curvature[k] * (new - coef[lo]) * (new - coef[lo])
                coef[lo] = new
            continue
        for j in range(lo, hi - 1, 2):
            first = second = 0.0
            for i in range(len(resid)):
                first += columns[j, i] * resid[i]
                second += columns[j + 1, i] * resid[i]
            slope[j] = first
            slope[j + 1] = second
        if (hi - lo) % 2:
            slope[hi - 1] = row_dot(columns, hi - 1, resid)
        for _ in range(60):
            for j in range(lo, hi):
                trial[j] = coef[j] + slope[j] / curvature[k]
            shrink_block(code, trial, lo, hi, lam * weights[k] / curvature[k])
            step = 0.0
            for j in range(lo, hi):
                step += (trial[j] - coef[j]) * (trial[j] - coef[j])
            if step == 0.0:
                break
            odd = (trial[hi - 1] - coef[hi - 1]) * ((hi - lo) % 2)
            for i in range(len(shift)):
                shift[i] = odd * columns[hi - 1, i]
            for j in range(lo, hi - 1, 2):
                first = trial[j] - coef[j]
                second = trial[j + 1] - coef[j + 1]
                for i in range(len(shift)):
                    shift[i] += first * columns[j, i] + second * columns[j + 1, i]
            distance = dot(shift, shift)
            if distance <= curvature[k] * step:
                for i in range(len(shift)):
                    resid[i] -= shift[i]
                for j in range(lo, hi):
                    coef[j] = trial[j]
                moved += distance
                break
            curvature[k] = 1.02 * distance / step
    return moved


@inner
def _factor(matrix: np.ndarray) -> None:
    """Overwrite the lower triangle with its Cholesky factor."""
    for a in range(len(matrix)):
        floor = JITTER * matrix[a, a]
        for b in range(a + 1):
            total = 0.0
            for c in range(b):
                total += matrix[a, c] * matrix[b, c]
            rest = matrix[a, b] - total
            if b < a:
                matrix[a, b] = rest / matrix[b, b]
            else:
                matrix[a, a] = math.sqrt(rest + floor if rest > 0.0 else floor)


@inner
def _solve(factor: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Solve L L' out = right, for the lower Cholesky factor L."""
    size = len(right)
    for a in range(size):
        total = 0.0
        for b in range(a):
            total += factor[a, b] * out[b]
        out[a] = (right[a] - total) / factor[a, a]
    for a in range(size - 1, -1, -1):
        value = out[a] = out[a] / factor[a, a]
        for b in range(a):
            out[b] -= factor[a, b] * value


@inner
def _pin(factor: np.ndarray, index: int) -> None:
    """Update the factor for a huge addition to one diagonal entry, by Givens rotations."""
    extra = np.zeros(len(factor))
    extra[index] = PINNED * factor[index, index]
    for a in range(index, len(factor)):
        radius = math.sqrt(factor[a, a] * factor[a, a] + extra[a] * extra[a])
        cos = factor[a, a] / radius
        sin = extra[a] / radius
        for b in range(a, len(factor)):
            old = factor[b, a]
            factor[b, a] = cos * old + sin * extra[b]
            extra[b] = cos * extra[b] - sin * old


@inner
def _newton(problem: Squares, size: int) -> None:
    """A Newton step on the `size` non-zero coefficients, where the objective is smooth.

    A coefficient that reaches a kink stays there while the rest go on, so for the lasso the step
    is exact. Correlated columns, which make sweeps crawl, cost it nothing.
    """
    columns, penalty, lam, coef, resid = problem
    code, starts, weights = penalty
    n = len(resid)
    live = np.empty(size, np.int64)
    rows = np.empty((size, n))
    a = 0
    for j in range(len(coef)):
        if coef[j] != 0.0:
            live[a] = j
            for i in range(n):
                rows[a, i] = columns[j, i]
            a += 1
    hessian = np.dot(rows, rows.T)
    descent = np.empty(size)
    point = np.empty(size)
    kinked = np.empty(size)
    a = 0
    for k in range(len(weights)):
        lo = starts[k]
        hi = starts[k + 1]
        positive, negative = signed_squares(coef, lo, hi)
        first = a
        while a < size and live[a] < hi:
            value = point[a] = coef[live[a]]
            square = positive + negative
            if code == COOP:
                square = positive if value > 0.0 else negative
            rate = lam * weights[k] / math.sqrt(square)
            if code == HALF:  # the tangent to the square root lies above it
                rate /= 2.0 * math.sqrt(math.sqrt(square))
            descent[a] = row_dot(rows, a, resid) - rate * value
            kinked[a] = 1.0 if code == COOP or hi - lo == 1 else 0.0
            hessian[a, a] += rate * (1.0 - value * value / square)
            for b in range(first, a):
                if code != COOP or value * point[b] > 0.0:
                    hessian[a, b] -= rate * value * point[b] / square
            a += 1
    _factor(hessian)

    step = np.empty(size)
    for _ in range(size):
        _solve(hessian, descent, step)
        length = 1.0
        hit = -1
        for a in range(size):
            if kinked[a] > 0.0 and point[a] * (point[a] + length * step[a]) < 0.0:
                length = -point[a] / step[a]
                hit = a
        for a in range(size):
            if point[a] != 0.0:
                point[a] += length * step[a]
            descent[a] *= 1.0 - length
        if hit < 0:
            break
        point[hit] = descent[hit] = 0.0
        _pin(hessian, hit)

    before = penalty_value(penalty, coef)
    shift = np.zeros(n)
    for a in range(size):
        step[a] = point[a] - coef[live[a]]
        point[a] = coef[live[a]]
        _add_row(rows, a, step[a], shift)
    along = dot(shift, resid)
    distance = dot(shift, shift)
    length = 1.0
    for _ in range(8):
        for a in range(size):
            coef[live[a]] = point[a] + length * step[a]
        rise = lam * (penalty_value(penalty, coef) - before)
        if rise + length * (0.5 * length * distance - along) <= 1e-14 * lam * before:
            for i in range(n):
                resid[i] -= length * shift[i]
            return
        length *= 0.5
    for a in range(size):
        coef[live[a]] = point[a]


@kernel
def squares_gap(problem: Squares) -> float:
    """The duality gap, with the residual scaled into the dual ball as the dual point."""
    columns, penalty, lam, coef, resid = problem
    slope = np.dot(columns, resid)
    largest = dual_norm(penalty, slope)
    scale = lam / largest if largest > lam else 1.0
    slack = lam * penalty_value(penalty, coef) - scale * dot(slope, coef)
    return 0.5 * (1.0 - scale) * (1.0 - scale) * dot(resid, resid) + slack


@kernel
def descend(problem: Squares, tolerance: float, sweeps: int) -> bool:
    """Descend for at most `sweeps` sweeps, and say whether the gap fell to `tolerance`.

    `HALF` has no gap, and stops when a sweep moves the fit by next to nothing. A Newton step is
    taken when the sweeps, at their present rate, would cost more than it does.
    """
    columns, (code, starts, weights), _, coef, resid = problem
    m, n = columns.shape
    curvature = np.zeros(len(weights))
    order = np.empty(len(weights), np.int64)
    state = m
    extent = dot(resid, resid)
    for k in range(len(weights)):
        order[k] = k
        for j in range(starts[k], starts[k + 1]):
            square = row_dot(columns, j, columns[j])
            extent += square * coef[j] * coef[j]
            if square > curvature[k]:
                curvature[k] = square
    checks = 0
    first_gap = math.inf
    for _ in range(1 + sweeps // SWEEPS_PER_CHECK):
        moved = 0.0
        for _ in range(SWEEPS_PER_CHECK):
            state = _shuffle(order, state)
            moved = _sweep(problem, curvature, order)
        gap = 1e4 * moved if code == HALF else squares_gap(problem)
        if gap <= tolerance or moved <= ROUNDING * extent:
            return True
        size = 0
        for j in range(m):
            size += coef[j] != 0.0
        if checks == 0:
            first_gap = gap
        elif 0 < size <= NEWTON_LIMIT:
            # The cost of a Newton step, and of the sweeps still needed, counted in checks.
            newton = size * size * (n + size) / (NEWTON_SPEED * SWEEPS_PER_CHECK * (m + size) * n)
            progress = math.log(first_gap / gap) / checks
            if checks >= newton / 4 and math.log(gap / tolerance) >= newton * progress:
                _newton(problem, size)
                checks = -1
        checks += 1
    return False
