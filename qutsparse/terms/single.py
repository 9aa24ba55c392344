"""Terms of one feature: its line, its line on the rank scale, and its curves."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..fitted.effects import shapes_of
from . import priors
from .base import Slopes, Terms
from .features import Features

# Each shape is a mixture of z, b^2 and b^3, where b = z / sqrt(1 + z^2 / 4) is bounded.
STRAIGHT = np.array([[1.0, 0.0, 0.0]], np.float32)
CURVES = np.array(
    [
        [1.0, 0.85, 0.0],  # level, and then rising
        [1.0, -0.85, 0.0],  # rising, and then level
        [0.0, 1.0, 0.0],  # a U
        [1.0, 0.0, -0.45],  # an S
    ],
    np.float32,
)
# A bend that rests on fewer rows is no curve. Among genotypes it would mark a lone homozygote or a
# filled gap, and any large response in that row would make a finding.
_FEWEST_ROWS = 3.0
_FLAT = 1e-5  # a bend with a smaller mean square is rounding error


@dataclass(frozen=True)
class Lines(Terms):
    """Each of the `units` has one linear term, in which a factor or a group has several columns."""

    features: Features
    units: np.ndarray
    log_shares: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return self.features.units.widths[self.units]

    @property
    def members(self) -> Any:
        return self._marking(self.units[:, None])

    def values(self) -> np.ndarray:
        return self.features.design.matrix.block(self.features.units.columns(self.units))

    def add_to(self, slopes: Slopes, coef: np.ndarray) -> None:
        slopes.linear[self.features.units.columns(self.units)] += coef


@dataclass(frozen=True)
class Shapes(Terms):
    """Each of the `units` has one term for each row of `mixtures`, on the rank scale.

    A row holds the weights of z, b^2 and b^3, which `shapes_of` computes.
    """

    features: Features
    units: np.ndarray
    mixtures: np.ndarray
    log_shares: np.ndarray

    @property
    def members(self) -> Any:
        return self._marking(self.units.repeat(len(self.mixtures))[:, None])

    def values(self) -> np.ndarray:
        z = self.features.ranked.block(self.features.units.first[self.units])
        return (self.mixtures @ shapes_of(z)).reshape(-1, z.shape[1])

    def add_to(self, slopes: Slopes, coef: np.ndarray) -> None:
        each = coef.reshape(len(self.units), len(self.mixtures), coef.shape[1])
        slopes.shapes[self.features.units.first[self.units]] += self.mixtures.T @ each


def single_terms(features: Features, lined: np.ndarray, curved: np.ndarray) -> list[Terms]:
    """The lines of the units `lined`, and the curves of those among them that are `curved`.

    A unit's share of the prior is divided among the shapes that it can take.
    """
    units = features.units
    lone = units.widths == 1
    curved = curved[lone[curved]]
    curved = curved[_can_bend(features.ranked.block(units.first[curved]))]
    is_skewed = lone[lined] & np.isin(units.first[lined], features.rank_scale.columns)

    straight = units.log_shares[lined] + np.isin(lined, curved) * math.log(1 - priors.CURVED)
    as_given = straight + is_skewed * math.log(1 - priors.ON_RANKS)
    on_ranks = straight[is_skewed] + math.log(priors.ON_RANKS)
    each_curve = units.log_shares[curved] + math.log(priors.CURVED / len(CURVES))
    return [
        Lines(features, lined, as_given),
        Shapes(features, lined[is_skewed], STRAIGHT, on_ranks),
        Shapes(features, curved, CURVES, each_curve.repeat(len(CURVES))),
    ]


def _can_bend(z: np.ndarray) -> np.ndarray:
    """Whether each column's b^2, after regression on z, is spread over several rows."""
    z = z - z.mean(axis=1, keepdims=True)
    bend = z * z / (1 + z * z / 4)
    bend -= bend.mean(axis=1, keepdims=True)
    slopes = np.einsum("ji,ji->j", bend, z) / np.einsum("ji,ji->j", z, z)
    bend -= z * slopes[:, None]
    return rests_on_several_rows(bend)


def rests_on_several_rows(columns: np.ndarray) -> np.ndarray:
    """Whether each centred column x has (sum x^2)^2 / sum x^4 >= `_FEWEST_ROWS`.

    That ratio is Kish's effective number of rows, with the squares as weights.
    """
    squares = np.square(columns)
    total = squares.sum(axis=1)
    spread_out = total**2 >= _FEWEST_ROWS * np.einsum("ji,ji->j", squares, squares)
    return spread_out & (total > _FLAT * columns.shape[1])
