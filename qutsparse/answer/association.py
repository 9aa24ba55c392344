"""Each feature's association with the response on its own, against the threshold's null."""

from dataclasses import replace

import numpy as np

from ..fitted.confidence import Association
from ..options import FitOptions
from ..thresholds.nulls import Screen
from ..thresholds.quantile import TIE, Threshold, simulate

# The null of a single statistic is pooled over the groups, and tallied in a histogram.
_NULL_VALUES = 5e5  # groups times draws, within the limits below
_FEWEST_DRAWS = 64
_MOST_DRAWS = 2048
_BINS = 4096


def associate(screen: Screen, threshold: Threshold | None, options: FitOptions) -> Association:
    """Each group's statistic, its family-wise p-value and its q-value.

    The p-value compares the statistic with the null draws of the maximum. The q-value is the least,
    over cutoffs that the group passes, of the number expected to pass by chance over the number
    that do. If the fit has no threshold, one is simulated here.
    """
    matrix = screen.matrix
    norm = screen.norm
    if threshold is None:
        threshold = simulate(matrix, screen.null, norm, replace(options, draws=None))
    observed = np.concatenate(list(norm.each(matrix, screen.gradient[:, None])))[:, 0].astype(float)
    top = observed.max() or 1.0
    statistic = observed * (threshold.observed or top) / top
    draws = np.sort(threshold.draws)
    beyond = len(draws) - np.searchsorted(draws, statistic * (1 - TIE))
    adjusted = (1 + beyond) / (1 + len(draws))

    count = int(np.clip(_NULL_VALUES / len(observed), _FEWEST_DRAWS, _MOST_DRAWS))
    count = max(min(count, int(50 * _NULL_VALUES / screen.gradient.size)), _FEWEST_DRAWS)
    gradients, factors = screen.null.draw(count, np.random.default_rng([options.seed, 2]))
    tally = np.zeros(_BINS + 1)
    width = top / _BINS
    for own in norm.each(matrix, gradients):
        bins = np.minimum(own * (factors / width).astype(np.float32), _BINS).astype(np.intp)
        tally += np.bincount(bins.ravel(), minlength=_BINS + 1)
    at_least = tally[::-1].cumsum()[::-1]
    observed_bins = (observed * (1 - TIE) / width).astype(int)
    by_chance = at_least[observed_bins] / count

    # The expected number is at least the probability of any, which is known from more draws.
    order = np.argsort(observed, kind="stable")
    passing = len(order) - np.searchsorted(observed[order], observed[order])
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(np.maximum(by_chance, adjusted)[order] / passing)
    return Association(statistic, adjusted, np.minimum(q_values, adjusted))
