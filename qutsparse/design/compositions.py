"""Centred log-ratios, for counts or shares of a whole (Aitchison 1982).

A zero has no logarithm. If it were filled in before the centring, it would become minus its row's
mean log, and every absent part would measure how many parts the row has. So each row is centred on
the parts that it has, and all zeros take one value, as in Yoon, Gaynanova and Müller (2019).
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LogRatios:
    """The log of each value over its row's centre, and at least the `floor`.

    That is the log of half of the least ratio above zero in the fit, so only zeros change there.
    """

    floor: float

    @classmethod
    def of(cls, blocks: Iterable[np.ndarray], centres: np.ndarray) -> "LogRatios":
        """Find the floor from `blocks`, each of which holds some counts (features x n)."""
        least = min(np.min(own / centres, where=own > 0, initial=1.0) for own in blocks)
        return cls(math.log(least / 2))

    def __call__(self, counts: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(counts / centres, math.exp(self.floor)))


def geometric_means(blocks: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Each row's centre, which is the geometric mean of its values above zero."""
    sums = np.zeros(rows)
    present = np.zeros(rows)
    for own in blocks:
        sums += np.log(own, where=own > 0, out=np.zeros(own.shape)).sum(axis=0)
        present += (own > 0).sum(axis=0)
    return np.exp(sums / np.maximum(present, 1))
