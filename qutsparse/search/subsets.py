"""The best linear set of lone columns by least squares, from many starts.

Each start depends only on those before it, so more starts continue the work of fewer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..kernels.ridges import FLOOR
from ..kernels.sweeps import make_sweep, overshoot_and_prune
from ..kernels.threads import thread_map
from .charges import Charges
from .haystack import Haystack, largest
from .model import Fit

# Starts work on a pool of columns, as large as this much work on its Gram matrix allows.
_POOL_WORK = 5e7
_SMALLEST_POOL = 64
_LARGEST_POOL = 512
# A start grows this far beyond twice the best set so far. With 10, large true sets are lost.
_OVERSHOOT = 28
# By default, stop once a batch's worth of starts, and this share of all, reached the best set.
_MOST_STARTS = 60
_BATCH_STARTS = 6
_AGREEING_SHARE = 0.6
# A start whose table has fewer entries than this is too short to repay a thread.
_LONG_START = 5000
_RANDOM_COLUMNS = 12  # that seed a start, enough for each to go its own way
_SAME_OBJECTIVE = 1e-6  # the rounding error of single precision
# In single precision, a smaller share of a column or of the response is rounding error.
_ROUNDING_SHARE = 1e-5


@dataclass(frozen=True)
class Subset:
    """Some columns, and their objective: log(RSS / RSS0) plus their charges less the refunds."""

    objective: float
    columns: np.ndarray

    def beats(self, other: "Subset") -> bool:
        lower = self.objective < other.objective - _SAME_OBJECTIVE
        return lower and not np.array_equal(self.columns, other.columns)


@dataclass(frozen=True)
class Starts:
    """The record of the search for the best linear set.

    Attributes:
        records: Each set that beat all those before it, so that the last is the best.
        tried: The number of starts.
        agreeing: The number of starts that reached the best set.
        searched: False if this search does not apply, and the only record is the empty set.
    """

    records: list[np.ndarray]
    tried: int
    agreeing: int
    searched: bool = True

    @property
    def lone(self) -> bool:
        """Whether the starts ran out with no second one reaching the best set."""
        return self.agreeing == 1 and self.tried >= _MOST_STARTS


def best_subsets(charges: Charges, null: Fit, starts: int | None) -> Starts:
    """Step 1: search for the best linear set from `starts` starts, or until most of them agree.

    This needs least squares and lone columns. With groups or a likelihood it gives the empty set.
    """
    hay = charges.hay
    if hay.grouped or not hay.response.least_squares:
        return Starts([np.zeros(0, np.int64)], 1, 1, searched=False)
    pool = _Pool(hay, charges, null.state.gradient[0] / hay.weights)
    best = pool.refine(pool.stepwise())
    records = [best.columns]
    tried = 1
    agreeing = 1
    total = starts or _MOST_STARTS
    # The starts are the same for every seed, so that only the threshold varies with it.
    rng = np.random.default_rng(0)
    while tried < total:
        count = min(_BATCH_STARTS - tried % _BATCH_STARTS, total - tried)
        seeds = [rng.choice(pool.columns, min(_RANDOM_COLUMNS, pool.most)) for _ in range(count)]
        threads = hay.threads if len(pool.columns) * pool.most > _LONG_START else 1
        for found in thread_map(pool.descend, seeds, threads):
            if found.beats(best):
                best = pool.refine(found)
                agreeing = 1
                records.append(best.columns)
            elif not best.beats(found):
                agreeing += 1
        tried += count
        if starts is None and agreeing >= max(_BATCH_STARTS, _AGREEING_SHARE * tried):
            break
    return Starts(records, tried, agreeing)


class _Pool:
    """The columns that the starts work on, with their Gram matrix.

    It holds those with the largest marginal scores, and those that would add most to the best set
    so far. The columns and the response are weighted and have length 1.
    """

    def __init__(self, hay: Haystack, charges: Charges, residual: np.ndarray) -> None:
        self.hay = hay
        self.charges = charges
        self.root = np.sqrt(hay.weights)
        self.response = self.root * residual / np.linalg.norm(self.root * residual)
        self.marginal = hay.scores((self.root * self.response)[None])
        room = int(np.clip(math.sqrt(_POOL_WORK / hay.n), _SMALLEST_POOL, _LARGEST_POOL))
        self.room = len(hay.matrix) if len(hay.matrix) < 1.5 * room else room
        self.columns = np.zeros(0, np.int64)
        self.around = self.columns  # the set that the pool was last gathered for

    def _rows(self, columns: np.ndarray) -> np.ndarray:
        return self.hay.adjusted.block(columns) * (self.root / math.sqrt(self.hay.n - 1))

    def _products(self, vectors: np.ndarray) -> np.ndarray:
        scaled = vectors * (self.root / math.sqrt(self.hay.n - 1))
        return self.hay.adjusted.products(scaled.astype(np.float32)).T.copy()

    def _gather(self, known: np.ndarray) -> None:
        """Choose the pool for the best set so far, `known`, and work out its Gram matrix."""
        whole = self.room == len(self.hay.matrix)
        if len(self.columns) and (whole or np.array_equal(known, self.around)):
            return
        columns = largest(self.marginal, self.room)
        if len(known) and not whole:
            gains = entry_gains(self._products, self._rows(known), self.response[None])
            beside = largest(gains, 2 * self.room // 3)
            columns = np.concatenate([known, beside, columns[: self.room // 3]])
        self.columns = np.unique(columns)
        self.around = known
        rows = np.vstack([self._rows(self.columns), self.response])
        self.gram = rows @ rows.T

    def _allow(self, size: int) -> None:
        """Let a start grow to `size` columns, and tabulate the charges for sets up to that size."""
        self.most = min(size, len(self.columns), int(self.charges.most_parameters))
        self.costs = self.charges.increments(self.most, refunded=True).cumsum()
        self.entries = np.append(-1, self.charges.increments(self.most)[1:])

    def stepwise(self) -> Subset:
        """The first start: forward selection among all the columns, then swaps and pruning."""
        residual = self.response
        basis = np.zeros((0, self.hay.n))
        chosen = []
        cross = self._products(residual[None])[0]
        unexplained = np.ones(len(self.hay.matrix))  # each column's own RSS on the chosen ones
        for charge in self.charges.increments(int(self.charges.most_parameters))[1:]:
            eligible = unexplained > _ROUNDING_SHARE
            gains = cross**2 / np.maximum(unexplained, _ROUNDING_SHARE) * eligible
            rss = residual @ residual
            if gains.max() <= -math.expm1(-charge) * rss + _ROUNDING_SHARE:
                break
            self.hay.on_step()
            chosen.append(int(gains.argmax()))
            new = self._rows(np.array(chosen[-1:]))[0]
            new -= basis @ new @ basis
            new /= np.linalg.norm(new)
            correlations = self._products(new[None])[0]
            product = new @ residual
            basis = np.vstack([basis, new])
            residual = residual - product * new
            cross = cross - product * correlations
            unexplained = unexplained - correlations**2
        known = np.array(sorted(chosen), np.int64)
        self._gather(known)
        self._allow(len(known))
        return self.descend(known)

    def descend(self, seed: np.ndarray) -> Subset:
        """Run one start: grow `seed` too far, prune it back, and keep the best set seen."""
        places = np.zeros(self.most + 1, np.int64)
        sweep = make_sweep(self.gram, self.most)
        seed = np.searchsorted(self.columns, seed)
        objective, size = overshoot_and_prune(sweep, seed, self.entries, self.costs, FLOOR, places)
        return Subset(objective, self.columns[np.sort(places[:size])])

    def refine(self, best: Subset) -> Subset:
        """Gather the pool round `best` and start from there, until that gains nothing."""
        while True:
            self._gather(best.columns)
            self._allow(2 * len(best.columns) + _OVERSHOOT)
            if not (found := self.descend(best.columns)).beats(best):
                return best
            best = found


def entry_gains(
    products_with: Callable[[np.ndarray], np.ndarray], chosen: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """The largest fall in the RSS of `y` from adding each column to `chosen`, or swapping it in.

    The columns have length 1, and `products_with(vectors)` gives their products with the vectors.
    """
    # Each dual is the part of one chosen column that the others do not explain.
    duals = np.linalg.pinv(chosen.T)
    basis = np.linalg.qr(chosen.T)[0].T
    duals /= np.linalg.norm(duals, axis=1, keepdims=True) + 1e-300
    products = products_with(np.vstack([y - y @ basis.T @ basis, basis, duals]))
    with_residual, with_basis, with_duals = np.split(products, [len(y), len(y) + len(basis)])
    unexplained = np.maximum(1 - np.square(with_basis).sum(axis=0), _ROUNDING_SHARE)
    gains = np.square(with_residual).sum(axis=0) / unexplained
    for own, lost in zip(with_duals, (duals @ y.T).astype(np.float32), strict=True):
        swaps = np.square(with_residual + own * lost[:, None]).sum(axis=0) / (unexplained + own**2)
        np.maximum(gains, swaps - lost @ lost, out=gains)
    return gains
