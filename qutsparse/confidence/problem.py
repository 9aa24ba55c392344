"""From a design and the search's needles to what the sampler reads."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..design.design import Design
from ..families import Response
from ..kernels.evidence import Glm
from ..kernels.pool import Data, Terms
from ..options import FitOptions
from ..results.confidence import Start
from ..search.haystack import Haystack
from ..thresholds.nulls import null_draws
from ..thresholds.quantile import default_draws, simulate
from . import priors
from .background import Spectrum, spectrum_of
from .joints import joints_of
from .terms import Dictionary
from .units import Units

# Least squares stands in for Laplace's approximation beyond this many classes, or this many rows
# times the square of the classes, where that would take minutes.
_MOST_OUTPUTS, _MOST_LAPLACE = 6, 10_000
_NOT_NORMAL = 3.0  # standard errors of the skewness or the kurtosis


@dataclass(frozen=True)
class Problem:
    """`y` is the null gradient over the roots of the weights, and `start` lists terms.

    `response` is the standardised likelihood, given the noise that the search's needles leave.
    With a `spectrum` the noise has a background, and every family is least squares on `y`.
    """

    dictionary: Dictionary
    response: Response
    y: np.ndarray
    start: np.ndarray
    worth: float
    squares_worth: float
    spectrum: Spectrum | None = None

    def with_background(self, foreground: np.ndarray | None = None) -> "Problem":
        kinship = self.dictionary.design.kinship
        return replace(self, spectrum=spectrum_of(self.dictionary, kinship, foreground))

    @property
    def most_terms(self) -> int:
        return min(max(priors.MOST_TERMS, 2 * len(self.start) + 5), len(self.dictionary))

    def terms(self, which: np.ndarray) -> Terms:
        terms = self.dictionary.terms(which)
        return (
            terms._replace(columns=self.spectrum.rotate(terms.columns)) if self.spectrum else terms
        )

    def likelihood(self) -> tuple[Data, Glm | None]:
        """Each row counts as its worth of one. Without a `Glm` the loss is least squares."""
        dictionary, spectrum, y = self.dictionary, self.spectrum, self.y
        design, (outputs, n) = dictionary.design, y.shape
        free = design.response.free_outputs
        values, glm = (n - len(dictionary.fixed)) * free, None
        if not spectrum and outputs <= _MOST_OUTPUTS and n * outputs**2 <= _MOST_LAPLACE:
            # One multiple of the covariates' own fit serves for them all, as every term is
            # orthogonal to them.
            own = design.response.fit(design.nuisance).coef @ design.nuisance
            own = own[: free * bool(len(design.nuisance))]
            fixed = np.vstack([np.ones(n), own / np.maximum(own.std(axis=1, keepdims=True), 1e-9)])
            response = replace(self.response, weights=design.weights * self.worth)
            glm = response.glm(fixed, dictionary.root, values / np.sum(y**2) / self.worth)
        worth = self.worth if glm else self.squares_worth
        scales, typical, near = priors.scale_priors(n * worth, glm is not None)
        roots, logs = np.ones((1, n)), np.zeros(1)
        if spectrum:
            y, roots = spectrum.rotate(y), (1 + spectrum.variances) ** -0.5
            logs = free * worth * np.log(roots) @ spectrum.dimensions
            logs[0] += math.log(len(logs) - 1)
        y, roots = np.ascontiguousarray(y * worth), roots.astype(np.float32)
        return Data(y, float(free), values * worth, scales * worth, typical, near, roots, logs), glm


def problem_of(units: Units, start: Start, curved: float, options: FitOptions) -> Problem:
    design = units.design
    joints, response = list(joints_of(units, start)), design.response.standardised()[0]
    found = [
        design.matrix[start.columns],
        *(joint.values(design, 0)[-len(joint.biases) :] for joint in joints),
    ]
    trust = response.trust(np.vstack([design.with_intercept, *found]))
    trust /= np.average(trust, weights=design.weights)
    response = replace(response, weights=design.weights * trust)
    dictionary = Dictionary(units, np.sqrt(design.precisions * trust), curved, joints)

    own = [-1 - place for place, (_, variant) in enumerate(dictionary.variants) if not variant]
    held = np.flatnonzero(np.isin(dictionary.source, own))
    needles = units.of_group[design.group_of[start.columns]]
    held = np.append(held, dictionary.lines[np.setdiff1d(needles, dictionary.owners[held].indices)])
    y = response.fit(design.nuisance).gradient / dictionary.root
    response = response.working(known := np.vstack([design.nuisance, *found]))
    fit = response.fit(known, response.ridge + 1e-8)
    worth, squares_worth = _worth(design, fit.gradient / np.sqrt(trust), options)
    worth /= max(response.pearson(fit.scores(known), design.nobs - 1 - len(known)) or 1, 1)
    return Problem(dictionary, response, y, held, worth, squares_worth)


def _worth(design: Design, gradient: np.ndarray, options: FitOptions) -> tuple[float, float]:
    """What a row is worth to a likelihood, and to least squares, given what the needles leave.

    It is the chi-square that chance offers among independent normal rows, over what it offers when
    these rows are rearranged as the design allows. A family's likelihood knows its own tails.
    """
    rows, noise = design.rows, gradient / np.sqrt(design.precisions)
    if not noise.any():
        return 1.0, 1.0
    z, n = noise / np.sqrt(np.mean(noise**2)), design.nobs
    tails = max(np.abs(np.mean(z**3, axis=1)).max() / 6**0.5, (np.mean(z**4) - 3) / 24**0.5)
    dependent = rows.clusters is not None or rows.weighted
    uneven = design.response.noise_trend(noise, design.covariate_values) is not None
    if not (dependent or uneven or rows.strata is not None or tails * n**0.5 > _NOT_NORMAL):
        return 1.0, 1.0
    hay = Haystack(design, 0, False, 1)
    options = FitOptions(n_jobs=options.n_jobs, progress=False, draws=default_draws(0.05, math.inf))
    null = null_draws(design, gradient, "permutation")
    plain = replace(null.gaussian(), noise=noise, power=0.5, trend=None)
    normal, actual = (
        simulate(hay.adjusted, one, hay.norm(0.05), options).lam for one in (plain, null)
    )
    worth = min((normal / max(actual, 1e-300)) ** 2, 1.0)
    return worth if dependent or rows.strata is not None else 1.0, worth
