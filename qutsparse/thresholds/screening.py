"""A quick permutation test of whether any feature goes with a response, for use among thousands."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ..design.design import Design
from ..kernels.null import EUCLIDEAN
from ..matrix.base import Matrix
from ..matrix.dense import Dense
from ..matrix.ranks import on_ranks
from ..matrix.scaling import standardize
from ..matrix.views import Adjusted
from ..options import FitOptions
from .nulls import forward_pilot, noise_gradient, null_draws
from .quantile import TIE, DualNorm, simulate

_BEND_WEIGHT = 0.9  # which leaves a feature's bend about a fifth of the false alarms
_MOST_TIED = 0.25  # of the rows; more ties are not broken, since that would add noise
_SHARED_WORK = 2e10  # the multiplications to spend on a null that many responses share


@dataclass(frozen=True)
class Tally:
    """How many of some null `draws` were at least as large as the observed statistic."""

    exceeding: int
    draws: int

    @property
    def p_value(self) -> float:
        return (1 + self.exceeding) / (1 + self.draws)


def tally(design: Design, curves: bool, options: FitOptions) -> Tally:
    """The statistic is the largest score of any feature's line, or with `curves` of its bend.

    Numeric responses on independent rows are tested by their normal scores. Those are the same
    numbers in another order for each response, so one simulation serves them all.
    """
    design = design.working
    assert options.draws is not None
    scores = _normal_scores(design, options)
    gradient = design.response.null_gradient(design.nuisance) if scores is None else scores
    draws = np.zeros(1)
    observed = 0.0
    for weight, matrix in _columns(design, curves):
        norm = DualNorm(EUCLIDEAN, design.starts, np.sqrt(np.diff(design.starts)) / weight)
        if len(design.nuisance) or len(design.starts) <= len(matrix):
            matrix = Adjusted(matrix, design.nuisance, design.weights, design.starts)
        if scores is None:
            null = null_draws(design, noise_gradient(design, options, forward_pilot), options.null)
            own = simulate(matrix, null, norm, options).draws
        else:
            kept = design.matrix.kept
            count = max(options.draws, min(int(_SHARED_WORK / matrix.size), 100 * options.draws))
            key = f"null of normal scores {weight} {options.seed} {count}"
            if key not in kept:
                null = null_draws(design, np.sort(scores), options.null)
                kept[key] = simulate(matrix, null, norm, replace(options, draws=count)).draws
            own = kept[key]
        draws = np.maximum(draws, own)
        observed = max(observed, norm.lengths(matrix, gradient).max())
    return Tally(int(np.sum(draws >= observed * (1 - TIE))), len(draws))


def _normal_scores(design: Design, options: FitOptions) -> np.ndarray | None:
    """The response's normal scores, or None if it needs its own null. Ties are broken at random."""
    rows = design.rows
    values = design.response.values
    dependent = rows.weighted or any(
        own is not None for own in (rows.strata, rows.clusters, design.hidden)
    )
    if dependent or len(design.nuisance) or not design.response.least_squares:
        return None
    if options.null != "permutation" or len(np.unique(values)) < (1 - _MOST_TIED) * len(values):
        return None
    order = np.lexsort([np.random.default_rng(options.seed).random(len(values)), values])
    return ndtri((np.argsort(order) + 0.5) / len(values))[None]


def _columns(design: Design, curves: bool) -> list[tuple[float, Matrix]]:
    """The features on the rank scale and any bends, each with its weight. They are made once."""
    kept = design.matrix.kept
    if "lines" not in kept:
        kept["lines"] = on_ranks(design.matrix, design.weights)
    if curves and isinstance(design.matrix, Dense) and "bends" not in kept:
        z = kept["lines"][:]
        bends = z * z / (1 + z * z / 4)
        bends -= bends.mean(axis=1, keepdims=True)
        bends -= z * (np.mean(bends * z, axis=1) / np.maximum(z.var(axis=1), 1e-300))[:, None]
        bends[bends.std(axis=1) < 1e-3] = 0
        standardize(bends, design.weights)
        kept["bends"] = Dense(bends.astype(np.float32)) if bends.any() else None
    columns = [(1.0, kept["lines"])]
    if curves and kept.get("bends") is not None:
        columns.append((_BEND_WEIGHT, kept["bends"]))
    return columns


def q_values(p_values: np.ndarray) -> np.ndarray:
    """The adjusted p-values of Benjamini and Hochberg (1995)."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(p_values) if len(p_values) else p_values
