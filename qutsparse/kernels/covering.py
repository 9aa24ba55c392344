"""Grow a credible set greedily: it covers a draw of the sampler that includes any of its units."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inner, kernel


class Visits(NamedTuple):
    """Which draws hold which units, listed both ways, and what the units' columns span.

    Unit u is in `draws[draw_starts[u] : draw_starts[u + 1]]`, and `units` and the orthonormal rows
    of `bases` are indexed in the same way. A batch is `length` consecutive draws.
    """

    draws: np.ndarray
    draw_starts: np.ndarray
    units: np.ndarray
    unit_starts: np.ndarray
    bases: np.ndarray
    base_starts: np.ndarray
    copies: np.ndarray
    length: int


@inner
def _correlation(bases: np.ndarray, starts: np.ndarray, a: int, b: int) -> float:
    """The root mean square of the canonical correlations: for two columns, the absolute one."""
    total = 0.0
    for j in range(starts[a], starts[a + 1]):
        for k in range(starts[b], starts[b + 1]):
            product = 0.0
            for i in range(bases.shape[1]):
                product += bases[j, i] * bases[k, i]
            total += product * product
    return min(math.sqrt(total / min(starts[a + 1] - starts[a], starts[b + 1] - starts[b])), 1.0)


@kernel
def grow(
    visits: Visits, seed: int, free: np.ndarray, purity: float, low: float, high: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add to `seed` the `free` unit that covers the most new draws per copy, again and again.

    Every two members must correlate by at least `purity`. It ends when the share of draws covered
    reaches `high`, or can no longer reach `low`. Returns the members, and after each one the set's
    purity and the share covered in every batch of draws.
    """
    count = len(free)
    total = len(visits.unit_starts) - 1
    gain = np.empty(count, np.int64)
    least = np.ones(count)
    left = np.empty(count, np.int64)
    members = np.empty(count, np.int64)
    purities = np.empty(count)
    shares = np.zeros((count, total // visits.length))
    covered = np.zeros(total, np.bool_)
    waiting = 0
    size = 0
    reached = 0
    best = seed
    purest = 1.0
    for u in range(count):
        gain[u] = visits.draw_starts[u + 1] - visits.draw_starts[u]
        if free[u]:
            left[waiting] = u
            waiting = waiting + 1
    while best >= 0:
        purest = min(purest, least[best])
        members[size] = best
        purities[size] = purest
        for batch in range(shares.shape[1] if size else 0):
            shares[size, batch] = shares[size - 1, batch]
        for place in range(visits.draw_starts[best], visits.draw_starts[best + 1]):
            draw = visits.draws[place]
            if not covered[draw]:
                covered[draw] = True
                reached = reached + 1
                shares[size, draw // visits.length] += 1 / visits.length
                for other in range(visits.unit_starts[draw], visits.unit_starts[draw + 1]):
                    gain[visits.units[other]] -= 1
        added = best
        kept = 0
        within = reached
        most = 0.0
        size += 1
        best = -1
        for place in range(waiting if reached < high * total else 0):
            u = left[place]
            if gain[u]:
                least[u] = min(least[u], _correlation(visits.bases, visits.base_starts, u, added))
                if least[u] >= purity:
                    left[kept] = u
                    kept = kept + 1
                    within = within + gain[u]
                    if gain[u] > most * visits.copies[u]:
                        best = u
                        most = gain[u] / visits.copies[u]
        waiting = kept
        if within < low * total:
            break
    return members[:size], purities[:size], shares[:size]
