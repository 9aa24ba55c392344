"""The default method as a network, and without neurons as the concave linear model."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..design.design import Design
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..results.effects import LinearEffect, NetworkEffect
from ..results.selection import NetworkDetails, PenaltyDetails, SelectedFit
from ..search.export import as_layers, as_model, tie_slopes
from ..search.haystack import Haystack
from ..search.method import Verdict, calibrate, find_needles, limits_of
from ..search.reshape import reshape
from ..solvers.network.proximal import Layers
from .selecting import Score, Solved, describe
from .tuning import Refit, with_best_lam

_MOST_NEURONS = 64  # four times what the largest benchmark needs; reaching it gives a warning
_MULTIPLES = np.array([1.3, 1.15, 1.0, 0.9, 0.8, 0.7])  # of the threshold, for cross-validation


def solve_calibrated(
    design: Design,
    hidden: tuple[int, ...] | None,
    activation: str,
    options: FitOptions,
    starts: int | None,
    given: Layers | None,
    refit: Refit,
) -> Solved:
    hay = Haystack(design, _MOST_NEURONS, activation == "relu", thread_count(options.n_jobs))
    start = None if given is None else as_model(hay, *given[0], design.nobs // 8)
    verdict = find_needles(hay, _tuned(hay, options, refit), starts, start)
    fit = tie_slopes(hay, verdict.fit)
    layers, gamma = as_layers(hay, fit), fit.model.coef[:, 1 : len(hay.fixed)]
    if hidden and (len(hidden) > 1 or len(layers[0][0]) > hidden[0]):
        layers, gamma = reshape(hay, fit, layers, hidden, options.seed)
    layers[-1] = (hay.scale * layers[-1][0], hay.scale * layers[-1][1])
    effect, center = NetworkEffect(layers, activation), np.full(len(gamma), hay.center)
    details = NetworkDetails("calibrated", verdict.starts.tried, verdict.starts.agreeing)
    solved = _solved(
        design, verdict, Score(fit.model.columns, effect, center, hay.scale * gamma), details
    )
    return replace(
        solved, converged=fit.settled, columns={**solved.columns, **_wiring(design, verdict)}
    )


def fit_concave(design: Design, options: FitOptions) -> SelectedFit:
    hay = Haystack(design, 0, False, thread_count(options.n_jobs))
    verdict = find_needles(hay, _tuned(hay, options, fit_concave))
    intercept, gamma, coef = np.hsplit(hay.scale * verdict.fit.model.coef, [1, len(hay.fixed)])
    score = Score(
        verdict.fit.model.columns, LinearEffect(coef), hay.center + intercept[:, 0], gamma
    )
    details = PenaltyDetails("concave", design.response.losses["sqrt"], math.nan)
    return describe(design, _solved(design, verdict, score, details), options)


def _tuned(hay: Haystack, options: FitOptions, refit: Refit) -> FitOptions:
    if options.lam != "cv":
        return options
    lams = calibrate(hay, replace(options, lam=None)).lam * _MULTIPLES
    return with_best_lam(hay.design, options, lams, refit)


def _solved(design: Design, verdict: Verdict, score: Score, details: Any) -> Solved:
    strengths = {design.features[j]: verdict.strengths[design.group_of[j]] for j in score.used}
    outcome = verdict.objective, verdict.fit.settled, verdict.lam, verdict.threshold
    return Solved(score, *outcome, details, {"strength": strengths}, limits_of(verdict))


def _wiring(design: Design, verdict: Verdict) -> dict[str, dict[int, Any]]:
    """The table's columns `shape` and `acts_with`."""
    features, names = design.features[verdict.fit.model.columns], design.coding.names
    partners: dict[int, dict[int, None]] = {feature: {} for feature in features.tolist()}
    for row in verdict.fit.model.weights:
        for feature in (together := features[row != 0].tolist()):
            partners[feature].update(dict.fromkeys(together))
    return {
        "shape": {f: "nonlinear" if own else "linear" for f, own in partners.items()},
        "acts_with": {f: [names[j] for j in own if j != f] for f, own in partners.items()},
    }
