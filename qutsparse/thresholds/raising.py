"""Raise a convex fit's penalty where the threshold does not hold beside its needles.

The threshold is simulated from the response. Once a needle is in, what it leaves can have far
heavier tails, and features that are mostly zero then pass by meeting an outlier.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..design.design import Design
from ..matrix.base import Matrix
from ..options import FitOptions
from .nulls import LATER_SHARE, null_draws
from .quantile import TIE, DualNorm, Threshold, default_draws, simulate

# The penalty is raised only if these first draws pass it clearly more often than this times alpha.
_FIRST_DRAWS = 256
_TOLERATED_EXCESS = 2.0
_HALVINGS = 5
# A penalty this share below the observed statistic admits the first needle alone.
_JUST_BELOW = 1e-3


@dataclass(frozen=True)
class Trial:
    """The number of groups in a fit, and its gradient on the scale of `lam`."""

    needles: int
    gradient: np.ndarray


def raised_lam(
    design: Design,
    matrix: Matrix,
    norm: DualNorm,
    threshold: Threshold,
    options: FitOptions,
    fit: Callable[[float], Trial],
) -> float:
    """The least penalty that is no lower than the threshold of its own fit's residuals.

    It is found by bisection. It stays at `threshold.lam` unless a higher one would drop a needle,
    and it is never so high as to drop the first.
    """
    low = threshold.lam
    high = (threshold.observed or 0.0) * (1 - _JUST_BELOW)
    if high <= low:
        return low
    base = fit(low)
    if base.needles < 2:
        return low
    options = replace(options, progress=False)
    alpha = LATER_SHARE * options.alpha

    def threshold_of(trial: Trial, draws: int) -> Threshold:
        null = null_draws(design, trial.gradient, options.null)
        return simulate(matrix, null, norm, replace(options, alpha=alpha, draws=draws))

    passed = threshold_of(base, _FIRST_DRAWS).draws > low * (1 - TIE)
    if passed.sum() <= _TOLERATED_EXCESS * options.alpha * _FIRST_DRAWS + 1:
        return low
    draws = default_draws(alpha, np.inf)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        trial = fit(middle)
        if trial.needles < 2 or threshold_of(trial, draws).lam < middle * (1 - TIE):
            if trial.needles >= base.needles:
                return threshold.lam
            high = middle
        else:
            low = middle
    return high
