"""The features as the terms read them: in their own units or on ranks, and less the covariates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..design.design import Design
from ..matrix.base import Matrix
from ..matrix.ranks import RankScale, rank_scale_of
from .units import Units

_NEAR_COPY = 0.8  # columns with this squared correlation count once in the background
_RUN = 1024  # near copies are sought within runs of this many columns
_SKETCH = 32  # their correlations are estimated from this many random projections of the rows


@dataclass(frozen=True)
class Features:
    """The design's features, with the weights that the posterior gives the rows.

    Attributes:
        root: The square root of each row's precision.
        people_per_row: The number of real rows that each stands for. It is 1, except for the rows
            that are made from summary statistics.
    """

    units: Units
    root: np.ndarray
    people_per_row: float = 1.0

    @property
    def rows(self) -> float:
        """The sample size."""
        return len(self.root) * self.people_per_row

    @property
    def design(self) -> Design:
        return self.units.design

    def with_root(self, root: np.ndarray) -> "Features":
        """The same features with other precisions. The rank scale is reused."""
        other = Features(self.units, root, self.people_per_row)
        vars(other)["ranked"] = self.ranked
        return other

    @cached_property
    def fixed(self) -> np.ndarray:
        """Orthonormal rows that span the intercept, covariates and batches, times `root`."""
        return np.linalg.qr((self.design.with_intercept * self.root).T)[0].T.copy()

    def cleared(self, columns: np.ndarray) -> np.ndarray:
        """The residuals of the columns times `root`, regressed on `fixed`. The dtype is kept."""
        fixed = self.fixed.astype(columns.dtype)
        weighted = columns * self.root.astype(columns.dtype)
        weighted -= weighted @ fixed.T @ fixed
        return weighted

    @property
    def rank_scale(self) -> RankScale:
        return rank_scale_of(self.design.matrix)

    @cached_property
    def ranked(self) -> Matrix:
        """The design's matrix, with each skewed column on its rank scale."""
        return self.rank_scale.on(self.design.matrix)

    @cached_property
    def multiplicity(self) -> np.ndarray:
        """For each column, how many are joined to it by a chain of near copies, itself included.

        Neighbouring wavelengths and variants in tight linkage are one measurement made many times.
        """
        kept = self.design.matrix.kept
        if "multiplicity" not in kept:
            kept["multiplicity"] = self._chain_lengths()
        return kept["multiplicity"]

    def _chain_lengths(self) -> np.ndarray:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        probes = np.random.default_rng(0).standard_normal((_SKETCH, len(self.root)), np.float32)
        sketch = self.ranked.products(probes)
        sketch /= np.maximum(np.linalg.norm(sketch, axis=1, keepdims=True), 1e-30)
        counts = np.ones(len(sketch))
        for first in range(0, len(sketch), _RUN):
            run = sketch[first : first + _RUN]
            links = np.flatnonzero(np.abs(run @ run.T.copy()) >= _NEAR_COPY**0.5)
            if len(links) > len(run):
                ends = np.divmod(links, len(run))
                graph = coo_array((np.ones(len(links)), ends), (len(run), len(run)))
                chain = connected_components(graph, directed=False)[1]
                counts[first : first + _RUN] = np.bincount(chain)[chain]
        return counts
