"""The default method without neurons, and what the network shares with it."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..design.design import Design
from ..fitted.effects import LinearEffect
from ..fitted.selection import PenaltyDetails, SelectedFit
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..search.haystack import Haystack
from ..search.method import Verdict, calibrate, find_needles, limits_of, screen
from .answers import Question, is_proposing, start_of
from .selecting import Score, Solved, describe
from .tuning import Refit, with_best_lam

_MULTIPLES = np.array([1.3, 1.15, 1.0, 0.9, 0.8, 0.7])  # of the threshold, for cross-validation
_RIDGE_MATTERS = 0.1  # a separated coefficient moves by far more


def fit_concave(design: Design, options: FitOptions) -> SelectedFit:
    hay = Haystack(design, 0, False, thread_count(options.n_jobs))
    verdict = find_needles(hay, tuned(hay, options, fit_concave))
    intercept, gamma, coef = np.hsplit(hay.scale * verdict.fit.model.coef, [1, len(hay.fixed)])
    score = Score(
        verdict.fit.model.columns, LinearEffect(coef), hay.center + intercept[:, 0], gamma
    )
    details = PenaltyDetails("concave", design.response.losses["sqrt"], math.nan)
    solved = solved_from(verdict, score, details, question_of(verdict, is_proposing(options)))
    return describe(design, solved, options)


def tuned(hay: Haystack, options: FitOptions, refit: Refit) -> FitOptions:
    if options.lam != "cv":
        return options
    lams = calibrate(hay, replace(options, lam=None)).lam * _MULTIPLES
    return with_best_lam(hay.given, options, lams, refit)


def question_of(verdict: Verdict, usual: bool) -> Question:
    """A `usual` search is the one that proposes terms, so the posterior need not repeat it."""
    hay = verdict.charges.hay
    bends = hay.most_neurons > 0
    start = start_of(verdict.fit.model) if usual and not hay.relu else None
    return Question(partial(screen, hay.given, hay.most_neurons, hay.relu), bends, bends, start)


def solved_from(verdict: Verdict, score: Score, details: Any, question: Question) -> Solved:
    """With the table's column `strength`, and for a network `shape` and `acts_with`."""
    design = verdict.charges.hay.given
    features = design.features[score.used]
    names = design.coding.names
    groups = dict(zip(features.tolist(), design.group_of[score.used], strict=True))
    columns: dict[str, Any] = {"strength": {f: verdict.strengths[g] for f, g in groups.items()}}
    if verdict.charges.hay.most_neurons:
        partners: dict[int, dict[int, None]] = {feature: {} for feature in groups}
        for row in verdict.fit.model.weights:
            for feature in (together := features[row != 0].tolist()):
                partners[feature].update(dict.fromkeys(together))
        columns["shape"] = {f: "nonlinear" if own else "linear" for f, own in partners.items()}
        columns["acts_with"] = {f: [names[j] for j in own if j != f] for f, own in partners.items()}
    outcome = verdict.objective, verdict.fit.settled, verdict.lam, verdict.threshold
    if design.response.ridge and not groups:
        score = _unshrunk(design, score)
    elif design.response.classes:
        score = _honest(design, score, verdict)
    return Solved(score, *outcome, details, question, columns, limits_of(verdict))


def _unshrunk(design: Design, score: Score) -> Score:
    """The covariates alone, without the search's ridge unless they nearly separate the rows."""
    fit = design.response.fit(design.nuisance)
    if not np.allclose(fit.coef, score.gamma, rtol=_RIDGE_MATTERS, atol=_RIDGE_MATTERS):
        return score
    rest = score.effect.values(design.matrix[score.used])[:, 0]
    return replace(score, intercept=fit.intercept - rest, gamma=fit.coef)


def _honest(design: Design, score: Score, verdict: Verdict) -> Score:
    """The score shrunk towards the covariates' own, so that its probabilities hold on new rows.

    Each coefficient lets the fit explain about one row by chance. So does the choice of a needle
    among p features, for about log(p) rows at the threshold and ever fewer above it.
    """
    response = design.response
    strengths = np.fromiter(verdict.strengths.values(), float)
    chosen = math.log(len(design.starts) - 1) * np.sum(np.maximum(strengths, 1) ** -2)
    strays = len(score.used) + chosen / response.free_outputs
    null = response.fit(design.nuisance, response.ridge)
    base = null.scores(design.nuisance)
    shift, share = response.tempered(base, score.values(design) - base, strays, 1.0)
    intercept = share * score.intercept + (1 - share) * null.intercept + shift
    gamma = share * score.gamma + (1 - share) * null.coef
    effect: Any = score.effect
    return Score(score.used, effect.times(share), intercept, gamma)
