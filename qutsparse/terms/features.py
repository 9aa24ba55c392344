"""The features as the terms read them: in their own units or on ranks, and less the covariates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..design.design import Design
from ..matrix.base import Matrix
from ..matrix.ranks import RankScale, rank_scale_of
from .units import Units

_NEAR_COPY = 0.8  # columns with this squared correlation count once in the background
# Near copies are sought within runs of this many columns, on this many random mixtures of the rows.
_RUN = 1024
_SKETCH = 32


@dataclass(frozen=True)
class Features:
    """`root` holds the roots of the rows' precisions. Each row stands for `multiple` real ones."""

    units: Units
    root: np.ndarray
    multiple: float = 1.0

    @property
    def rows(self) -> float:
        return len(self.root) * self.multiple

    @property
    def design(self) -> Design:
        return self.units.design

    def with_root(self, root: np.ndarray) -> "Features":
        """With other precisions, and the columns that are already on the rank scale."""
        other = Features(self.units, root, self.multiple)
        vars(other)["ranked"] = self.ranked
        return other

    @cached_property
    def fixed(self) -> np.ndarray:
        """Orthonormal rows that span the intercept, covariates and batches, times `root`."""
        return np.linalg.qr((self.design.with_intercept * self.root).T)[0].T.copy()

    def cleared(self, columns: np.ndarray) -> np.ndarray:
        """The columns times `root`, less their fit on `fixed`. They keep their precision."""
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
                graph = coo_array(
                    (np.ones(len(links)), np.divmod(links, len(run))), (len(run),) * 2
                )
                chain = connected_components(graph, directed=False)[1]
                counts[first : first + _RUN] = np.bincount(chain)[chain]
        return counts
