"""Each feature's estimate, standard error and p-value alone, given the covariates."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import chdtrc, stdtr

from ..design.design import Design
from ..families import FAMILIES, Response
from ..fitted.confidence import Marginal
from ..kernels.threads import spare_threads, thread_map
from ..matrix.base import BLOCK_VALUES
from ..search.haystack import largest
from .marginal_newton import fit_each

# Newton's method fits the strongest columns, as many as this many products allow. The others have
# its first step, which is all but exact for an effect that is small.
_NEWTON_WORK = 2e9
_EMPTY = 1e-10  # a column of which the covariates leave less than this share has no estimate
_MOST_FACTORS = 500


def marginal_of(design: Design) -> Marginal:
    """Regress the response on each feature in turn, beside the covariates.

    Each of several classes is compared with the rest. The one with the least p-value is reported,
    with Bonferroni's correction for the classes.
    """
    design = replace(design, hidden=None).working
    response = design.response
    if response.outputs == 1:
        figures = _of_columns(design, response)
        best = None
    else:
        each = np.array([_of_columns(design, own) for own in _one_against_rest(response)])
        best = np.nan_to_num(each[:, 2], nan=1).argmin(axis=0)
        figures = each[best, :, np.arange(len(best))].T
        figures[2] = np.minimum(figures[2] * len(each), 1)
    figures[:2] /= np.where(design.scale > 0, design.scale, np.nan)

    count = len(design.coding.names)
    widths = np.bincount(design.features, minlength=count)
    lone = widths[design.features] == 1
    estimate, std_error, p_value, classes, spread = np.full((5, count), np.nan)
    own = design.features[lone]
    estimate[own], std_error[own], p_value[own] = figures[:, lone]
    spread[own] = design.scale[lone]
    classes[own] = np.nan if best is None else best[lone]
    for feature in np.flatnonzero(widths > 1)[:_MOST_FACTORS]:
        p_value[feature] = _of_factor(design, np.flatnonzero(design.features == feature))
    return Marginal(estimate, std_error, p_value, spread, None if best is None else classes)


def _one_against_rest(response: Response) -> list[Response]:
    binomial = FAMILIES["binomial"]
    marks = (pd.Series(response.values == k) for k in range(response.outputs))
    return [binomial.read("", own, {}).take(slice(None), response.weights) for own in marks]


def _of_columns(design: Design, response: Response) -> np.ndarray:
    """The estimate for one sd, its standard error and the p-value, as 3 x columns."""
    response, _, unit = response.standardised()
    matrix = design.matrix
    n = design.nobs
    null = response.fit(design.nuisance)
    scores = matrix.products(null.gradient)[:, 0]
    shared = matrix.products(design.nuisance * design.weights / (n - 1))
    left = (matrix.squares > 0) - np.square(shared).sum(axis=1)
    squares = (n - 1) * np.where(left > _EMPTY, left, np.nan)
    residual_dof = n - len(design.with_intercept) - 1

    if response.least_squares:
        estimate = scores / squares
        error = np.sqrt(
            np.maximum(null.deviance - estimate * scores, 1e-300) / residual_dof / squares
        )
        z = estimate / error
    else:
        information = squares * np.sum(null.gradient**2 / design.weights) / (residual_dof + 1)
        estimate = scores / information
        error = information**-0.5
        z = estimate / error
        count = int(_NEWTON_WORK / n / (len(design.with_intercept) + 6) ** 2)
        own = largest(np.nan_to_num(np.abs(z)), count)
        own = own[np.isfinite(z[own])]
        estimate[own], error[own], z[own] = _by_newton(design, response, own)

    dof = response.interval_dof(residual_dof)
    if design.rows.clusters is not None or (design.rows.weighted and not response.least_squares):
        widening = np.sqrt(np.maximum(_design_effects(design, null.gradient[0], shared), 1))
        error *= widening
        z /= widening
        dof = design.rows.counts.clusters - 1 if design.rows.clusters is not None else dof
    return np.array([unit * estimate, unit * error, 2 * stdtr(dof, -np.abs(z))])


def _by_newton(design: Design, response: Response, columns: np.ndarray) -> np.ndarray:
    """Each column's estimate, standard error and absolute z, by maximum likelihood.

    The z is Wald's, unless the column nearly separates the rows. It is then the root of the
    likelihood ratio.
    """
    null = response.fit(design.nuisance)
    base = null.scores(design.nuisance)
    target = response.target
    found = np.empty((len(columns), 3))
    step = 1 + BLOCK_VALUES // design.nobs

    def fit(first: int) -> None:
        part = slice(first, first + step)
        values = np.ascontiguousarray(design.matrix[columns[part]])
        fit_each(target, base, design.with_intercept, values, found[part])

    thread_map(fit, range(0, len(columns), step), spare_threads())
    estimate, error, log_likelihood = found.T
    wald = np.abs(estimate) / error
    ratio = np.sqrt(np.maximum(null.deviance + 2 * log_likelihood, 0))
    return np.array([estimate, error, np.where(wald < ratio / 2, ratio, wald)])


def _design_effects(design: Design, gradient: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """The variance of each column's score by the sandwich, over what independent rows give."""
    n = design.nobs
    units = np.arange(n) if design.units is None else design.units
    sums = csr_array((gradient, (np.arange(n), units)))
    noise = np.sum(gradient**2 / design.weights) / n
    effects = np.ones(len(design.matrix))
    for part in design.matrix.parts():
        columns = design.matrix[part] - shared[part] @ design.nuisance
        independent = noise * np.square(columns) @ design.weights
        effects[part] = np.square(columns @ sums).sum(axis=1) / np.maximum(independent, 1e-300)
    return effects


def _of_factor(design: Design, columns: np.ndarray) -> float:
    """A factor's p-value by the likelihood ratio, with each cluster counted as one row."""
    response = design.response.standardised()[0]
    null = response.fit(design.nuisance).deviance
    fit = response.fit(np.vstack([design.nuisance, design.matrix[columns]]))
    spare = max(design.nobs - len(design.with_intercept) - len(columns) / 2 - 1, 1)
    gain = -response.misfit_unit(spare) * response.misfit(fit.deviance, null)
    gain *= (design.rows.counts.clusters or design.nobs) / design.nobs
    return float(chdtrc(len(columns) * response.free_outputs, max(gain, 0)))
