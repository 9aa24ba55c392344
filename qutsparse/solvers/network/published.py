"""The published fit: the best of many starts, and of the constant model."""

import threading
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...kernels.threads import thread_count, thread_map
from ...options import FitOptions
from ...progress import progress_bar
from .proximal import Iterate, Layers, NetworkProblem
from .starts import given_start, null_head, random_start

# A random start is dense on this many groups, those with the largest gradient at the constant.
_FIRST_WORKING_SET = 128
# Descent begins almost unpenalised, and the penalty then rises through these shares of lam.
_RISE = (0.1, 0.4, 0.7)
_RISE_STEPS = 20
# Every start is solved roughly, and only the best few to full accuracy.
# Each is (steps in a round, rounds, tolerance).
_ROUGH = (60, 40, 1e-6)
_FINE = (1000, 60, 1e-15)
_FINALISTS = 3
_REFIT_STEPS = 20_000
_REFIT_TOLERANCE = 1e-12
# Starts agree when their rough objectives are within this share of the best.
_AGREEMENT = 2e-3


@dataclass(frozen=True)
class Plan:
    """`given` takes the place of the first of the `starts`, and `refit` ends without a penalty."""

    starts: int | None = None
    refit: bool | None = None
    given: Layers | None = None


@dataclass(frozen=True)
class NetworkFit:
    """Plain layers on the columns `used`, and the coefficients of the covariates."""

    used: np.ndarray
    layers: Layers
    gamma: np.ndarray
    objective: float
    converged: bool
    agreeing: int


def constant_layers(hidden: tuple[int, ...], intercept: np.ndarray) -> Layers:
    """A network with no live neuron."""
    sizes = [0, 0, *hidden[1:], len(intercept)]
    weights = [np.ones((b, a)) / np.sqrt(max(a, 1)) for a, b in pairwise(sizes)]
    return list(zip(weights, [*map(np.zeros, sizes[1:-1]), intercept], strict=True))


def fit_published(
    problem: NetworkProblem, hidden: tuple[int, ...], lam: float, plan: Plan, options: FitOptions
) -> NetworkFit:
    starts = plan.starts or 1
    given = plan.given
    threads = thread_count(options.n_jobs)
    null = problem.response.fit(problem.nuisance[1:])
    head = null_head(problem)
    sizes = problem.norms(problem.matrix.products(null.gradient).T, problem.starts).sum(axis=0)
    groups = np.sort(np.argsort(-sizes / problem.weights, kind="stable")[:_FIRST_WORKING_SET])

    def solve(point: Iterate, steps: int, rounds: int, tolerance: float) -> Iterate:
        for _ in range(rounds):
            point.run(lam, steps, tolerance)
            if not np.isfinite(point.objective):
                break
            point.settled &= not point.revise(lam)
            if point.settled:
                break
        return point

    def rough(start: int) -> Iterate:
        if start == 0 and given is not None:
            return solve(given_start(problem, given, head), *_ROUGH)
        rng = np.random.default_rng([options.seed, start, 1])
        point = random_start(problem, groups, hidden, head, rng, sign=(-1.0) ** start)
        for share in _RISE:
            point.run(share * lam, _RISE_STEPS, 0.0)
            point.revise(share * lam)
        return solve(point, *_ROUGH)

    leaders: list[tuple[float, int, Iterate]] = []
    lock = threading.Lock()

    def compete(start: int) -> float:
        """Only the best few starts are kept, so that memory does not grow with their number."""
        point = rough(start)
        if not np.isfinite(point.objective):
            return np.inf
        with lock:
            leaders[:] = sorted([*leaders, (point.objective, start, point)])[:_FINALISTS]
        return point.objective

    with progress_bar(starts, "Starts", options.progress) as bar:
        values = np.array(thread_map(compete, range(starts), threads, bar.update))
    if not leaders:
        return NetworkFit(groups[:0], [], null.coef, np.nan, False, 0)
    constant = problem.response.loss(null.deviance)
    near = values <= min(values.min(), constant) * (1 + _AGREEMENT)
    finalists = [point for rank, (_, k, point) in enumerate(leaders) if near[k] or rank == 0]
    thread_map(lambda point: solve(point, *_FINE), finalists, threads)
    best = min(finalists, key=lambda point: point.objective)
    if best.empty or best.objective >= constant:
        layers = constant_layers(hidden, null.intercept)
        return NetworkFit(groups[:0], layers, null.coef, constant, True, int(near.sum()))
    objective = best.objective
    converged = best.settled
    if plan.refit:
        best.refit(_REFIT_STEPS, _REFIT_TOLERANCE)
    used, layers, gamma = best.export()
    return NetworkFit(used, layers, gamma, objective, converged, int(near.sum()))
