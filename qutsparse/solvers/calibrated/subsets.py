"""The best linear set of lone columns for a Gaussian response, from many starts."""

import math

import numpy as np

from ...kernels.ridges import FLOOR
from ...kernels.sweeps import make_sweep, overshoot_and_prune
from ...kernels.threads import thread_map
from .charges import Charges
from .haystack import Haystack, largest

# Starts work on a pool of columns, as large as this much work on its Gram matrix allows.
_POOL_WORK, _SMALLEST_POOL, _LARGEST_POOL = 5e7, 64, 512
# A start grows this far beyond twice the best set so far, within a share of the rows.
_OVERSHOOT, _SHARE_OF_ROWS = 28, 0.4
# By default, stop once a batch's worth of starts, and this share of all, reached the best set.
_MOST_STARTS, _BATCH_STARTS, _AGREEING_SHARE = 60, 6, 0.6
# A start whose table has fewer entries than this is too short to be worth a thread.
_LONG_START = 5000
_RANDOM_COLUMNS, _MOST_POOLS = 12, 12


def best_subset(
    hay: Haystack, charges: Charges, residual: np.ndarray, starts: int | None
) -> tuple[np.ndarray, int, int]:
    """The set's columns, the number of starts in the last pool, and how many of them reached it.

    `residual` is the response less its fit on the unpenalised columns.
    """
    root = np.sqrt(hay.target.weights)
    response = root * residual / np.linalg.norm(root * residual)
    marginal = hay.pulls((root * response)[None])
    room = int(np.clip(math.sqrt(_POOL_WORK / hay.n), _SMALLEST_POOL, _LARGEST_POOL))
    room = len(hay.xt) if len(hay.xt) < 1.5 * room else room
    pool, best = np.sort(largest(marginal, room)), np.zeros(0, np.int64)
    for attempt in range(_MOST_POOLS):
        rows = np.vstack([hay.screen[pool] * (root / math.sqrt(hay.n - 1)), response])
        found, tried, agreeing = _search_pool(
            rows @ rows.T, np.searchsorted(pool, best), charges, starts
        )
        if np.array_equal(pool[found], best) and (attempt or not len(best)):
            break
        best = pool[found]
        if len(pool) == len(hay.xt) and len(best) < _OVERSHOOT:
            break
        gains = _gains(hay, rows[found], response, root)
        pool = np.unique([*best, *largest(gains, 2 * room // 3), *largest(marginal, room // 3)])
    return best, tried, agreeing


def _search_pool(
    gram: np.ndarray, known: np.ndarray, charges: Charges, starts: int | None
) -> tuple[np.ndarray, int, int]:
    pool, threads = len(gram) - 1, charges.hay.threads
    limit = max(_SHARE_OF_ROWS * charges.rows, min(charges.most_parameters, 6))
    most = int(min(pool, 2 * len(known) + _OVERSHOOT, limit, charges.most_parameters))
    dues, costs = charges.ladder(most), charges.ladder(most, among_rivals=True).cumsum()
    dues[0] = -1
    # The starts are the same for every seed, so that only the threshold varies with it.
    rng, total = np.random.default_rng(0), starts or _MOST_STARTS

    def run(seed: np.ndarray) -> tuple[float, np.ndarray]:
        columns = np.zeros(most + 1, np.int64)
        score, size = overshoot_and_prune(make_sweep(gram, most), seed, dues, costs, FLOOR, columns)
        return score, np.sort(columns[:size])

    best, lowest, agreeing, tried = known, np.inf, 0, 0
    while tried < total:
        batch = range(tried, min(tried + _BATCH_STARTS, total))
        seeds = [rng.integers(pool, size=min(_RANDOM_COLUMNS, most)) if k else known for k in batch]
        for score, columns in thread_map(run, seeds, threads if pool * most > _LONG_START else 1):
            if score < lowest - 1e-6:
                best, lowest, agreeing = columns, score, 0
            agreeing += score < lowest + 1e-6
        tried += len(batch)
        if starts is None and agreeing >= max(_BATCH_STARTS, _AGREEING_SHARE * tried):
            break
    return best, tried, int(agreeing)


def _gains(hay: Haystack, chosen: np.ndarray, response: np.ndarray, root: np.ndarray) -> np.ndarray:
    """What each column would gain if added to `chosen`, or swapped for one of them."""
    duals = np.linalg.pinv(chosen.T)
    basis = np.linalg.qr(chosen.T)[0].T
    duals /= np.linalg.norm(duals, axis=1, keepdims=True)
    probes = np.vstack([response - basis @ response @ basis, basis, duals]) * root
    products = (probes / math.sqrt(hay.n - 1)).astype(np.float32) @ hay.screen.T
    inside, freed = np.split(products[1:], 2)
    left = np.maximum(1 - np.square(inside).sum(axis=0), 1e-5)
    lost = (duals @ response)[:, None].astype(np.float32)
    swaps = (products[0] + freed * lost) ** 2 / (left + freed**2) - lost**2
    return np.vstack([products[0] ** 2 / left, swaps]).max(axis=0)
