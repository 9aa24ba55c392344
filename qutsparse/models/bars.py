"""The bar from which the calibrated fit takes its charges: the threshold, adapted to the noise."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..design.design import Design
from ..options import FitOptions
from ..solvers.calibrated.haystack import Haystack
from ..solvers.calibrated.model import refit
from ..solvers.calibrated.search import Finding
from ..thresholds.draws import NullDraws
from ..thresholds.quantile import default_draws, simulate
from .selecting import null_draws

_LIGHT_TAILS = 2.3  # a kurtosis; the Gaussian's is 3 and the uniform's 1.8
# Bars whose logs are this close are not worth another search.
_SAME_BAR = 0.1
_CLIP = 3.0  # in mean absolute residuals


class Bar(NamedTuple):
    """The share of the gradient that a column at the threshold explains, and if rows are alike."""

    share: float
    alike: bool


def given_bar(hay: Haystack, gradient: np.ndarray, lam: float) -> Bar:
    share = lam**2 / float(np.sum(gradient**2 / hay.target.weights)) / (hay.n - 1)
    return Bar(share, not (hay.weighted or _dependent(hay)))


def first_bar(hay: Haystack, null: NullDraws, options: FitOptions, lam: float) -> Bar:
    """The bar for the threshold `lam` that was simulated from `null`."""
    if null.exchange is not None and null.trend is not None and not _dependent(hay):
        # Heavy tails raise the permutation threshold too, and they cost no rows.
        lam = _rough_threshold(hay, null.gaussian(), options)
    elif null.exchange is not None and _may_be_lowered(hay):
        lam = max(lam, _rough_threshold(hay, null.gaussian(), options))
    bar = given_bar(hay, null.gradient, lam)
    return bar if null.trend is None else bar._replace(alike=False)


def reviewed_bar(
    hay: Haystack, design: Design, options: FitOptions, bar: Bar, finding: Finding
) -> Bar | None:
    """Another bar, if the noise follows the design otherwise than the signal that set this one.

    Weights alone may lower it. Clusters, batches and covariates only raise it.
    """
    if not finding.strengths or not finding.fit.state.gradient.any():
        return None

    def bar_of(null: NullDraws) -> Bar:
        return first_bar(hay, null, options, _rough_threshold(hay, null, options))

    other = bar
    if hay.weighted and not _dependent(hay):
        other = bar_of(null_draws(design, finding.fit.state.gradient, options.null))
    if _dependent(hay) or (hay.gaussian and len(design.covariate_values)):
        for gradient in _residuals(hay, finding):
            null = null_draws(design, _clipped(hay, gradient), options.null)
            if _dependent(hay):
                other = max(other, bar_of(null))
            elif null.trend is not None:
                other = max(other, bar_of(null.gaussian()))
    return other if abs(math.log(other.share / bar.share)) > _SAME_BAR else None


def _residuals(hay: Haystack, finding: Finding) -> Iterator[np.ndarray]:
    """The gradient after the strongest 1, 2, 3, 5, 8, ... needles, and after all.

    False needles take up the noise that rows share, so the whole fit's residuals look too tame.
    """
    groups, count = sorted(finding.strengths, key=lambda group: -finding.strengths[group]), 1
    while count < len(groups):
        yield refit(hay, finding.fit.model.without(hay, tuple(groups[count:]), None)).state.gradient
        count = math.ceil(1.5 * count)
    yield finding.fit.state.gradient


def _clipped(hay: Haystack, gradient: np.ndarray) -> np.ndarray:
    """With outliers pulled in, since the search weeds out for itself what they let in."""
    if not hay.gaussian:
        return gradient
    root = np.sqrt(hay.target.weights)
    limit = _CLIP * root * np.abs(gradient / root).mean()
    gradient = np.clip(gradient, -limit, limit)
    return gradient - gradient.mean() * hay.target.weights


def _dependent(hay: Haystack) -> bool:
    return hay.strata is not None or hay.clusters is not None


def _may_be_lowered(hay: Haystack) -> bool:
    """Pairing, weights, or light tails in y beside skewed columns can lower the threshold.

    They do not lower what chance offers once a needle is in, so the charges then follow the
    Gaussian threshold if that is higher.
    """
    y = hay.target.y
    light = not hay.gaussian or np.mean(y**4) < _LIGHT_TAILS or 2 * len(np.unique(y)) < hay.n
    return bool(light or hay.weighted or _dependent(hay))


def _rough_threshold(hay: Haystack, null: NullDraws, options: FitOptions) -> float:
    options = replace(options, draws=default_draws(options.alpha, math.inf))
    return simulate(hay.screen, null, hay.norm(options.alpha), options).lam
