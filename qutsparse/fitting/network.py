"""Fit a network, by the default method or as published."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..design.design import Design
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..progress import progress_bar
from ..results.effects import NetworkEffect
from ..results.selection import NetworkDetails, SelectedFit
from ..solvers.network.proximal import Layers, NetworkProblem
from ..solvers.network.published import fit_published
from ..thresholds.published import kappa, published_threshold
from .calibrated import solve_calibrated
from .selecting import Score, Solved, describe
from .tuning import with_best_lam

_PAPER_HIDDEN, _PAPER_STARTS = (8,), 10
_PAPER_MULTIPLES = np.array([2.8, 2.0, 1.4, 1.0, 0.85, 0.7])  # of its threshold, to cross-validate


@dataclass(frozen=True)
class NetworkSpec:
    hidden: tuple[int, ...] | None
    activation: str
    method: str


def fit_network(
    design: Design,
    options: FitOptions,
    spec: NetworkSpec,
    starts: int | None = None,
    refit: bool | None = None,
    given: Layers | None = None,
) -> SelectedFit:
    if spec.method == "paper":
        solved = _solve_published(design, options, spec, starts, bool(refit), given)
    else:
        again = partial(fit_network, spec=spec)
        solved = solve_calibrated(
            design, spec.hidden, spec.activation, options, starts, given, again
        )
    return describe(design, solved, options, starts=starts, refit=refit)


def _solve_published(
    design: Design,
    options: FitOptions,
    spec: NetworkSpec,
    starts: int | None,
    refit: bool,
    given: Layers | None,
) -> Solved:
    hidden = spec.hidden or (tuple(len(w) for w, _ in given[:-1]) if given else _PAPER_HIDDEN)
    starts, threshold = starts or (1 if given else _PAPER_STARTS), None
    if not isinstance(options.lam, float):
        threshold = published_threshold(design, options).scaled(kappa(hidden, spec.activation))
        if options.lam == "cv":
            again = partial(fit_network, spec=spec, starts=starts, refit=refit)
            options = with_best_lam(design, options, threshold.lam * _PAPER_MULTIPLES, again)
            threshold = None
    lam, center = float(threshold or options.lam or 0.0), design.response.standardised()[1]
    response = replace(design.response, values=design.response.values - center)
    penalty = design.starts, np.sqrt(np.diff(design.starts))
    problem = NetworkProblem(
        design.matrix, design.with_intercept, response, *penalty, spec.activation == "relu"
    )
    with progress_bar(starts, "Starts", options.progress) as bar:
        threads = thread_count(options.n_jobs)
        fit = fit_published(
            problem, hidden, lam, starts, given, refit, options.seed, threads, bar.update
        )
    effect, details = (
        NetworkEffect(fit.layers, spec.activation),
        NetworkDetails("paper", starts, fit.agreeing),
    )
    score = Score(fit.used, effect, np.full(len(fit.gamma), center), fit.gamma)
    return Solved(score, fit.objective, fit.converged, lam, threshold, details)
