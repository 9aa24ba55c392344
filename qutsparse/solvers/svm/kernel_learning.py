"""Multiple and composite kernel learning, by alternating a machine with a reweighting.

With `f = sum_m f_m`, kernels in groups of sizes d and exponents (a, b), the objective is
`Omega^2 / 2 + C sum of losses`, where

    Omega = (sum_l d_l^t A_l^(r/s))^(1/r),   A_l = sum over group l of norm(f_m)^s,
    s = 2 / (b + 1),   r = 2 / (a + b + 1),   t = 1 - r / s.

`Omega^2` is the least `sum_m norm(f_m)^2 / w_m` over a set of weights, and for fixed weights the
problem is a machine with the kernel `sum_m w_m K_m`. (Szafranski, Grandvalet and Rakotomamonjy)
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...kernels.svm_gram import Gram, MixedGram
from .dual import DualOptions, Machine, objective_constant, solve_dual
from .losses import MarginLoss

# A norm at this share of the largest counts as zero. It is held there, so that it can come back.
LOG_FLOOR = np.log(1e-7)
# The gap is of first order in the weights' error, so the machines must be far more exact than it.
MACHINE_TOLERANCE = 1e-4
MAX_REWEIGHTINGS = 2000
# A kernel that loses more than this share of its norm in a reweighting is still on its way out.
FADING = 1e-3
# Momentum may change a norm by at most this factor, on the log scale, in one reweighting.
MAX_LEAP = 2.0


@dataclass(frozen=True)
class KernelPenalty:
    """Each kernel's group, numbered from 0, and the exponents (a, b), each in [0, 1]."""

    groups: np.ndarray
    exponents: tuple[float, float] = (0.0, 1.0)

    @property
    def convex(self) -> bool:
        return sum(self.exponents) <= 1 + 1e-12

    def _powers(self) -> tuple[float, float, float]:
        a, b = self.exponents
        s = 2 / (b + 1)
        r = 2 / (a + b + 1)
        return s, r, 1 - r / s

    def value(self, norms: np.ndarray) -> float:
        """Omega."""
        s, r, t = self._powers()
        sums = np.bincount(self.groups, norms**s)
        return float((np.bincount(self.groups) ** t @ sums ** (r / s)) ** (1 / r))

    def dual_norm(self, norms: np.ndarray) -> float:
        """The dual of Omega, which must be convex."""
        s, r, t = self._powers()
        sizes = np.bincount(self.groups)
        within = [_dual_norm(norms[self.groups == group], s) for group in range(len(sizes))]
        return _dual_norm(sizes ** (-t / r) * within, r)

    def weights(self, norms: np.ndarray) -> np.ndarray:
        """The weights at which `sum_m norms_m^2 / w_m` falls to Omega squared."""
        s, r, t = self._powers()
        means = np.bincount(self.groups, norms**s) / np.bincount(self.groups)
        return norms ** (2 - s) * means[self.groups] ** t * self.value(norms) ** (r - 2)

    def floored(self, log_norms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logs, with the largest at 0 and none far below; and which are above the floor.

        A group is raised as one, so that it keeps the proportions that might bring it back.
        """
        tops = np.full(self.groups.max() + 1, -np.inf)
        np.maximum.at(tops, self.groups, log_norms)
        within = log_norms - tops[self.groups]
        between = tops[self.groups] - tops.max()
        live = (within > LOG_FLOOR + FADING / 10) & (between > LOG_FLOOR + FADING / 10)
        return np.maximum(within, LOG_FLOOR) + np.maximum(between, LOG_FLOOR), live


def _dual_norm(values: np.ndarray, power: float) -> float:
    largest = float(values.max())
    if power <= 1 + 1e-9 or largest == 0:
        return largest
    return largest * float(np.linalg.norm(values / largest, power / (power - 1)))


@dataclass(frozen=True)
class Mixture:
    """Machines that share one kernel, `sum_m weights_m K_m`, and their joint certificate."""

    machines: list[Machine]
    weights: np.ndarray
    norms: np.ndarray  # of each f_m, over all the machines
    objective: float
    gap: float
    converged: bool


@dataclass(frozen=True)
class MarginProblem:
    """Kernel matrices, and for each machine a row of labels -1.0 and +1.0."""

    grams: Sequence[Gram]
    signs: np.ndarray
    loss: MarginLoss
    penalty: KernelPenalty
    options: DualOptions

    def take(self, rows: np.ndarray) -> "MarginProblem":
        """The same problem on some of the examples."""
        grams = [gram.take(rows, rows) for gram in self.grams]
        return replace(self, grams=grams, signs=self.signs[:, rows])


def learn(problem: MarginProblem, cost: float, start: np.ndarray | None = None) -> Mixture:
    """Fit the machines and the kernels' weights. A lone kernel has weight one.

    `start` is the coefficients of an earlier fit, a row for each machine, rescaled to this cost.
    """
    penalty = problem.penalty
    tolerance = problem.options.tolerance
    count = len(problem.grams)
    budget = problem.options.cache_bytes / count
    problem = replace(problem, grams=[gram.stored_within(budget / 4) for gram in problem.grams])
    if count == 1:
        return _fit_mixture(problem, np.ones(1), cost, start)[0]
    problem = replace(
        problem, options=replace(problem.options, tolerance=MACHINE_TOLERANCE * tolerance)
    )
    constant = objective_constant(problem.loss, problem.signs, cost)
    position, live = penalty.floored(np.zeros(count))
    last_target = position
    last_objective = np.inf
    streak = 0
    for _ in range(MAX_REWEIGHTINGS):
        weights = penalty.weights(np.exp(position) * live)
        fit, lengths = _fit_mixture(problem, weights, cost, start)
        start = np.array([machine.coefficients for machine in fit.machines])
        if streak > 1 and fit.objective - fit.gap > last_objective:  # momentum overshot
            position, live = penalty.floored(last_target)
            streak = 0
            continue
        # The norms that these coefficients would give if no weight were quite zero.
        wanted = np.maximum(penalty.weights(np.exp(position)) * lengths, np.finfo(float).tiny)
        step = np.log(wanted) - np.log(wanted).max() - position
        held = weights @ lengths**2
        best = penalty.dual_norm(lengths) ** 2 if penalty.convex else penalty.value(fit.norms) ** 2
        slack = abs(best - held) / 2
        fading = (step[live] < -FADING).any()
        fit = replace(fit, gap=fit.gap + slack)
        settled = penalty.convex or np.abs(step[live]).max() <= np.sqrt(tolerance) / 10
        close = fit.gap <= tolerance * (fit.objective - constant)
        if held == 0 or (close and settled and not fading):
            break
        target = position + step
        leap = np.clip(streak / (streak + 3) * (target - last_target), -MAX_LEAP, MAX_LEAP)
        position, live = penalty.floored(target + leap)
        last_target = penalty.floored(target)[0]
        last_objective = fit.objective
        streak = streak + 1
    return replace(fit, converged=fit.gap <= tolerance * (fit.objective - constant))


def _fit_mixture(
    problem: MarginProblem, weights: np.ndarray, cost: float, start: np.ndarray | None
) -> tuple[Mixture, np.ndarray]:
    """The fit at fixed weights, and for each kernel the norm of `K_m beta` in its own space."""
    options = problem.options
    gram = problem.grams[0]
    if len(weights) > 1:
        gram = MixedGram(problem.grams, weights).stored_within(options.cache_bytes / 4)
    machines = [
        solve_dual(gram, signs, problem.loss, cost, options, None if start is None else start[k])
        for k, signs in enumerate(problem.signs)
    ]
    beta = np.column_stack([machine.coefficients for machine in machines])
    if len(weights) > 1:
        scores = [part.times(beta) for part in problem.grams]
    else:
        scores = [np.column_stack([machine.score for machine in machines])]
    lengths = np.sqrt(np.maximum([np.vdot(beta, score) for score in scores], 0))
    objective = sum(machine.objective for machine in machines)
    gap = sum(machine.gap for machine in machines)
    converged = all(machine.converged for machine in machines)
    return Mixture(machines, weights, weights * lengths, objective, gap, converged), lengths
