"""Estimate the background before a fit, for the threshold and the search to allow for."""

from dataclasses import replace

import numpy as np

from ..design.design import Design
from ..design.kinship import Hidden
from ..options import FitOptions
from ..results.confidence import Start
from .chains import Posterior
from .chromosomes import sample_with_background
from .problem import problem_of
from .units import Units

# Factors with this many times the usual variance are adjusted for. The null keeps the others.
_STRONG, _NOTICEABLE = 1.5, 1.02
_LEAST_LEFT = 0.2  # of the deviance; factors that leave less to a likelihood nearly separate it
_SPAREST = 0.01  # the share of the draws, with the fewest lines, that the estimate rests on


def with_hidden(design: Design, options: FitOptions) -> Design:
    """It is estimated beside lines that come and go, so that needles are not taken for it."""
    if not design.background or not len(units := Units.of(design.working)):
        return design
    nothing = Start(np.zeros(0, np.int64), np.zeros((0, 0)), np.zeros(0))
    problem = problem_of(units, nothing, 0.0, options)
    posterior, foreground = sample_with_background(problem, options, 1 - options.alpha)
    spectrum, response = posterior.problem.spectrum, units.design.response
    logs = _log_variances(posterior)
    assert spectrum is not None
    rank = len(spectrum.axes)
    usual = np.median(np.append(logs[:rank], np.full(spectrum.spare, logs[-1])))
    factors = spectrum.axes / problem.dictionary.root
    room = (design.nobs - len(design.with_intercept)) // (2 * response.rows_per_batch)
    strong = (np.exp(logs[:rank] - usual) > _STRONG) & (spectrum.values > spectrum.edge)
    count, whole = min(int(strong.sum()), room), response.fit(design.nuisance).deviance
    while (
        count
        and response.ridge
        and response.fit(np.vstack([design.nuisance, factors[:count]])).deviance
        < _LEAST_LEFT * whole
    ):
        count //= 2
    # Against the least variance. A null that left the quiet directions as they are would spread
    # their quiet over the others, where the features lie, and set the threshold too low.
    ratios = np.exp(logs[:rank] - logs[-1])
    weak = count + np.flatnonzero(ratios[count:] > _NOTICEABLE)
    hidden = Hidden(factors[:count], spectrum.axes[weak], ratios[weak] ** 0.5)
    return replace(design, hidden=hidden, foreground=foreground)


def _log_variances(posterior: Posterior) -> np.ndarray:
    """The mean log of each rotated row's variance over the noise's.

    With few rows, doubtful lines take up much of a background, and would then pass the threshold
    that they had lowered. So this allows only as many lines as the data insist on.
    """
    assert posterior.problem.spectrum is not None
    draws, variances = posterior.draws, posterior.problem.spectrum.variances
    lines = (draws.terms >= 0).sum(axis=1)
    noise = draws.noise[lines <= np.quantile(lines, _SPAREST)]
    return np.bincount(noise, minlength=len(variances)) @ np.log1p(variances) / len(noise)
