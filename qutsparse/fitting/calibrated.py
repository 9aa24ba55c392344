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
_RIDGE_MATTERS = 0.1  # the ridge is kept if it moves a coefficient by more, as under separation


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
    """The options with `lam="cv"` replaced by the multiple of the threshold that predicts best."""
    if options.lam != "cv":
        return options
    lams = calibrate(hay, replace(options, lam=None)).lam * _MULTIPLES
    return with_best_lam(hay.given, options, lams, refit)


def question_of(verdict: Verdict, at_defaults: bool) -> Question:
    """What the posterior needs of this fit. It reuses a search that was run `at_defaults`."""
    hay = verdict.charges.hay
    bends = hay.most_neurons > 0
    start = start_of(verdict.fit.model) if at_defaults and not hay.relu else None
    return Question(partial(screen, hay.given, hay.most_neurons, hay.relu), bends, bends, start)


def solved_from(verdict: Verdict, score: Score, details: Any, question: Question) -> Solved:
    """The verdict as a `Solved`, with the table's `strength`, and any `shape` and `acts_with`."""
    design = verdict.charges.hay.given
    features = design.features[score.used]
    names = design.coding.names
    groups = dict(zip(features.tolist(), design.group_of[score.used], strict=True))
    columns: dict[str, Any] = {"strength": {f: verdict.strengths[g] for f, g in groups.items()}}
    if verdict.charges.hay.most_neurons:
        partners: dict[int, dict[int, None]] = {feature: {} for feature in groups}
        for row in verdict.fit.model.weights:
            together = features[row != 0].tolist()
            for feature in together:
                partners[feature].update(dict.fromkeys(together))
        columns["shape"] = {f: "nonlinear" if own else "linear" for f, own in partners.items()}
        columns["acts_with"] = {f: [names[j] for j in own if j != f] for f, own in partners.items()}
    if design.response.ridge and not groups:
        score = _unshrunk(design, score)
    elif design.response.classes:
        score = _shrunk_for_optimism(design, score, verdict)
    return Solved(
        score=score,
        objective=verdict.objective,
        converged=verdict.fit.settled,
        lam=verdict.lam,
        threshold=verdict.threshold,
        details=details,
        question=question,
        columns=columns,
        limits=limits_of(verdict),
    )


def _unshrunk(design: Design, score: Score) -> Score:
    """The covariates alone, without the search's ridge unless they nearly separate the rows."""
    fit = design.response.fit(design.nuisance)
    if not np.allclose(fit.coef, score.gamma, rtol=_RIDGE_MATTERS, atol=_RIDGE_MATTERS):
        return score
    rest = score.effect.values(design.matrix[score.used])[:, 0]
    return replace(score, intercept=fit.intercept - rest, gamma=fit.coef)


def _shrunk_for_optimism(design: Design, score: Score, verdict: Verdict) -> Score:
    """The score shrunk towards the covariates' own, so that its probabilities hold on new rows.

    Each coefficient lets the fit explain about one row by chance. So does the choice of a needle
    among p features, for about log(p) rows at the threshold and ever fewer above it.
    """
    response = design.response
    strengths = np.fromiter(verdict.strengths.values(), float)
    by_selection = math.log(len(design.starts) - 1) * np.sum(np.maximum(strengths, 1) ** -2)
    rows_by_chance = len(score.used) + by_selection / response.free_outputs
    null = response.fit(design.nuisance, response.ridge)
    base = null.scores(design.nuisance)
    shift, share = response.tempered(base, score.values(design) - base, rows_by_chance, 1.0)
    intercept = share * score.intercept + (1 - share) * null.intercept + shift
    gamma = share * score.gamma + (1 - share) * null.coef
    effect: Any = score.effect
    return Score(score.used, effect.times(share), intercept, gamma)
