"""Fit a network, by the default method or as published."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..design.design import Design
from ..fitted.effects import NetworkEffect
from ..fitted.selection import NetworkDetails, SelectedFit
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..proposals.second_look import has_a_product, leader_on_ranks
from ..search.export import as_layers, as_model, tie_slopes
from ..search.haystack import MOST_NEURONS, Haystack
from ..search.leaders import Leader, led_by
from ..search.method import Verdict, find_needles
from ..search.reshape import reshape
from ..solvers.network.proximal import NetworkProblem
from ..solvers.network.published import Plan, fit_published
from ..thresholds.published import kappa, published_screen, published_threshold
from .answers import Question, assessment_of, is_proposing
from .calibrated import question_of, solved_from, tuned
from .selecting import Score, Solved, describe
from .tuning import with_best_lam

_PAPER_HIDDEN = (8,)
_PAPER_STARTS = 10
_PAPER_MULTIPLES = np.array([2.8, 2.0, 1.4, 1.0, 0.85, 0.7])  # of its threshold, to cross-validate


@dataclass(frozen=True)
class NetworkSpec:
    hidden: tuple[int, ...] | None
    activation: str
    method: str


def fit_network(design: Design, options: FitOptions, spec: NetworkSpec, plan: Plan) -> SelectedFit:
    solve = _solve_published if spec.method == "paper" else _solve_calibrated
    solved = solve(design, options, spec, plan)
    return describe(design, solved, options, starts=plan.starts, refit=plan.refit)


def _solve_calibrated(design: Design, options: FitOptions, spec: NetworkSpec, plan: Plan) -> Solved:
    """The default method: threshold, proposals, posterior, and the needles that stand for it."""
    hay = Haystack(design, MOST_NEURONS, spec.activation == "relu", thread_count(options.n_jobs))
    start = None if plan.given is None else as_model(hay, *plan.given[0], design.nobs // 8)
    options = tuned(hay, options, partial(fit_network, spec=spec, plan=Plan()))

    verdict = find_needles(hay, options, plan.starts, start)
    at_defaults = is_proposing(options) and not plan.starts and start is None
    question = question_of(verdict, at_defaults)
    if verdict.threshold is None:  # with a given lam, the search's needles stand
        return _as_network(verdict, question, options, spec)

    # If the search or a second look shows signal, the posterior's findings become needles.
    passed = bool(verdict.fit.model.groups)
    ranked_leader = None if passed else leader_on_ranks(hay, options)
    if passed or ranked_leader is not None or has_a_product(hay, options.alpha):
        assessment = assessment_of(design, True, True, options, question.start)
        question = replace(question, assessment=assessment)
        leaders = assessment.leaders
        if ranked_leader is not None and not leaders:
            leaders = [Leader(np.array([ranked_leader]), hay.columns(ranked_leader)[:1])]
        verdict = led_by(verdict, leaders)
    return _as_network(verdict, question, options, spec)


def _as_network(
    verdict: Verdict, question: Question, options: FitOptions, spec: NetworkSpec
) -> Solved:
    hay = verdict.charges.hay
    fit = tie_slopes(hay, verdict.fit)
    layers = as_layers(hay, fit)
    gamma = fit.model.coef[:, 1 : len(hay.fixed)]
    if spec.hidden and (len(spec.hidden) > 1 or len(layers[0][0]) > spec.hidden[0]):
        layers, gamma = reshape(hay, fit, layers, spec.hidden, options.seed)
    layers[-1] = (hay.scale * layers[-1][0], hay.scale * layers[-1][1])
    effect = NetworkEffect(layers, spec.activation)
    center = np.full(len(gamma), hay.center)
    score = Score(fit.model.columns, effect, center, hay.scale * gamma)
    details = NetworkDetails("calibrated", verdict.starts.tried, verdict.starts.agreeing)
    return replace(solved_from(verdict, score, details, question), converged=fit.settled)


def _solve_published(design: Design, options: FitOptions, spec: NetworkSpec, plan: Plan) -> Solved:
    given = plan.given
    threshold = None
    relu = spec.activation == "relu"
    default_hidden = tuple(len(w) for w, _ in given[:-1]) if given else _PAPER_HIDDEN
    hidden = spec.hidden or default_hidden
    starts = plan.starts or (1 if given else _PAPER_STARTS)
    if not isinstance(options.lam, float):
        threshold = published_threshold(design, options).scaled(kappa(hidden, spec.activation))
        if options.lam == "cv":
            again = partial(fit_network, spec=spec, plan=Plan(starts, plan.refit))
            options = with_best_lam(design, options, threshold.lam * _PAPER_MULTIPLES, again)
            threshold = None
    lam = float(threshold or options.lam or 0.0)
    center = design.response.standardised()[1]
    response = design.response.less(center)
    group_weights = np.sqrt(np.diff(design.starts))
    problem = NetworkProblem(
        design.matrix, design.with_intercept, response, design.starts, group_weights, relu
    )
    fit = fit_published(problem, hidden, lam, replace(plan, starts=starts), options)
    effect = NetworkEffect(fit.layers, spec.activation)
    score = Score(fit.used, effect, np.full(len(fit.gamma), center), fit.gamma)
    details = NetworkDetails("paper", starts, fit.agreeing)
    question = Question(partial(published_screen, design), curves=True, interactions=True)
    return Solved(score, fit.objective, fit.converged, lam, threshold, details, question)
