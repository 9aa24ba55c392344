"""Modules: what a group of features has in common, as a term that competes with its members.

A batch, a cell type or a pathway moves many features. Each of them measures it with noise, so
their common factor predicts a response that follows it better than any one of them does.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..fitted.confidence import PURITY
from ..search.haystack import largest
from . import priors
from .background import Background
from .base import Slopes, Terms
from .features import Features

_FEWEST_MEMBERS = 5
_CORE = 40  # a factor is estimated from this many of its closest members
_REFINEMENTS = 3
_LARGEST_LOADING = 0.99
_SAME_FACTOR = 0.97  # factors that correlate this much are one module
_MOST_COMPONENTS = 10


@dataclass(frozen=True)
class Modules(Terms):
    """Each row of `weights` mixes the design's `columns`, on the rank scale, into one factor."""

    features: Features
    columns: np.ndarray
    weights: np.ndarray
    log_shares: np.ndarray

    @property
    def classes(self) -> np.ndarray:
        return np.full(len(self), priors.MODULES)

    @property
    def members(self) -> Any:
        """A module makes no single feature matter."""
        return csr_array((len(self), len(self.features.units)))

    def values(self) -> np.ndarray:
        weights = np.zeros((len(self), len(self.features.ranked)), np.float32)
        weights[:, self.columns] = self.weights
        return self.features.ranked.combined(weights)

    def add_to(self, slopes: Slopes, coef: np.ndarray) -> None:
        slopes.shapes[self.columns, 0] += self.weights.T @ coef


def module_terms(
    features: Features, background: Background, among: np.ndarray, seeds: np.ndarray
) -> list[Terms]:
    """Two kinds of module: local factors, and the leading principal components of all features.

    A local factor grows from one of the `seeds`, and takes its members from `among` these units.
    """
    units = features.units
    columns = units.columns(among)
    owners = units.of_column(columns)
    z, lengths = _unit_length(features.cleared(features.ranked.block(columns)))

    by_chance = np.sqrt(2 * np.log(len(units)) / (features.rows - len(features.fixed)))
    seed_columns = z[np.isin(columns, units.first[seeds])]
    weights = _local_factors(z, seed_columns, max(PURITY, by_chance))
    factors = weights @ z
    loadings = _left_out_correlations(factors, weights, z)
    eligible = [_has_own_members(own, z, owners) for own in loadings]
    kept = _first_of_each(factors, eligible)
    overlaps = np.square(factors[kept] @ factors[kept].T).sum(axis=1)
    shares = _shares(features, columns, weights[kept]) / overlaps
    local = Modules(features, columns, weights[kept] / lengths, np.log(shares))

    if features.design.kinship is not None:
        background = Background.of_features(features)
    leading = np.flatnonzero(background.eigenvalues[:_MOST_COMPONENTS] > background.edge)
    axes = background.axes[leading].astype(np.float32)
    eligible = [_has_own_members(own, z, owners) for own in axes @ z.T]
    axes = axes[np.array(eligible, bool)]
    products = features.ranked.products(axes * np.float32(features.root)).T
    weights = products / features.multiplicity
    weights /= np.einsum("mj,mj->m", weights, products)[:, None]
    every = np.arange(len(features.ranked))
    components = Modules(features, every, weights, np.log(_shares(features, every, weights)))
    return [local, components]


def _shares(features: Features, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each module's share of the prior: `priors.MODULE` times the mean share of its members.

    The mean is weighted by the absolute `weights`.
    """
    units = features.units
    each = units.group_shares[units.design.group_of[columns]]
    return priors.MODULE * (np.abs(weights) @ each) / np.abs(weights).sum(axis=1)


def _local_factors(z: np.ndarray, factors: np.ndarray, least: float) -> np.ndarray:
    """Refine each factor into the weighted mean of the columns that correlate with it by `least`.

    Returns the weights (factors x columns) of those that keep `_FEWEST_MEMBERS`, scaled so that
    each factor has length 1.
    """
    weights = np.zeros((len(factors), len(z)), np.float32)
    for _ in range(_REFINEMENTS):
        loadings = _left_out_correlations(factors, weights, z)
        loadings[np.abs(loadings) < least] = 0
        weights = _factor_weights(loadings[np.count_nonzero(loadings, axis=1) >= _FEWEST_MEMBERS])
        factors, lengths = _unit_length(weights @ z)
        weights /= lengths[:, None]
    return weights


def _unit_length(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.maximum(np.sqrt(np.einsum("ji,ji->j", rows, rows)), 1e-3)
    return rows / lengths[:, None], lengths


def _left_out_correlations(factors: np.ndarray, weights: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Each column's correlation with each factor, once its own part in that factor is taken out."""
    correlations = factors @ z.T
    own = np.divmod(np.flatnonzero(weights != 0), len(z))
    rest = 1 - 2 * weights[own] * correlations[own] + weights[own] ** 2
    correlations[own] = (correlations[own] - weights[own]) / np.sqrt(np.maximum(rest, 1e-6))
    return correlations


def _factor_weights(loadings: np.ndarray) -> np.ndarray:
    """The regression weights l / (1 - l^2) of a one-factor model, for the closest members."""
    weights = np.zeros_like(loadings)
    for own, row in zip(loadings, weights, strict=True):
        members = np.flatnonzero(own != 0)
        core = members[largest(np.abs(own[members]), _CORE)]
        # The seed correlates with itself by 1, and counts as much as its nearest neighbour.
        nearest = min(abs(own[core[1]]), _LARGEST_LOADING)
        loading = own[core].clip(-nearest, nearest)
        row[core] = loading / (1 - loading**2)
    return weights


def _has_own_members(loadings: np.ndarray, z: np.ndarray, owners: np.ndarray) -> bool:
    """Whether enough units correlate more with a factor than with any column of higher loading.

    That holds for members that each measure the factor with independent noise. It fails for
    variants along a chromosome and wavelengths along a spectrum, where each follows its neighbour.
    Their mean is then only a place among them, which is the same hypothesis as that one of them
    matters.
    """
    core = largest(np.abs(loadings), _CORE)
    to_closer = np.abs(np.tril(z[core] @ z[core].T, -1)).max(axis=1)
    own_noise = core[np.abs(loadings[core]) > to_closer]
    return len(np.unique(owners[own_noise])) >= _FEWEST_MEMBERS


def _first_of_each(factors: np.ndarray, eligible: list[bool]) -> list[int]:
    """The eligible factors, without any that nearly repeats an earlier one."""
    alike = np.abs(factors @ factors.T) >= _SAME_FACTOR
    kept: list[int] = []
    for candidate in np.flatnonzero(eligible).tolist():
        if not alike[candidate, kept].any():
            kept.append(candidate)
    return kept
