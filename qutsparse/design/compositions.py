"""Centred log-ratios, for counts or shares of a whole (Aitchison 1982)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LogRatios:
    """The log of each share, less its row's mean log. A share counts as at least the `floor`.

    That is half of the least share above zero in the fit, so only zeros change there.
    """

    floor: float

    @classmethod
    def of(cls, blocks: Iterable[np.ndarray], totals: np.ndarray) -> "LogRatios":
        """Find the floor from `blocks`, each of which holds some counts (features x n)."""
        least = min(np.min(own / totals, where=own > 0, initial=1.0) for own in blocks)
        return cls(float(least) / 2)

    def logs(self, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(counts / totals, self.floor))

    def centres(self, blocks: Iterable[np.ndarray], totals: np.ndarray) -> np.ndarray:
        """Each row's mean log, over the features that it has."""
        sums = np.zeros(len(totals))
        present = np.zeros(len(totals))
        for own in blocks:
            sums += np.nansum(self.logs(own, totals), axis=0)
            present += np.isfinite(own).sum(axis=0)
        return sums / present
