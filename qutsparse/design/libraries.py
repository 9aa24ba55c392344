"""Library sizes by the median of ratios, which a few abundant features cannot distort.

A row's size is the median, over the features, of its count divided by that feature's usual share
(Anders and Huber 2010). Zeros would break that, so the features are summed in pools, and each pool
takes a feature's place. There are as many pools as leave hardly any sum zero.
"""

from dataclasses import dataclass

import numpy as np

MOST_POOLS = 256
_EMPTY_SHARE = 0.01  # of the pools' sums, the most that may be zero
_LARGEST_LOG = 30  # no count has a larger logarithm, to any usual base


@dataclass(frozen=True)
class Counts:
    """A table's counts, summed as pools x rows. Feature j is in pool j modulo their number.

    `fractional` is the share of the counts above zero that are not whole.
    """

    sums: np.ndarray
    largest: float
    fractional: float

    @property
    def totals(self) -> np.ndarray:
        return self.sums.sum(axis=0)

    @property
    def look_logged(self) -> bool:
        """Whether the values seem to be logarithms: small, mostly not whole, and not shares."""
        percentages = 90 < self.totals.min() <= self.totals.max() < 101
        return self.fractional > 0.5 and 1 < self.largest < _LARGEST_LOG and not percentages

    def pooled(self, count: int) -> np.ndarray:
        return np.array([self.sums[pool::count].sum(axis=0) for pool in range(count)])


@dataclass(frozen=True)
class Libraries:
    """The reference against which library sizes are measured.

    `shares` is each pool's geometric mean share of a library in the fit. `look_logged` says that
    the fit's counts seemed to be logarithms.
    """

    shares: np.ndarray
    look_logged: bool

    @classmethod
    def of(cls, counts: Counts) -> "Libraries":
        most = len(counts.sums)
        for count in [most, *(2**k for k in range(8, -1, -1) if 2**k < most)]:
            sums = counts.pooled(count)
            if np.mean(sums[sums.any(axis=1)] == 0) <= _EMPTY_SHARE:
                break
        present = sums > 0
        logs = np.log(np.where(present, sums / counts.totals, 1)).sum(axis=1)
        shares = present.any(axis=1) * np.exp(logs / np.maximum(present.sum(axis=1), 1))
        # Scaled so that the sizes are the totals on average.
        sizes = cls(shares, False).sizes(counts)
        return cls(shares * np.exp(np.log(sizes / counts.totals).mean()), counts.look_logged)

    def sizes(self, counts: Counts) -> np.ndarray:
        """Each row's library size. A row whose median ratio is zero gets its total instead."""
        seen = self.shares > 0
        ratios = counts.pooled(len(self.shares))[seen] / self.shares[seen, None]
        medians = np.median(ratios, axis=0)
        return np.where(medians > 0, medians, counts.totals)
