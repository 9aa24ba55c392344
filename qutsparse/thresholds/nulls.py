"""From a design to its null: which noise to draw from, and how it may be rearranged."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..design.design import Design
from ..errors import InputError
from ..kernels.null import EUCLIDEAN
from ..matrix.base import Matrix
from ..options import FEWEST_TAIL_DRAWS, FitOptions
from .draws import LIGHTEST, Exchange, NullDraws
from .quantile import TIE, DualNorm, Threshold, simulate

# A first fit: from a design and options, the columns (k x n) whose span holds what it finds.
Pilot = Callable[[Design, FitOptions], np.ndarray]

# Needles after the first are tested at this share of alpha, which leaves the rest for the other
# ways in which a false one can enter. At the whole of it, real matrices give more of them.
LATER_SHARE = 0.5
# A pilot runs at this share of alpha, which is the most that it can add to the false alarms.
_PILOT_SHARE = 0.1
_EXACT_FIT = 1e-12  # of the deviance; what is left is rounding error


def null_draws(design: Design, gradient: np.ndarray, null: str) -> NullDraws:
    """The null distribution of this `gradient`: rearranged as the design allows, or Gaussian."""
    response = design.response
    rows = design.rows
    weights = np.maximum(design.precisions, LIGHTEST)
    if null != "permutation":
        if rows.strata is not None or rows.clusters is not None:
            raise InputError(
                "The Gaussian null ignores strata, clusters and matching. Use null='permutation'."
            )
        normal = NullDraws.normal(gradient, weights, design.nuisance, response.weight_power)
        return replace(normal, hidden=design.hidden)
    power = _fitted_power(gradient, weights)
    noise = gradient / weights**power
    trend = None
    if len(design.nuisance):
        # Least squares smears an outlier over the other rows, and the draws would do so again.
        terms = design.with_intercept * weights ** (1 - power)
        size = noise.std() or 1.0
        noise = size * response.resistant(noise / size, terms)
        trend = response.noise_trend(noise, design.covariate_values)
        noise = noise if trend is None else noise / trend
    exchange = Exchange(design.nobs, rows.strata, rows.clusters, response.episodic)
    noise = design.hidden.stretch(noise, -1) if design.hidden else noise
    return NullDraws(
        gradient, noise, weights, power, trend, design.nuisance, exchange, design.hidden
    )


def _fitted_power(gradient: np.ndarray, weights: np.ndarray) -> float:
    """The power of the weights that the size of the gradient follows best, by normal likelihood."""
    logs = np.log(weights)
    squares = np.square(gradient).sum(axis=0)
    logs -= logs.mean()
    return float(min(np.linspace(0, 1, 21), key=lambda power: squares @ np.exp(-2 * power * logs)))


def noise_gradient(design: Design, options: FitOptions, pilot: Pilot) -> np.ndarray:
    """The gradient that null draws are made from: the null gradient, unless weights are in doubt.

    A needle is as large in heavy rows as in light ones, so it makes true precisions look like
    weights on equally noisy rows, whose effective sample size is far smaller. The pilot finds such
    needles under the weights that the residuals bear out, and they are taken out first.
    """
    response = design.response
    terms = design.nuisance
    gradient = response.null_gradient(terms)
    alpha = _PILOT_SHARE * options.alpha
    options = replace(options, alpha=alpha, draws=round(FEWEST_TAIL_DRAWS / alpha), progress=False)
    while options.null == "permutation" and (residuals := response.reweighted(gradient)):
        found = pilot(design.with_response(residuals), options)
        terms = np.vstack([terms, found])
        if not len(found) or 2 * len(terms) > design.nobs:
            break
        fit = replace(residuals, weights=design.weights).fit(terms)
        if fit.deviance < _EXACT_FIT:
            break
        gradient = fit.gradient / response.loss(fit.deviance)
    return gradient


def forward_pilot(design: Design, options: FitOptions, matrix: Matrix | None = None) -> np.ndarray:
    """The groups that pass the threshold one after another. `matrix` may expand every column."""
    matrix = matrix or design.matrix
    response = design.response
    starts = design.starts * (len(matrix) // len(design.matrix))
    norm = DualNorm(EUCLIDEAN, starts, np.sqrt(np.diff(starts)))
    terms = matrix[:0]
    gradient = response.null_gradient(design.nuisance)
    lam = simulate(matrix, null_draws(design, gradient, options.null), norm, options).lam
    while 2 * len(terms) < design.nobs:
        statistics = norm.lengths(matrix, gradient)
        best = statistics.argmax()
        if statistics[best] <= lam * (1 + TIE):
            break
        terms = np.vstack([terms, matrix[starts[best] : starts[best + 1]]])
        fit = response.fit(np.vstack([design.nuisance, terms]))
        if fit.deviance < _EXACT_FIT * response.values.var():
            break
        gradient = fit.gradient / response.loss(fit.deviance)
    return terms


@dataclass(frozen=True)
class Screen:
    """What a threshold is simulated from, for the square-root loss or minus the log-likelihood."""

    matrix: Matrix
    norm: DualNorm
    null: NullDraws
    gradient: np.ndarray

    @classmethod
    def of(
        cls, design: Design, matrix: Matrix, norm: DualNorm, options: FitOptions, pilot: Pilot
    ) -> "Screen":
        null = null_draws(design, noise_gradient(design, options, pilot), options.null)
        return cls(matrix, norm, null, design.response.null_gradient(design.nuisance))

    def threshold(self, options: FitOptions) -> Threshold:
        return simulate(self.matrix, self.null, self.norm, options, self.gradient)
