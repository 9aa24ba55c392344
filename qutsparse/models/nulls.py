"""From a design to its null: which noise to draw from, and how it may be rearranged."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..design.design import Design
from ..errors import InputError
from ..kernels.losses import Target, make_target
from ..kernels.null import EUCLIDEAN
from ..options import FitOptions
from ..solvers.glm import fit_glm, null_gradient
from ..solvers.huber import resistant
from ..thresholds.draws import LIGHTEST, Exchange, NullDraws
from ..thresholds.quantile import TIE, DualNorm, Threshold, simulate
from ..thresholds.spread import EQUAL_NOISE, PRECISIONS, fitted_power, fitted_trend, tempered

# A first fit: from a design and options, the columns (k x n) whose span holds what it finds.
Pilot = Callable[[Design, FitOptions], np.ndarray]

# A pilot runs at this share of alpha, which is the most that it can add to the false alarms.
_PILOT_SHARE, _PILOT_TAIL_DRAWS = 0.1, 5
# Weights that raise the variance of the statistic by less than this are not worth a pilot.
_LEAST_INFLATION = 1.1
_EXACT_FIT = 1e-12


def target_of(design: Design, rows: Any = slice(None)) -> Target:
    """The response of all the rows, or of some, in the kernels' form."""
    response = design.response.take(rows)
    classes = len(response.classes)
    return make_target(
        response.family, response.values, design.weights[rows], response.status, classes
    )


def null_draws(design: Design, gradient: np.ndarray, null: str) -> NullDraws:
    rows, numeric = design.rows, design.response.family == "gaussian"
    weights = np.maximum(design.weights, LIGHTEST)
    if null == "permutation":
        power = fitted_power(gradient, weights)
        exchange = Exchange(design.nobs, rows.strata, rows.clusters)
    elif rows.strata is not None or rows.clusters is not None:
        raise InputError("The Gaussian null ignores strata and clusters. Use null='permutation'.")
    else:
        power, exchange = PRECISIONS if numeric else EQUAL_NOISE, None
    noise, trend = gradient / weights**power, None
    if numeric and exchange is not None and len(design.zt):
        # Least squares smears an outlier over the other rows, and the draws would do so again.
        terms = np.vstack([np.ones(design.nobs), design.zt]) * weights ** (1 - power)
        size = noise.std() or 1.0
        noise = size * resistant(noise[0] / size, terms)[None]
        if len(design.covariate_values):
            trend = fitted_trend(noise[0], design.covariate_values)
            noise = noise if trend is None else noise / trend
    return NullDraws(gradient, noise, weights, power, trend, design.zt, exchange)


def noise_gradient(design: Design, options: FitOptions, pilot: Pilot) -> np.ndarray:
    """The gradient that null draws are made from.

    It is the null gradient, unless uneven weights meet a numeric response. A needle is as large
    in heavy rows as in light ones, so it makes true precisions look like weights on equally noisy
    rows, which are worth far less. The pilot finds such needles under the weights that the
    residuals bear out, and they are taken out first.
    """
    target, weights, terms = target_of(design), design.weights, design.zt
    gradient = null_gradient(target, terms)
    if design.response.family != "gaussian" or options.null != "permutation":
        return gradient
    alpha = _PILOT_SHARE * options.alpha
    options = replace(options, alpha=alpha, draws=round(_PILOT_TAIL_DRAWS / alpha), progress=False)
    # The gradient's squared length is about 1 for precisions, and more for any noisier heavy rows.
    while np.vdot(gradient, gradient) > _LEAST_INFLATION:
        residual = gradient[0] / weights
        found = pilot(design.with_response(residual, tempered(residual, weights)), options)
        terms = np.vstack([terms, found])
        if not len(found) or 2 * len(terms) > design.nobs:
            break
        fit = fit_glm(target._replace(y=residual[None]), terms)
        if fit.deviance < _EXACT_FIT:
            break
        gradient = fit.gradient / np.sqrt(fit.deviance)
    return gradient


def forward_pilot(design: Design, options: FitOptions, xt: np.ndarray | None = None) -> np.ndarray:
    """The groups that pass the threshold one after another. `xt` may expand every column alike."""
    xt = design.xt if xt is None else xt
    starts = design.starts * (len(xt) // len(design.xt))
    norm = DualNorm(EUCLIDEAN, starts, np.sqrt(np.diff(starts)))
    target, terms = target_of(design), xt[:0]
    gradient = null_gradient(target, design.zt)
    lam = simulate(xt, null_draws(design, gradient, options.null), norm, options).lam
    while 2 * len(terms) < design.nobs:
        statistics = np.sqrt(np.add.reduceat((xt @ gradient[0]) ** 2, starts[:-1])) / norm.weights
        if statistics[best := statistics.argmax()] <= lam * (1 + TIE):
            break
        terms = np.vstack([terms, xt[starts[best] : starts[best + 1]]])
        fit = fit_glm(target, np.vstack([design.zt, terms]))
        if fit.deviance < _EXACT_FIT * target.y.var():
            break
        gradient = fit.gradient / np.sqrt(fit.deviance)
    return terms


def threshold_of(
    design: Design, xt: np.ndarray, norm: DualNorm, options: FitOptions, pilot: Pilot
) -> Threshold:
    """The threshold for the square-root loss, or for minus the log-likelihood."""
    null = null_draws(design, noise_gradient(design, options, pilot), options.null)
    return simulate(xt, null, norm, options, null_gradient(target_of(design), design.zt))
