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

# The terms' columns take at most this many values, and turning them onto the background's axes at
# most this many products. A few are held whatever they take.
_MOST_VALUES = 8e6
_MOST_PRODUCTS = 4e9
_FEWEST_COLUMNS = 1200
_SEEDS = 24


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
    """`found` holds the search's columns and neurons, and `needles` its units.

    A rival of a needle gains nothing beside it, so a feature also counts what it shows alone. That
    keeps all the members of a credible set.
    """
    units = features.units
    chosen = features.cleared(found)
    left = residual - np.linalg.lstsq(chosen.T, residual.T, rcond=None)[0].T @ chosen
    noise = np.mean(left**2) or 1.0

    def of_units(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, hay.starts[:-1])[units.groups] - units.widths + 1

    alone, beside = map(of_units, _chi_squares(features, features.ranked, chosen, residual, noise))
    seeds = np.unique(
        np.concatenate([needles, largest(alone, _SEEDS), largest(beside, _SEEDS // 2)])
    )

    n = len(features.root)
    room = min(_MOST_VALUES / n, _MOST_PRODUCTS / max(background.axes.size, 1))
    room = max(room, _FEWEST_COLUMNS)
    curves = len(CURVES) * (hay.most_neurons > 0)
    every = np.arange(len(units))
    if units.widths.sum() + curves * len(units) <= room:
        return Shortlist(every, every[: len(units) * bool(curves)], seeds)

    lines = np.maximum(alone, beside)
    others = [(features.ranked, _less_background(residual, background))]
    others += [(hay.matrix, residual)] * bool(len(features.rank_scale.columns))
    for matrix, response in others:
        gains = _chi_squares(features, matrix, chosen, response, noise)
        lines = np.maximum(lines, of_units(np.maximum(*gains)))
    lines += 2 * (units.log_shares - units.log_shares.min())
    lines[seeds] = np.inf
    bent = every[:0]
    if curves:
        bends = np.maximum(_bends(hay, residual * features.root), _bends(hay, left * features.root))
        bent = largest(lines + of_units(bends), int(room / 2 / curves))
    order = np.argsort(-lines, kind="stable")
    lined = order[units.widths[order].cumsum() <= room - curves * len(bent)]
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
    """What the largest background leaves of the residual."""
    variances = background.sizes[-1] * np.maximum(background.eigenvalues - background.rest, 0)
    return residual - (residual @ background.axes.T * variances / (1 + variances)) @ background.axes
