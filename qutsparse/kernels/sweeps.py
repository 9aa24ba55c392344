"""Add, drop and swap columns of a least-squares fit, working on the Gram matrix of a pool."""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import inner, kernel

# A column that keeps less than this share of its length is explained by those already in.
_COLLINEAR = 1e-7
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
    """The fit on no columns, with room for `most`."""
    size = len(gram)
    return Sweep(
        gram=gram,
        active=np.zeros(most + 1, np.int64),
        table=np.empty((most + 1, size)),
        inverse=np.empty((most + 1, most + 1)),
        cross=gram[-1].copy(),
        left=gram.diagonal().copy(),
        gains=np.empty(size - 1),
    )


@inner
def _add(fit: Sweep, k: int, j: int) -> None:
    """Sweep column j into a fit on k columns."""
    new = fit.table[k]
    pivot = fit.left[j]
    product = fit.cross[j]
    for c in range(len(new)):
        new[c] = fit.gram[j, c]
    for a in range(k):
        share = fit.table[a, j]
        row = fit.gram[fit.active[a]]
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
        share = fit.table[a, j]
        row = fit.table[a]
        for c in range(len(new)):
            row[c] -= share * new[c]
    fit.inverse[k, k] = 1 / pivot
    fit.active[k] = j
    fit.left[j] = 0.0


@inner
def _drop(fit: Sweep, k: int, a: int) -> None:
    """Sweep the column at place a out of a fit on k columns. The last one takes its place."""
    old = fit.table[a]
    pivot = fit.inverse[a, a]
    last = k - 1
    product = old[-1] / pivot
    for c in range(len(old)):
        fit.left[c] += old[c] * old[c] / pivot
        fit.cross[c] += old[c] * product
    for b in range(k):
        if b != a:
            share = fit.inverse[b, a] / pivot
            row = fit.table[b]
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
    """The column that would lower the RSS most in place `a`, and by how much.

    With `a` = -1 no column leaves. The column is -1 if none gains more than `least`.
    """
    row = fit.table[max(a, 0)]
    gains = fit.gains
    scale = 1 / fit.inverse[a, a] if a >= 0 else 0.0
    product = row[-1] * scale if a >= 0 else 0.0
    any_better = False
    for c in range(len(gains)):
        share = row[c] if a >= 0 else 0.0
        left = fit.left[c] + share * share * scale
        cross = fit.cross[c] + share * product
        gains[c] = cross * cross / left if fit.left[c] > _COLLINEAR else 0.0
        any_better |= gains[c] > least
    best = -1
    for c in range(len(gains) if any_better else 0):
        if gains[c] > least * _CLEARLY:
            best = c
            least = gains[c]
    return best, least


@inner
def _weakest(fit: Sweep, k: int) -> tuple[int, float]:
    """The place whose column would raise the RSS least by leaving, and by how much."""
    place = 0
    least = np.inf
    for a in range(k):
        loss = fit.table[a, -1] ** 2 / fit.inverse[a, a]
        if loss < least:
            place = a
            least = loss
    return place, least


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
    # Each step is written once, since every call is compiled anew. It drops a column, adds one, or
    # does both in a swap.
    k = np.int64(0)
    most = len(costs) - 1
    seeded = 0
    swaps = 0
    growing = True
    lowest = np.inf
    size = 0
    while True:
        place: Any = np.int64(-1)
        column: Any = np.int64(-1)
        while growing and column < 0 and k < most and seeded < len(seed):
            column = seed[seeded] if fit.left[seed[seeded]] > _COLLINEAR else -1
            seeded = seeded + 1
        # While growing, the only place to try is -1, an addition. After that each is a swap.
        first, last = (-1, 0 if column < 0 and k < most else -1) if growing else (0, k)
        margin = floor if growing else 1e-7 * fit.cross[-1] + floor
        for a in range(first, last if growing or swaps < 4 * k else 0):
            loss = fit.table[a, -1] ** 2 / fit.inverse[a, a] if a >= 0 else 0.0
            j, gain = _best_entry(fit, a, loss + margin)
            if j >= 0:
                place = a
                column = j
                margin = gain - loss
        if growing and column < 0:
            growing = False
            continue
        swaps = swaps + 1 if place >= 0 else 0
        if column < 0:
            place, least = _weakest(fit, k)
            rss = max(fit.cross[-1], 0.0) + floor
            if math.log1p(least / rss) > entries[k] and math.log(rss) + costs[k] < lowest:
                lowest = math.log(rss) + costs[k]
                size = int(k)
                for a in range(k):
                    best[a] = fit.active[a]
            if k == 0:
                return lowest, size
        if place >= 0:
            _drop(fit, k, place)
            k -= 1
        if column >= 0:
            _add(fit, k, column)
            k += 1
