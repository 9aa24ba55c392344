"""Modules: what a group of features has in common, as a term that competes with its members.

A batch, a cell type or a pathway moves many features. Each of them measures it with noise, so
their common factor predicts a response that follows it better than any one of them does.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..results.confidence import PURITY
from .background import Background
from .base import Slopes, Terms
from .features import NEAR_COPY, Features

FEWEST_MEMBERS = 6.0
SAME = 0.98
_CORE = 40  # a factor is estimated from this many of its closest members
_REFINEMENTS = 3
_SAME_FACTOR = 0.97  # factors that correlate this much are one module
_MOST_COMPONENTS = 10
_LEAST_EIGENVALUE = 3.0  # a component must carry as much as this many features


@dataclass(frozen=True)
class Modules(Terms):
    """Each row of `weights` mixes the design's `columns`, on the rank scale, into one factor."""

    features: Features
    columns: np.ndarray
    weights: np.ndarray
    log_shares: np.ndarray
    are_modules = True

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


def local_modules(features: Features, among: np.ndarray, seeds: np.ndarray) -> Modules:
    """The factor that each seed shares with its neighbours `among` these units, if it has enough.

    A module's share of the prior is the share of the features' variance that it explains. Modules
    that overlap divide a member between them.
    """
    units = features.units
    among = among[units.widths[among] == 1]
    columns = units.first[among]
    z, lengths = _unit_length(features.cleared(features.ranked.block(columns)))
    counts = (units.copies[among] / features.multiplicity[columns]).astype(np.float32)
    by_chance = np.sqrt(2 * np.log(len(units)) / (len(features.root) - len(features.fixed)))
    least = max(PURITY, by_chance)

    factors = z[np.isin(among, seeds)]
    weights = np.zeros((len(factors), len(z)), np.float32)
    for _ in range(_REFINEMENTS):
        loadings = _left_out_correlations(factors, weights, z)
        loadings[np.abs(loadings) < least] = 0
        loadings = loadings[(loadings != 0) @ counts >= FEWEST_MEMBERS]
        weights = _factor_weights(loadings, counts)
        factors, sizes = _unit_length(weights @ z)
        weights /= sizes[:, None]

    kept = _first_of_each(factors, np.flatnonzero(_unlike_any(factors @ z.T)))
    squares = np.square(loadings[kept])
    claims = squares / np.maximum(squares.sum(axis=0), 1)
    log_shares = np.log(claims @ units.copies[among] / units.copies.sum())
    return Modules(features, columns, weights[kept] / lengths, log_shares)


def leading_components(features: Features, background: Background) -> Modules:
    """The principal components of all the features that stand above the edge of noise."""
    if features.design.kinship is not None:
        background = Background.of_features(features)
    ranked = features.ranked
    least = max(background.edge, _LEAST_EIGENVALUE * background.one_feature)
    leading = np.flatnonzero(background.eigenvalues[:_MOST_COMPONENTS] > least)
    along = (background.axes[leading] * features.root).astype(np.float32)
    loadings = ranked.products(along).T / np.sqrt(len(features.root) - 1)
    kept = _unlike_any(loadings)
    weights = loadings[kept] / features.multiplicity
    weights /= np.einsum("mj,mj->m", weights, loadings[kept])[:, None]
    shares = background.eigenvalues[leading[kept]] / len(features.root)
    return Modules(features, np.arange(len(ranked)), weights, np.log(shares))


def _unlike_any(correlations: np.ndarray) -> np.ndarray:
    """A factor that one feature nearly equals is no rival to it, but the same hypothesis."""
    return np.square(correlations).max(axis=1, initial=0) < SAME


def _unit_length(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.maximum(np.sqrt(np.einsum("ji,ji->j", rows, rows)), 1e-3)
    return rows / lengths[:, None], lengths


def _left_out_correlations(factors: np.ndarray, weights: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Each column's correlation with each factor, once its own part in that factor is taken out."""
    correlations = factors @ z.T
    own = np.nonzero(weights)
    rest = 1 - 2 * weights[own] * correlations[own] + weights[own] ** 2
    correlations[own] = (correlations[own] - weights[own]) / np.sqrt(np.maximum(rest, 1e-6))
    return correlations


def _factor_weights(loadings: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The regression weights l / (1 - l^2) of a one-factor model, for the closest members."""
    weights = np.zeros_like(loadings)
    for own, row in zip(loadings, weights, strict=True):
        members = np.flatnonzero(own)
        members = members[np.argsort(-np.abs(own[members]), kind="stable")]
        core = members[counts[members].cumsum() <= _CORE]
        # The seed correlates with itself by 1, and counts as much as its nearest neighbour.
        nearest = min(abs(own[core[1]]), NEAR_COPY**0.5)
        loading = own[core].clip(-nearest, nearest)
        row[core] = counts[core] * loading / (1 - loading**2)
    return weights


def _first_of_each(factors: np.ndarray, candidates: np.ndarray) -> list[int]:
    alike = np.abs(factors @ factors.T) >= _SAME_FACTOR
    kept: list[int] = []
    for candidate in candidates:
        if not alike[candidate, kept].any():
            kept.append(candidate)
    return kept
