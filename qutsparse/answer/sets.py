"""Credible sets: from the draws to sets of correlated units, of which one very likely matters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..fitted.confidence import LEVEL, PURITY
from ..kernels.covering import Visits, grow
from ..posterior.draws import BATCHES, Posterior, standard_error
from ..search.haystack import largest
from ..terms.single import rests_on_several_rows

_SEEDS_PER_TERM = 4  # sets are grown from the likeliest units, this many for each term allowed
# `discoveries` chooses among the narrowest sets that reach each of these.
_LEVELS = np.array([0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, LEVEL, 0.97, 0.99])
_LIKELY_SEED = 0.05  # a less likely unit that is already in a set would only grow it again
_FULL_COVERAGE = 0.999  # a set stops growing once it covers this share of the draws
# A wide set may be likely only because each of several doubtful terms might lie in it. Their number
# is nearly Poisson, so m further terms cut the chance of none by exp(-m). This share of that gain
# is withheld: with none, sets of wavelengths miss twice as often as they say, and with all of it
# they are seldom found.
_WITHHELD_SHARE = 0.5


@dataclass(frozen=True)
class CredibleSet:
    """A set of units, of which at least one matters.

    Attributes:
        probability: The share of the draws that include a member, or the cross-validated share if
            that is lower.
        lower_bound: A cautious version of that, which decides whether the set is reported.
        purity: The least absolute correlation between two members.
    """

    units: np.ndarray
    probability: float
    lower_bound: float
    purity: float


class CredibleSets:
    """The sets that grow from each likely unit, a member at a time.

    Attributes:
        seen: The units that are in some draw. A seed, and a flag in `free`, refer to these.
        paths: For each seed, the nested sets that first reach each of `_LEVELS`.
        undecided: Whether more draws might turn some set into a finding.
    """

    def __init__(self, posterior: Posterior) -> None:
        features = posterior.features
        units = features.units
        self.seen = np.flatnonzero(posterior.probabilities)
        self.probabilities = posterior.probabilities[self.seen]
        self.copies = units.copies
        inclusions = posterior.inclusions[:, self.seen]
        bases, base_starts = units.bases(self.seen)
        draws = inclusions.shape[0]

        def visits_of(by_draw: Any) -> Visits:
            by_unit = by_draw.tocsc()
            return Visits(
                draws=by_unit.indices.astype(np.int64),
                draw_starts=by_unit.indptr.astype(np.int64),
                units=by_draw.indices.astype(np.int64),
                unit_starts=by_draw.indptr.astype(np.int64),
                bases=bases,
                base_starts=base_starts,
                copies=units.copies[self.seen],
                length=draws // BATCHES,
            )

        self.visits = visits_of(inclusions)
        self.halves = visits_of(inclusions[: draws // 2]), visits_of(inclusions[draws // 2 :])
        self.undecided = False
        self.paths: dict[int, list[CredibleSet]] = {}
        everything = np.ones(len(self.seen), bool)
        grown: set[int] = set()
        seeds = largest(self.probabilities, _SEEDS_PER_TERM * posterior.problem.most_terms)
        # One or two rows are no evidence: among many rare features, some mark any unusual row.
        leading = features.ranked[units.first[self.seen[seeds]]]
        several_rows = rests_on_several_rows(leading - leading.mean(axis=1, keepdims=True))
        for seed in seeds[several_rows | (units.widths[self.seen[seeds]] > 1)].tolist():
            if self.probabilities[seed] >= _LIKELY_SEED or self.seen[seed] not in grown:
                self.paths[seed] = self._path(seed, everything, _LEVELS)
                grown.update(*(own.units.tolist() for own in self.paths[seed][-1:]))

    def _path(self, seed: int, free: np.ndarray, levels: np.ndarray) -> list[CredibleSet]:
        """Grow a set from a seed, and keep the smallest whose lower bound reaches each level.

        With P the set's probability, e its Monte Carlo error, and m the sum of its members'
        inclusion probabilities less P, the lower bound is 1 - (1 - P + e) exp(`_WITHHELD_SHARE` m).
        """
        members, purity, shares = grow(self.visits, seed, free, PURITY, levels[0], _FULL_COVERAGE)
        probability = np.minimum(shares.mean(axis=1), 1)
        if probability[-1] < levels[0]:
            return []
        in_sample_best = probability.max()
        probability = np.minimum(probability, self._cross_validated(seed, free, len(members)))
        lower_bound = probability - standard_error(shares)
        further_terms = self.probabilities[members].cumsum() - probability
        lower_bound = 1 - (1 - lower_bound) * np.exp(_WITHHELD_SHARE * further_terms)
        self.undecided |= lower_bound.max() < LEVEL <= in_sample_best
        ends = np.unique(np.searchsorted(np.maximum.accumulate(lower_bound), levels))
        return [
            CredibleSet(self.seen[members[: k + 1]], probability[k], lower_bound[k], purity[k])
            for k in ends[ends < len(members)]
        ]

    def _cross_validated(self, seed: int, free: np.ndarray, sizes: int) -> np.ndarray:
        """For each size, the share of held-out draws that a set grown on the other chains covers.

        A wide set takes in the features that these draws happened to visit, and leaves out their
        equally likely neighbours. So the draws that chose it overstate its probability.
        """
        covered = np.zeros(sizes)
        for own, other in (self.halves, self.halves[::-1]):
            members = grow(own, seed, free, PURITY, 0.0, _FULL_COVERAGE)[0][:sizes]
            joins_at = np.full(len(free), sizes)
            joins_at[members] = np.arange(len(members))
            starts = other.unit_starts[:-1][np.diff(other.unit_starts) > 0]
            covered_at = np.minimum.reduceat(joins_at[other.units], starts)
            covered += np.bincount(covered_at, minlength=sizes + 1)[:sizes].cumsum()
        return covered / (BATCHES * self.visits.length)

    def findings(self) -> list[CredibleSet]:
        """The disjoint sets that reach `LEVEL`. The narrowest is taken, and the rest grow again."""
        found = []
        free = np.ones(len(self.seen), bool)
        waiting = {
            seed: [own for own in path if own.lower_bound >= LEVEL]
            for seed, path in self.paths.items()
        }
        while waiting := {seed: path for seed, path in waiting.items() if path and free[seed]}:
            firsts = (path[0] for path in waiting.values())
            best = min(firsts, key=lambda own: (self.copies[own.units].sum(), -own.lower_bound))
            found.append(best)
            free[np.searchsorted(self.seen, best.units)] = False
            for seed, path in waiting.items():
                if free[seed] and np.isin(path[0].units, best.units).any():
                    waiting[seed] = self._path(seed, free, np.array([LEVEL]))
        return found

    def candidates(self) -> list[CredibleSet]:
        """Every set on every path. They may overlap, and `discoveries` chooses among them."""
        return [own for path in self.paths.values() for own in path]
