"""The rows' precisions and the effective sample size, from the residuals of the search's fit."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..design.design import Design
from ..families import Response
from ..options import FitOptions
from ..search.haystack import Haystack
from ..terms.features import Features
from ..thresholds.nulls import null_draws
from ..thresholds.quantile import default_draws, simulate

_NOT_NORMAL = 3.0  # standard errors of the skewness or the kurtosis
_SPREAD_LEVEL = 0.01  # the family-wise level at which a feature is taken to set the noise's spread
_MOST_SPREADS = 3


def relative_precisions(plain: Features, response: Response, found: np.ndarray) -> np.ndarray:
    """Factors for the weights, with mean 1: one over a row's variance, and less for an outlier.

    Where the spread varies, a few rows carry most of the noise. Some feature of pure noise will
    follow those few, and at equal weights it would seem to follow them all.
    """
    design = plain.design
    columns = np.vstack([design.with_intercept, found])
    factors = np.ones(design.nobs)
    if response.least_squares:
        factors = _spreads(plain, response, columns) ** -2
    factors *= replace(response, weights=design.weights * factors).outlier_weights(columns)
    return factors / np.average(factors, weights=design.weights)


def _spreads(plain: Features, response: Response, columns: np.ndarray) -> np.ndarray:
    """Each row's sd, log-linear in the features that the absolute residuals clearly follow."""
    from scipy.stats import rankdata

    design = plain.design
    ranked = plain.ranked
    spreads = np.ones(design.nobs)
    predictors: list[int] = []
    for _ in range(_MOST_SPREADS):
        weighted = replace(response, weights=design.weights / spreads**2)
        residual = weighted.fit(columns[1:]).gradient / weighted.weights * np.sqrt(design.weights)
        ranks = rankdata(np.abs(residual[0] / spreads).round(6))
        ranks = (ranks - ranks.mean()) / (ranks.std() or 1.0)
        products = ranked.products(ranks[None].astype(np.float32))[:, 0]
        chi_squares = products**2 / np.maximum(ranked.squares, 1e-9)
        if chi_squares.max() < chdtri(1, _SPREAD_LEVEL / len(ranked)):
            break
        predictors.append(int(chi_squares.argmax()))
        trend = response.noise_trend(residual, ranked[np.array(predictors)])
        spreads = spreads if trend is None else trend
    return spreads


def effective_fraction(hay: Haystack, gradient: np.ndarray, options: FitOptions) -> float:
    """The effective sample size over the number of rows: min(1, (lam_normal / lam_actual)^2).

    Both are thresholds at the level 0.05. The first is for independent normal rows, and the second
    for these residuals, rearranged as the design allows. Heavy tails alone call for the simulation
    only under least squares, since another family's likelihood models its own tails.
    """
    design = hay.design
    noise = gradient / np.sqrt(design.precisions)
    if not noise.any() or not _needs_simulation(design, noise):
        return 1.0
    options = FitOptions(n_jobs=options.n_jobs, progress=False, draws=default_draws(0.05, math.inf))
    null = null_draws(design, gradient, "permutation")
    independent = replace(null.gaussian(), noise=noise, power=0.5, trend=None)
    normal = simulate(hay.adjusted, independent, hay.norm(0.05), options).lam
    actual = simulate(hay.adjusted, null, hay.norm(0.05), options).lam
    return min((normal / max(actual, 1e-300)) ** 2, 1.0)


def _needs_simulation(design: Design, noise: np.ndarray) -> bool:
    """Whether the rows are dependent or weighted, or numeric noise is non-normal or uneven."""
    rows = design.rows
    if rows.clusters is not None or rows.strata is not None or rows.weighted:
        return True
    if not design.response.least_squares:
        return False
    z = noise / np.sqrt(np.mean(noise**2))
    skewness = np.mean(z**3)
    excess_kurtosis = np.mean(z**4) - 3
    # Under normality these have the variances 6 / n and 24 / n.
    departure = max(abs(skewness) / 6**0.5, excess_kurtosis / 24**0.5) * design.nobs**0.5
    uneven = design.response.noise_trend(noise, design.covariate_values) is not None
    return departure > _NOT_NORMAL or uneven
