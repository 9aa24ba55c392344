"""Two more ways to pass the test, for signal that no line on the user's scale shows.

Each has a small share of alpha, so that the false alarms stay near it.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from ..matrix.ranks import on_ranks
from ..options import FEWEST_TAIL_DRAWS, FitOptions
from ..search.evidence import WHOLE_MODEL_SHARE
from ..search.haystack import Haystack
from ..thresholds.nulls import Screen, forward_pilot
from ..thresholds.quantile import TIE
from .pairs import promising_pairs


def has_a_product(hay: Haystack, alpha: float) -> bool:
    """Whether some pair, with its product, is too good for chance though neither passes alone."""
    nothing = np.zeros(0, np.int64)
    pairs = promising_pairs(hay, nothing, hay.matrix[nothing])
    return len(pairs.clear) > 0 and pairs.p_value < WHOLE_MODEL_SHARE * alpha


def leader_on_ranks(hay: Haystack, options: FitOptions) -> int | None:
    """The group that passes a permutation threshold once skewed features are on their ranks."""
    design = hay.design
    matrix = on_ranks(design.matrix, design.weights)
    if matrix is design.matrix:  # no feature is skewed
        return None
    alpha = WHOLE_MODEL_SHARE * options.alpha
    ranked = Haystack(design.but(matrix=matrix), 0, False, hay.threads)
    gradient = ranked.response.null_gradient(design.nuisance)
    statistics = ranked.norm(alpha).lengths(ranked.adjusted, gradient)
    chi_square = statistics.max() ** 2 * hay.free_outputs / np.sum(gradient**2 / design.weights)
    if chdtrc(hay.free_outputs, chi_square) > alpha:  # it would not pass even as the only feature
        return None
    options = replace(options, alpha=alpha, draws=math.ceil(2 * FEWEST_TAIL_DRAWS / alpha))
    screen = Screen.of(ranked.design, ranked.adjusted, ranked.norm(alpha), options, forward_pilot)
    threshold = screen.threshold(replace(options, progress=False))
    passes = (threshold.observed or 0) > threshold.lam * (1 + TIE)
    return int(statistics.argmax()) if passes else None
