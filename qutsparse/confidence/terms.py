"""The terms that a model may hold: a unit's line, a feature's curve, or a variant of a `Joint`."""

import math
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..kernels.bends import lines_and_bends
from ..kernels.pool import Terms
from ..matrix.views import Adjusted
from . import priors
from .joints import Joint
from .units import Units, orthonormal


class Dictionary:
    """Every term, the largest first. Its columns come times `root`, and orthogonal to `fixed`.

    `curved` is the share of a feature's odds that goes to its curve.

    Attributes:
        root: The roots of the rows' weights.
        fixed: Orthonormal rows that span the intercept, covariates and batches, times `root`.
        source: Each term's unit, or -1 less its place in `variants`.
        owners: Terms x units, marking the units that a term makes matter.
        lines: The term that is each unit's line.
    """

    def __init__(self, units: Units, root: np.ndarray, curved: float, joints: list[Joint]) -> None:
        self.units, self.design, self.root = units, units.design, root
        self.fixed = np.linalg.qr((self.design.with_intercept * root).T)[0].T.copy()
        self.shapes = np.array(priors.SHAPES if curved else priors.SHAPES[:1])
        self.variants = [(joint, k) for joint in joints for k in range(len(joint.columns))]
        bends = (units.widths == 1) & (curved > 0)
        bent, odds = np.flatnonzero(bends), np.log(priors.ODDS * units.copies / units.copies.sum())
        inputs = [
            np.unique(units.of_group[self.design.group_of[joint.columns[k, joint.signs[k] != 0]]])
            for joint, k in self.variants
        ]
        shares = np.concatenate([[], *(joint.log_shares for joint in joints)])
        log_prior = np.concatenate([
            odds + bends * math.log(1 - curved),
            odds[bent] + math.log(curved or 1),
            shares + [odds[own].sum() for own in inputs],
        ])  # fmt: skip
        sizes = [*[len(self.shapes)] * len(bent), *(joint.size for joint, _ in self.variants)]
        size, plain = np.append(units.widths, sizes).astype(np.int64), np.r_[: len(units), bent]
        order = np.argsort(-size, kind="stable")
        self.size, self.log_prior = size[order], log_prior[order]
        self.source = np.append(plain, -1 - np.arange(len(inputs)))[order]
        self.lines = np.argsort(order)[: len(units)]
        owners = np.concatenate([plain, *inputs])
        ends = np.r_[: len(plain) + 1, len(plain) + np.cumsum(list(map(len, inputs)), dtype=int)]
        marks = csr_array((np.ones(len(owners)), owners, ends), (len(size), len(units)))
        self.owners = marks[order]

    def __len__(self) -> int:
        return len(self.size)

    def terms(self, which: np.ndarray) -> Terms:
        """Those at these increasing positions. A feature's line is the start of its curve."""
        units, source, n = self.units, self.source[which], len(self.root)
        wanted = np.unique(source[source >= 0])
        lone, wide = wanted[units.widths[wanted] == 1], wanted[units.widths[wanted] > 1]
        sizes = (
            np.full(len(lone), len(self.shapes)),
            units.widths[wide],
            self.size[which][source < 0],
        )
        starts = np.append(0, np.concatenate(sizes).cumsum())
        columns = np.empty((starts[-1], n), np.float32)
        own, grouped, _ = np.split(columns, starts[[len(lone), len(wanted)]])
        lines_and_bends(
            self.design.matrix.block(units.first[lone]),
            *(values.astype(np.float32) for values in (self.root, self.fixed)),
            (n - 1) * self.shapes,
            own.reshape(len(lone), len(self.shapes), n),
        )
        if len(wide):
            widths = np.repeat(units.widths[wide], units.widths[wide])
            grouped[:] = self.cleared(self._whitened[units.columns(wide)]) / widths[:, None] ** 0.5
        for start, place in zip(starts[len(wanted) : -1], -1 - source[source < 0], strict=True):
            joint, variant = self.variants[place]
            block = orthonormal(self.cleared(joint.values(self.design, variant)))
            columns[start : start + joint.size] = block * math.sqrt(n - 1)
        first, of_unit = np.empty(len(which), np.int64), np.empty(len(units), np.int64)
        of_unit[np.append(lone, wide)] = starts[: len(wanted)]
        first[source >= 0] = of_unit[source[source >= 0]]
        first[source < 0] = starts[len(wanted) : -1]
        return Terms(columns, first, self.size[which], self.log_prior[which])

    def cleared(self, columns: np.ndarray) -> np.ndarray:
        columns = columns * self.root
        return columns - columns @ self.fixed.T @ self.fixed

    @cached_property
    def _whitened(self) -> Adjusted:
        design = self.design
        return Adjusted(design.matrix, design.nuisance, design.weights, design.starts)
