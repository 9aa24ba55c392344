"""An unpenalised fit of a few columns, with the covariance of their coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..design.design import Design
from ..families import Response
from ..families.jacobian import Jacobian
from ..families.likelihood import SMALLEST_VARIANCE
from ..families.newton import FAINT_RIDGE, GlmFit

# The data bound a coefficient if this many times the faint ridge leaves it half of its variance.
_STIFFER = 100
_QUADRATIC = 0.02  # with less chi-square than this for each row, Wald's test is the likelihood's
_MANY_CLUSTERS = 40  # with fewer, the sandwich is too small and too noisy to be taken as it is


@dataclass(frozen=True)
class Refit:
    """The coefficients of some columns. Arrays run over each contrast with the first class in turn.

    Attributes:
        covariance: What R's functions give. It is the model's own, or the sandwich if there are
            clusters, or weights in a likelihood.
        cautious: The largest of the variances from `covariance`, from the leverage-corrected
            sandwich and from the working likelihood.
        bounded: False where the column separates the rows, or repeats others.
        dof: The degrees of freedom of the t distribution for intervals.
        pearson: Pearson's dispersion, if the family fixes the variance.
        spare: The residual degrees of freedom.
        modelled: The model-based variances.
        steepness: The root of the likelihood ratio over Wald's z, if that was `profiled`, or 1.
    """

    coef: np.ndarray
    covariance: np.ndarray
    cautious: np.ndarray
    bounded: np.ndarray
    dof: float
    pearson: float | None
    spare: float
    modelled: np.ndarray
    steepness: np.ndarray


def refit(design: Design, columns: np.ndarray, others: np.ndarray, profiled: bool = False) -> Refit:
    """The coefficients of `columns`, adjusted for `others`. Both are standardised."""
    n = design.nobs
    terms = np.vstack([columns, others])
    response, _, scale = design.response.estimated(terms).standardised()
    fit = response.fit(terms)
    outputs = response.outputs
    eta = fit.scores(terms)
    coef = fit.coef[1:] - fit.coef[0] if outputs > 1 else fit.coef
    jacobian = Jacobian.of(np.vstack([terms, np.ones(n)]), outputs, outputs - len(coef))
    own = (np.arange(len(coef))[:, None] * (len(terms) + 1) + np.arange(len(columns))).ravel()

    # The model-based covariance.
    eigenvalues, axes = np.linalg.eigh(response.information(eta, jacobian))
    inverse, stiffer = (
        axes / (eigenvalues.clip(0) + ridge) @ axes.T
        for ridge in (FAINT_RIDGE, _STIFFER * FAINT_RIDGE)
    )
    bounded = 2 * stiffer.diagonal() > inverse.diagonal()
    spare = n - float(np.sum(eigenvalues > _STIFFER * FAINT_RIDGE)) / len(coef)
    covariance = inverse[np.ix_(own, own)] * response.dispersion(fit.deviance, spare)
    modelled = covariance.diagonal().copy()
    steepness = np.ones(len(own))
    if profiled and outputs == 1 and not response.least_squares:
        steepness = _steepness(response, terms, fit, modelled)

    # The sandwich. The cautious variances divide each row's influence by 1 - leverage, as HC3 does.
    influence = inverse[own] @ response.contributions(eta, jacobian)
    leverage = response.leverages(eta, jacobian, stiffer)
    corrected = _summed(influence / (1 - leverage / len(coef)).clip(0.1, 1), design.units)
    cautious = np.square(corrected).sum(axis=1)
    dof = response.interval_dof(spare)
    if design.rows.clusters is not None or (design.rows.weighted and np.isinf(dof)):
        sums = _summed(influence, design.units)
        count = sums.shape[1]
        covariance = sums @ sums.T
        dof = np.inf
        if count < _MANY_CLUSTERS:
            covariance = covariance * count / (count - 1)
            dof = count - 1
    cautious = np.maximum(cautious, covariance.diagonal())
    if (noise := _noise_beyond_law(response, terms, eta)) is not None:
        cautious = np.maximum(cautious, np.square(inverse[own] @ jacobian.written) @ noise)
    if design.hidden:
        # What is left of the background moves a coefficient most along its own axes.
        along = np.array([_stretched(design, jacobian.combined(row), 1) for row in inverse[own]])
        along = along * _stretched(design, fit.gradient, -1)
        widening = np.sqrt(np.maximum(along, 1))
        covariance = covariance * np.outer(widening, widening)
        cautious = cautious * widening**2

    return Refit(
        coef=scale * coef[:, : len(columns)].ravel(),
        covariance=scale**2 * covariance,
        cautious=scale**2 * cautious,
        bounded=bounded[own],
        dof=dof,
        pearson=response.pearson(eta, spare),
        spare=spare,
        modelled=scale**2 * modelled,
        steepness=steepness,
    )


def _steepness(
    response: Response, terms: np.ndarray, fit: GlmFit, variances: np.ndarray
) -> np.ndarray:
    """The root of the likelihood ratio over Wald's chi-square, and at least 1.

    It is given for the first terms, which have these `variances`. Only a large or poorly bounded
    effect needs the refit.
    """
    wald = fit.coef[0, : len(variances)] ** 2 / np.maximum(variances, 1e-300)
    steepness = np.ones(len(wald))
    unbounded = variances > 1
    for j in np.flatnonzero((wald > _QUADRATIC * len(response.weights)) | unbounded):
        ratio = response.fit(np.delete(terms, j, axis=0)).deviance - fit.deviance
        steepness[j] = max(ratio / max(wald[j], 1e-300), 1) ** 0.5
    return steepness


def _noise_beyond_law(response: Response, terms: np.ndarray, eta: np.ndarray) -> np.ndarray | None:
    """The variance of each row's gradient under the working likelihood, which allows for more.

    The sandwich rests on the few largest counts, and is too small when those happen to fit well.
    """
    own = response.variances(eta)
    working = response.working(terms).variances(eta)
    if own is None or working is None:
        return None
    return response.weights * own**2 / np.maximum(working, SMALLEST_VARIANCE)


def _summed(values: np.ndarray, units: np.ndarray | None) -> np.ndarray:
    """Sum the rows' values within each cluster or matched set."""
    if units is None:
        return values
    return values @ csr_array((np.ones(len(units)), (np.arange(len(units)), units)))


def _stretched(design: Design, vectors: np.ndarray, power: int) -> np.ndarray:
    """The factor by which squared lengths change when the background's covariance is applied.

    A `power` of 1 gives the vectors that covariance, and -1 takes it away.
    """
    assert design.hidden is not None
    after = np.square(design.hidden.stretch(vectors, power)).sum(axis=(-2, -1))
    return after / np.maximum(np.square(vectors).sum(axis=(-2, -1)), 1e-300)
