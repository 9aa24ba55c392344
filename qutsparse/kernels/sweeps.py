"""Add, drop and swap columns of a least-squares fit, working on the Gram matrix of a pool."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inner, kernel

# A column that keeps less than this share of its length is explained by those already in.
_SPENT = 1e-7
# A rival must be better by this share, so that rounding never decides between equal columns.
_CLEARLY = 1 + 1e-9


class Sweep(NamedTuple):
    """The fit on `active[:k]`. The last column of `gram` is the response.

    Row a of `table` is active column a's coefficient in the regression of every column, `inverse`
    inverts their Gram matrix, `cross` is each column's product with the residual (last, the
    residual sum of squares), and `left` is each column's own residual sum of squares.
    """

    gram: np.ndarray
    active: np.ndarray
    table: np.ndarray
    inverse: np.ndarray
    cross: np.ndarray
    left: np.ndarray
    gains: np.ndarray


def make_sweep(gram: np.ndarray, most: int) -> Sweep:
    size = len(gram)
    tables = np.empty((most + 1, size)), np.empty((most + 1, most + 1))
    vectors = gram[-1].copy(), gram.diagonal().copy(), np.empty(size - 1)
    return Sweep(gram, np.zeros(most + 1, np.int64), *tables, *vectors)


@inner
def _add(fit: Sweep, k: int, j: int) -> None:
    new, pivot, product = fit.table[k], fit.left[j], fit.cross[j]
    for c in range(len(new)):
        new[c] = fit.gram[j, c]
    for a in range(k):
        share, row = fit.table[a, j], fit.gram[fit.active[a]]
        for c in range(len(new)):
            new[c] -= share * row[c]
        fit.inverse[a, k] = fit.inverse[k, a] = -share / pivot
        for b in range(k):
            fit.inverse[a, b] += share * fit.table[b, j] / pivot
    for c in range(len(new)):
        fit.left[c] -= new[c] * new[c] / pivot
        new[c] /= pivot
        fit.cross[c] -= product * new[c]
    for a in range(k):
        share, row = fit.table[a, j], fit.table[a]
        for c in range(len(new)):
            row[c] -= share * new[c]
    fit.inverse[k, k], fit.active[k], fit.left[j] = 1 / pivot, j, 0.0


@inner
def _drop(fit: Sweep, k: int, a: int) -> None:
    old, pivot, last = fit.table[a], fit.inverse[a, a], k - 1
    product = old[-1] / pivot
    for c in range(len(old)):
        fit.left[c] += old[c] * old[c] / pivot
        fit.cross[c] += old[c] * product
    for b in range(k):
        if b != a:
            share, row = fit.inverse[b, a] / pivot, fit.table[b]
            for c in range(len(old)):
                row[c] -= share * old[c]
            for c in range(k):
                fit.inverse[b, c] -= share * fit.inverse[a, c]
    for c in range(len(old)):
        old[c] = fit.table[last, c]
    for c in range(k):
        fit.inverse[a, c] = fit.inverse[last, c]
    for c in range(k):
        fit.inverse[c, a] = fit.inverse[c, last]
    fit.active[a] = fit.active[last]


@inner
def _best_entry(fit: Sweep, a: int, least: float) -> tuple[int, float]:
    """The column that would gain most, and more than `least`, once place `a` (or -1) is empty."""
    row, gains = fit.table[max(a, 0)], fit.gains
    scale = 1 / fit.inverse[a, a] if a >= 0 else 0.0
    product, any_better = row[-1] * scale if a >= 0 else 0.0, False
    for c in range(len(gains)):
        share = row[c] if a >= 0 else 0.0
        left, cross = fit.left[c] + share * share * scale, fit.cross[c] + share * product
        gains[c] = cross * cross / left if fit.left[c] > _SPENT else 0.0
        any_better |= gains[c] > least
    best = -1
    for c in range(len(gains) if any_better else 0):
        if gains[c] > least * _CLEARLY:
            best, least = c, gains[c]
    return best, least


@inner
def _swap_while_better(fit: Sweep, k: int, floor: float) -> None:
    for _ in range(4 * k):
        place, column, best = -1, -1, 1e-7 * fit.cross[-1] + floor
        for a in range(k):
            loss = fit.table[a, -1] ** 2 / fit.inverse[a, a]
            j, gain = _best_entry(fit, a, loss + best)
            if j >= 0:
                place, column, best = a, j, gain - loss
        if place < 0:
            return
        _drop(fit, k, place)
        _add(fit, k - 1, column)


@kernel
def overshoot_and_prune(
    fit: Sweep,
    seed: np.ndarray,
    entries: np.ndarray,
    costs: np.ndarray,
    floor: float,
    best: np.ndarray,
) -> tuple[float, int]:
    """Grow `seed` to `len(costs) - 1` columns, then shrink it to none, swapping at each size.

    A set on the way down counts if each of its columns lowers log(RSS + floor) by `entries[size]`.
    Returns the lowest log(RSS + floor) + costs[size] among those, and its size. `best` receives
    its columns.
    """
    k, most = np.int64(0), len(costs) - 1
    for j in seed:
        if k < most and fit.left[j] > _SPENT:
            _add(fit, k, j)
            k += 1
    while k < most:
        j = _best_entry(fit, np.int64(-1), floor)[0]
        if j < 0:
            break
        _add(fit, k, j)
        k += 1
    lowest, size = np.inf, 0
    while True:
        _swap_while_better(fit, k, floor)
        place, least = 0, np.inf
        for a in range(k):
            loss = fit.table[a, -1] ** 2 / fit.inverse[a, a]
            if loss < least:
                place, least = a, loss
        rss = max(fit.cross[-1], 0.0) + floor
        if math.log1p(least / rss) > entries[k] and math.log(rss) + costs[k] < lowest:
            lowest, size = math.log(rss) + costs[k], int(k)
            for a in range(k):
                best[a] = fit.active[a]
        if k == 0:
            return lowest, size
        _drop(fit, k, place)
        k -= 1
