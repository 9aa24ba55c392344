"""A first look at every feature, from a few products. It chooses the seeds of modules and, on data
too large to hold every term, the features that get terms.
"""

from dataclasses import dataclass

import numpy as np

from ..matrix.base import Matrix
from ..matrix.views import Adjusted
from ..search.directions import normalised, single_scores
from ..search.haystack import Haystack, largest
from ..search.subsets import entry_gains
from ..terms.background import Background
from ..terms.features import Features
from ..terms.single import CURVES

_MOST_VALUES = 8e6  # in the terms' columns
_MOST_PRODUCTS = 4e9  # multiplications, to project those columns on the background's axes
_FEWEST_COLUMNS = 1200  # are held whatever they cost
_SEEDS = 24  # modules grow from this many features that are strong alone, and half as many others


@dataclass(frozen=True)
class Shortlist:
    """The units that get a line, those that get curves too, and those that seed a module."""

    lined: np.ndarray
    curved: np.ndarray
    seeds: np.ndarray


def shortlist(
    features: Features,
    background: Background,
    hay: Haystack,
    residual: np.ndarray,
    found: np.ndarray,
    needles: np.ndarray,
) -> Shortlist:
    """Rank the units by chi-square, and keep as many as memory and time allow.

    `found` holds the search's columns and neurons, and `needles` its units. A feature that is
    correlated with a needle gains little beside it, so each feature is also ranked by its
    chi-square alone. That keeps all the members of a credible set.
    """
    units = features.units
    chosen = features.cleared(found)
    unexplained = residual - np.linalg.lstsq(chosen.T, residual.T, rcond=None)[0].T @ chosen
    noise = np.mean(unexplained**2) or 1.0

    def of_units(values: np.ndarray) -> np.ndarray:
        """Sum each unit's chi-squares, less 1 for each column beyond its first."""
        return np.add.reduceat(values, hay.starts[:-1])[units.groups] - units.widths + 1

    alone, beside = map(of_units, _chi_squares(features, features.ranked, chosen, residual, noise))
    seeds = np.unique(
        np.concatenate([needles, largest(alone, _SEEDS), largest(beside, _SEEDS // 2)])
    )

    n = len(features.root)
    most_columns = min(_MOST_VALUES / n, _MOST_PRODUCTS / max(background.axes.size, 1))
    most_columns = max(most_columns, _FEWEST_COLUMNS)
    curves = len(CURVES) * (hay.most_neurons > 0)
    every = np.arange(len(units))
    if units.widths.sum() + curves * len(units) <= most_columns:
        return Shortlist(every, every if curves else every[:0], seeds)

    priority = np.maximum(alone, beside)
    others = [(features.ranked, _less_background(residual, background))]
    if len(features.rank_scale.columns):  # a skewed feature may act in its own units
        others.append((hay.matrix, residual))
    for matrix, response in others:
        gains = _chi_squares(features, matrix, chosen, response, noise)
        priority = np.maximum(priority, of_units(np.maximum(*gains)))
    priority += 2 * (units.log_shares - units.log_shares.min())  # the prior odds, as a chi-square
    priority[seeds] = np.inf
    bent = every[:0]
    if curves:
        bends_alone = _bends(hay, residual * features.root)
        bends_beside = _bends(hay, unexplained * features.root)
        bends = np.maximum(bends_alone, bends_beside)
        bent = largest(priority + of_units(bends), int(most_columns / 2 / curves))
    order = np.argsort(-priority, kind="stable")
    lined = order[units.widths[order].cumsum() <= most_columns - curves * len(bent)]
    return Shortlist(np.unique(np.concatenate([lined, bent, needles])), np.sort(bent), seeds)


def _chi_squares(
    features: Features, matrix: Matrix, chosen: np.ndarray, response: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's chi-square alone, and beside the `chosen` ones or in the place of one."""
    design = features.design
    if len(design.nuisance) or len(design.starts) <= len(matrix):
        matrix = Adjusted(matrix, design.nuisance, design.weights, design.starts)

    def products_with(vectors: np.ndarray) -> np.ndarray:
        scaled = vectors * features.root / np.sqrt(len(features.root) - 1)
        return matrix.products(scaled.astype(np.float32)).T.copy()

    alone = np.square(products_with(response)).sum(axis=0)
    return alone / noise, entry_gains(products_with, chosen, response) / noise


def _bends(hay: Haystack, gradient: np.ndarray) -> np.ndarray:
    """Each column's chi-square for its square and its cube."""
    scans = (single_scores(hay, own) for own in normalised(gradient))
    return np.sum([even + odd for _, even, odd, _ in scans], axis=0) / hay.n


def _less_background(residual: np.ndarray, background: Background) -> np.ndarray:
    """The residual less the background's posterior mean along its axes, at the largest h."""
    variances = background.sizes[-1] * np.maximum(background.eigenvalues - background.rest, 0)
    along_axes = residual @ background.axes.T * variances / (1 + variances)
    return residual - along_axes @ background.axes
