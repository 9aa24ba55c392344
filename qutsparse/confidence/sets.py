"""From the draws to sets of units, of which one very likely matters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.covering import Visits, grow
from ..results.confidence import LEVEL, PURITY
from ..search.haystack import largest
from .chains import CHAINS, Posterior, standard_error

_SEEDS_PER_TERM = 4  # sets are grown from the likeliest units, this many for each term allowed
# `discoveries` chooses among the narrowest sets that reach each of these.
_LEVELS = np.array([0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, LEVEL, 0.97, 0.99])
_WORTH_A_SEED = 0.05  # a less likely unit that is already in a set would only grow it again
_ALL_BUT = 0.999


@dataclass(frozen=True)
class Cover:
    """Units of which at least one matters with this `probability`.

    `sure` is lower, by the error between the chains and by what the set gains from several terms
    that each only might lie in it. Their number is nearly Poisson, and it is `sure` that one
    further term lies there. Without that, wide sets on spectra miss too often.
    """

    units: np.ndarray
    probability: float
    sure: float
    purity: float


class Covers:
    """They are `doubtful` if more draws might turn a set into a finding."""

    def __init__(self, posterior: Posterior) -> None:
        chances, units = posterior.by_chain.mean(axis=0), posterior.problem.dictionary.units
        self.seen = np.flatnonzero(chances)
        self.chances, copies = chances[self.seen], units.copies[self.seen]
        rows = posterior.visits[:, self.seen]
        bases, length = units.bases(self.seen), rows.shape[0] // CHAINS

        def visits_of(rows: Any) -> Visits:
            lists = (a for own in (rows.tocsc(), rows) for a in (own.indices, own.indptr))
            return Visits._make([*(a.astype(np.int64) for a in lists), *bases, copies, length])

        self.visits, middle = visits_of(rows), rows.shape[0] // 2
        self.halves = visits_of(rows[:middle]), visits_of(rows[middle:])
        self.doubtful = False
        self.paths: dict[int, list[Cover]] = {}
        everything, grown = np.ones(len(self.seen), bool), set[int]()
        for seed in largest(self.chances, _SEEDS_PER_TERM * posterior.problem.most_terms).tolist():
            if self.chances[seed] >= _WORTH_A_SEED or self.seen[seed] not in grown:
                self.paths[seed] = self._path(seed, everything, _LEVELS)
                grown.update(*(cover.units.tolist() for cover in self.paths[seed][-1:]))

    def _path(self, seed: int, free: np.ndarray, levels: np.ndarray) -> list[Cover]:
        """The first sets on the way from a seed that are sure at each of the levels."""
        members, purity, shares = grow(self.visits, seed, free, PURITY, levels[0], _ALL_BUT)
        if shares[-1].sum() < CHAINS * levels[0]:
            return []
        chance = np.minimum(shares.mean(axis=1), 1)
        others = self.chances[members].cumsum() - chance
        flattered = 1 - (1 - chance + standard_error(shares)) * np.exp(others)
        # The draws that chose a set flatter it, and a set chosen by half of them is a worse one.
        excess = np.maximum(chance - self._held_out(seed, free, len(members)), 0) / 2
        chance, sure = chance - excess, flattered - excess * np.exp(others)
        self.doubtful |= sure.max() < LEVEL <= flattered.max()
        ends = np.unique(np.searchsorted(np.maximum.accumulate(sure), levels))
        return [
            Cover(self.seen[members[: k + 1]], chance[k], sure[k], purity[k])
            for k in ends[ends < len(members)]
        ]

    def _held_out(self, seed: int, free: np.ndarray, sizes: int) -> np.ndarray:
        """What sets of each size, grown on half of the chains, cover of the other half."""
        covered = np.zeros(sizes)
        for own, other in (self.halves, self.halves[::-1]):
            members = grow(own, seed, free, PURITY, 0.0, _ALL_BUT)[0]
            rank = np.full(len(free), sizes)
            rank[members[:sizes]] = np.arange(min(sizes, len(members)))
            starts = other.unit_starts[:-1][np.diff(other.unit_starts) > 0]
            first = np.minimum.reduceat(rank[other.units], starts)
            covered += np.bincount(first, minlength=sizes + 1)[:sizes].cumsum()
        return covered / (CHAINS * self.visits.length)

    def findings(self) -> list[Cover]:
        """Disjoint sets at `LEVEL`. The narrowest goes first, and the others grow without it."""
        found, free = [], np.ones(len(self.seen), bool)
        copies = np.zeros(self.seen.max(initial=0) + 1)
        copies[self.seen] = self.visits.copies
        open_ = {seed: [c for c in path if c.sure >= LEVEL] for seed, path in self.paths.items()}
        while open_ := {seed: path for seed, path in open_.items() if path and free[seed]}:
            firsts = (path[0] for path in open_.values())
            found.append(best := min(firsts, key=lambda c: (copies[c.units].sum(), -c.sure)))
            free[np.searchsorted(self.seen, best.units)] = False
            for seed, path in open_.items():
                if free[seed] and np.isin(path[0].units, best.units).any():
                    open_[seed] = self._path(seed, free, np.array([LEVEL]))
        return found

    def candidates(self) -> list[Cover]:
        return [cover for path in self.paths.values() for cover in path]
