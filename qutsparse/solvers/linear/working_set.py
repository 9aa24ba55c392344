"""The solver for sparse penalties: fit a few blocks, check the rest, and grow the set."""

import math
from functools import partial

import numpy as np

from ...errors import FitError
from ...kernels import screening
from ...kernels.coordinate import Squares
from ...kernels.penalties import HALF, Penalty, penalty_value
from .fits import Problem, compress
from .least_squares import METHODS
from .solver import Solution, Solver

MAX_ROUNDS = 200
FIRST_SET = 24  # blocks admitted at once, or as many as are already in the set
EXACT_SCORES = 0.9  # scores above this share of the entry level are exact: the next step's entrants
INNER_SHARE = 0.5  # of the allowed gap, which the working set may use
ROUGH_SHARE = 1e-3  # of the present gap: enough while many blocks still wait to enter
LEAST_TOLERANCE = 1e-14  # of the objective; rounding hides a smaller gap


class WorkingSetSolver(Solver):
    def __init__(self, problem: Problem, penalty: Penalty, method: str = "coordinate") -> None:
        self.fit = compress(problem.null_fit()) if problem.many_solves else problem.null_fit()
        self.null_loss = self.fit.loss
        self.matrix = self.fit.problem.matrix
        self.penalty = penalty
        self.method = METHODS[method]
        self.convex = penalty.code != HALF
        squares = self.matrix.squares.repeat(problem.outputs)
        self.slopes = np.empty((len(self.matrix), problem.outputs))
        self.reach = np.sqrt(np.add.reduceat(squares, penalty.starts[:-1])) / penalty.weights
        self.scores = np.zeros(len(penalty.weights))
        self.last_gradient = np.zeros_like(self.fit.gradient)
        self.active = np.empty(0, np.int64)
        self.null_score = self._scan(0.0)
        self.t = self.largest_t()
        self.earlier: tuple[float, np.ndarray] | None = None

    def largest_t(self) -> float:
        if self.convex or self.null_score == 0:
            return self.null_score
        return (self.null_score / 1.5) ** 1.5 / math.sqrt(self.fit.curvature)

    def _entry_level(self, t: float) -> float:
        """The score above which a block at zero would move."""
        return t if self.convex else 1.5 * (t * t * self.fit.curvature) ** (1 / 3)

    def _scan(self, cutoff: float) -> float:
        """The largest score. Scores above `cutoff` become exact, and the rest stay bounds."""
        gradient = self.fit.gradient
        penalty = self.penalty
        scores = self.scores
        blocks, columns = screening.bound_scores(
            penalty.starts, self.reach, gradient, self.last_gradient, cutoff, scores
        )
        self.matrix.refresh(columns, gradient, self.slopes)
        self.largest_score = screening.rescore(penalty, self.slopes, blocks, scores)
        return self.largest_score

    def _grow(self, blocks: np.ndarray, level: float) -> tuple[np.ndarray, bool]:
        """Add the best blocks above `level`, and say whether some had to wait."""
        above = self.scores > level
        above[blocks] = False
        entrants = above.nonzero()[0]
        if not len(entrants):
            return blocks, False
        room = max(FIRST_SET, len(blocks))
        if crowded := len(entrants) > room:
            entrants = entrants[np.argpartition(-self.scores[entrants], room)[:room]]
        return np.sort(np.concatenate([blocks, entrants])), crowded

    def _extrapolate(self, t: float, members: np.ndarray) -> np.ndarray | None:
        """Continue the line through the last two solutions, stopping at zero."""
        if self.earlier is None or not self.convex:
            return None
        earlier_t, earlier = self.earlier
        if not abs(t - self.t) < 2 * abs(self.t - earlier_t):
            return None
        coef = self.fit.coef[members]
        guess = coef + (t - self.t) / (self.t - earlier_t) * (coef - earlier[members])
        return guess * (guess * coef > 0)

    def solve(self, t: float, tolerance: float) -> Solution:
        fit = self.fit
        level = self._entry_level(t)
        start = self.t, fit.coef.copy()
        # The sequential strong rule (Tibshirani and others 2012), halved to admit fewer.
        strong = level - 0.5 * min(abs(self._entry_level(self.t) - level), 0.1 * level)
        blocks, crowded = self._grow(self.active, strong)
        members, part = self.penalty.restrict(blocks)
        guess = self._extrapolate(t, members)
        value = penalty_value(part, fit.coef[members])
        gap = fit.loss + t * value
        converged = False
        share = INNER_SHARE
        for _ in range(MAX_ROUNDS):
            allowed = max(share * tolerance, LEAST_TOLERANCE) * (fit.loss + t * value)
            rough = crowded and self.convex
            step = partial(self._step, part, t, max(allowed, ROUGH_SHARE * gap * rough))
            solved = fit.improve(members, step, partial(self._cost, part, t), guess)
            value = penalty_value(part, fit.coef[members])
            guess = None
            if not math.isfinite(fit.loss + value):
                raise FitError("The linear fit diverged. Try a larger lam.")
            largest = self._scan(EXACT_SCORES * level)
            if self.convex:
                gap = max(fit.gap(t / max(largest, t), t * value), 0.0)
                if converged := gap <= tolerance * (fit.loss + t * value):
                    break
            grown, crowded = self._grow(blocks, level)
            if len(grown) > len(blocks):
                blocks = grown
                members, part = self.penalty.restrict(blocks)
            elif not rough:
                exhausted = share * tolerance <= LEAST_TOLERANCE or not self.convex
                if not solved or (fit.settled and exhausted):
                    converged = solved
                    break
                share *= 0.1

        coef = fit.coef[members]
        self.active = blocks[part.norms(coef) > 0] if len(blocks) else blocks
        self.earlier = start
        self.t = t
        live = coef != 0
        gap = gap if self.convex else math.nan
        return Solution(t, members[live], coef[live], fit.free(), fit.loss, value, gap, converged)

    def _step(self, part: Penalty, t: float, allowed: float, *state: np.ndarray) -> bool:
        columns, coef, resid = state
        return not len(coef) or self.method(Squares(columns, part, float(t), coef, resid), allowed)

    @staticmethod
    def _cost(part: Penalty, t: float, coef: np.ndarray) -> float:
        return t * penalty_value(part, coef)

    def square_root_bound(self, solution: Solution, lam: float) -> float:
        norm = math.sqrt(2 * solution.loss)
        divisor = max(norm, self.largest_score / lam)
        return (norm * norm + self.fit.alignment()) / divisor if divisor > 0 else 0.0
