"""A unit is what gets an inclusion probability: a feature, factor or group, with its copies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..design.design import Design
from ..matrix.copies import originals

_FLAT = 1e-9  # a direction with less than this share of the largest variance is rounding error


@dataclass(frozen=True)
class Units:
    """`of_group` gives each of the design's groups its unit, or -1 if it is constant."""

    design: Design
    of_group: np.ndarray

    @classmethod
    def of(cls, design: Design) -> "Units":
        first = originals(design.matrix, design.starts)
        numbers = np.cumsum(first == np.arange(len(first))) - 1
        return cls(design, np.where(first < 0, -1, numbers[first]))

    def __len__(self) -> int:
        return len(self.copies)

    @cached_property
    def copies(self) -> np.ndarray:
        """The number of the design's groups that each unit stands for."""
        return np.bincount(self.of_group + 1)[1:]

    @cached_property
    def group_shares(self) -> np.ndarray:
        """Each group's share of the prior. Those of the groups that vary add up to 1."""
        total = self.design.odds[self.of_group >= 0].sum()
        return self.design.odds / (total or 1.0)

    @cached_property
    def log_shares(self) -> np.ndarray:
        """The log of each unit's share of the prior, which is the sum over its copies."""
        return np.log(np.bincount(self.of_group + 1, self.group_shares)[1:])

    @cached_property
    def parts(self) -> np.ndarray:
        """The fraction of its unit's share, and so of its probability, that goes to each group."""
        unit_shares = np.append(np.exp(self.log_shares), np.inf)  # a constant group gets none
        return self.group_shares / unit_shares[self.of_group]

    def of_column(self, columns: Any) -> Any:
        return self.of_group[self.design.group_of[columns]]

    def stands_for(self, column: int) -> int:
        """The column itself, or if its feature is a copy, that of the original."""
        unit = self.of_column(column)
        return int(self.first[unit]) if self.widths[unit] == 1 else column

    @cached_property
    def groups(self) -> np.ndarray:
        """The group that stands for each unit."""
        return np.unique(np.append(self.of_group, -1), return_index=True)[1][1:]

    @cached_property
    def first(self) -> np.ndarray:
        """Each unit's first column in the design."""
        return self.design.starts[self.groups]

    @cached_property
    def widths(self) -> np.ndarray:
        """The number of columns in each unit."""
        return np.diff(self.design.starts)[self.groups]

    def columns(self, units: np.ndarray) -> np.ndarray:
        """The design's columns of these units, one unit after another."""
        widths = self.widths[units]
        shifts = self.first[units] - (widths.cumsum() - widths)
        return np.repeat(shifts, widths) + np.arange(widths.sum())

    def bases(self, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Orthonormal rows that span each unit's centred columns, and where each unit's start.

        They ignore the weights, so that their products are plain correlations.
        """
        values = self.design.matrix[self.columns(units)]
        values = values - values.mean(axis=1, keepdims=True)
        values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-300)
        starts = np.append(0, self.widths[units].cumsum())
        kept = np.ones(len(values), bool)
        for k in np.flatnonzero(np.diff(starts) > 1):
            own = slice(starts[k], starts[k + 1])
            values[own] = whitening(values[own]) @ values[own]
            kept[own] = values[own].any(axis=1)
        return values[kept], np.append(0, kept.cumsum())[starts]


def whitening(rows: np.ndarray) -> np.ndarray:
    """The matrix W that makes `W @ rows` orthonormal. Where rows are collinear, W has zero rows."""
    variances, axes = np.linalg.eigh(rows @ rows.T)
    factors = (variances > _FLAT * variances[-1]) / np.sqrt(np.maximum(variances, 1e-300))
    return (axes * factors).T
