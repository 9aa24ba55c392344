"""The dual solver that serves every loss of the support vector machine.

It minimises `norm(f)^2 / 2 + C sum_i loss(y_i, f(x_i) + b)`. Each round optimises a block of the
examples that most violate optimality, then updates the other scores from cached kernel rows.
Examples that are settled at an end of a piece are set aside meanwhile (shrinking).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf

from ...errors import FitError, InputError
from ...kernels import svm_steps
from ...kernels.svm_gram import Gram
from ...kernels.svm_steps import BEND, DOWN, KNEE, SNAP, TOP, UP
from .cache import RowCache
from .losses import MarginLoss

# A block's kernel matrix, at 2 MB, stays near the processor while the steps sweep it.
BLOCK_SIZE = 512
# When more examples than a block lie inside a piece, it grows up to this to hold them all.
MAX_BLOCK_SIZE = 1024
# A block is left once its violation is this share of the whole problem's: the rest will move it.
BLOCK_PROGRESS = 0.2
# The same for the examples that remain after shrinking.
SHRUNK_PROGRESS = 0.02
# Shrinking empties the cache, so it waits until at most this share of the examples remains.
SHRINK_TO = 0.5
# Pair steps for each example of a block between Newton steps, which then cost about as much.
PAIR_STEPS = 2
MAX_NEWTON_STEPS = 200
MAX_BURSTS = 20
# Relative to the diagonal. It lets the Cholesky factor exist when the kernel has low rank.
NEWTON_RIDGE = 1e-11
# The violation, in units of the score, at which the gap is first looked at, and the last.
FIRST_VIOLATION = 1e-2
LAST_VIOLATION = 1e-12
# Below this share of the data's radius, rounding hides a margin: alpha grows as its inverse square.
THINNEST_MARGIN = 1e-5
_NOT_SEPARABLE = (
    "A hard margin (C=inf) needs classes that the kernel can separate, and these overlap or lie "
    f"within {THINNEST_MARGIN:g} of the data's radius of each other. Give a finite C."
)


@dataclass(frozen=True)
class DualOptions:
    """When to stop, and how much memory and how many threads kernel values may take."""

    tolerance: float = 1e-6  # on the duality gap, relative to the objective less its constant
    cache_bytes: float = 128 * 2**20
    max_rounds: int = 2000  # to which a round for every two examples is added
    threads: int = 1


@dataclass(frozen=True)
class Machine:
    """A fitted binary machine, `f = K coefficients`. `score` is f at the training examples."""

    coefficients: np.ndarray
    score: np.ndarray
    intercept: float
    objective: float
    gap: float  # the objective less the dual's value, which bounds its distance from the minimum
    converged: bool


@dataclass
class _Examples:
    """Some of the examples, with the state of the ascent on them."""

    gram: Gram
    signs: np.ndarray
    alpha: np.ndarray
    score: np.ndarray

    def take(self, chosen: np.ndarray) -> "_Examples":
        gram = self.gram.take(chosen, chosen)
        return _Examples(gram, self.signs[chosen], self.alpha[chosen], self.score[chosen])


class _Ascent:
    def __init__(self, gram: Gram, loss: MarginLoss, cost: float, options: DualOptions) -> None:
        size = gram.shape[0]
        self.thinnest = 0.0  # the least squared margin that a hard margin accepts
        if math.isinf(cost):
            self.thinnest = THINNEST_MARGIN**2 * (np.abs(gram.diagonal()).max() or 1.0)
            cost = 1 / self.thinnest  # the alphas of any wider margin sum to less
        self.pieces = loss.pieces(cost)
        self.threads = options.threads
        self.memory = np.empty(int(min(options.cache_bytes / 8, size * size)))
        self.rounds_left = options.max_rounds + size // 2
        self.cache: RowCache | None = None

    def aims(self, examples: _Examples) -> np.ndarray:
        aims = np.empty((3, len(examples.signs)))
        svm_steps.find_aims(self.pieces, examples.signs, examples.alpha, aims)
        return aims

    def prices(self, examples: _Examples) -> tuple[np.ndarray, np.ndarray]:
        """What raising each coefficient pays, and what lowering it costs."""
        aims = self.aims(examples)
        return aims[UP] - examples.score, aims[DOWN] - examples.score

    def run(self, examples: _Examples, tolerance: float) -> None:
        """Ascend until no pair of the examples violates optimality by more than `tolerance`."""
        size = len(examples.signs)
        block = np.arange(0)
        while self.rounds_left > 0:
            pay, cost = self.prices(examples)
            violation = pay.max() - cost.min()
            if not violation > tolerance:
                return
            self.rounds_left -= 1
            unsettled = np.flatnonzero((pay >= cost.min()) | (cost <= pay.max()))
            if size <= BLOCK_SIZE:
                self._solve_block(examples, tolerance)
            elif len(unsettled) <= SHRINK_TO * size:
                self._run_shrunk(examples, unsettled, max(tolerance, SHRUNK_PROGRESS * violation))
            else:
                block = _choose_block(pay, cost, block)
                self._run_block(examples, block, BLOCK_PROGRESS * violation)
            if self.thinnest:
                _require_margin(examples, self.thinnest)

    def _run_shrunk(self, examples: _Examples, kept: np.ndarray, tolerance: float) -> None:
        part = examples.take(kept)
        self.run(part, tolerance)
        change = part.signs * (part.alpha - examples.alpha[kept])
        rest = np.delete(np.arange(len(examples.signs)), kept)
        examples.score[rest] += examples.gram.take(rest, kept).times(change)
        examples.alpha[kept] = part.alpha
        examples.score[kept] = part.score

    def _run_block(self, examples: _Examples, block: np.ndarray, tolerance: float) -> None:
        part = examples.take(block)
        inside = self._solve_block(part, tolerance)
        change = part.signs * (part.alpha - examples.alpha[block])
        examples.alpha[block] = part.alpha
        if self.cache is None or self.cache.gram is not examples.gram:
            self.cache = RowCache(examples.gram, self.memory, self.threads)
        moved = change != 0
        self.cache.add(block[moved], change[moved], inside[moved], to=examples.score)

    def _solve_block(self, block: _Examples, tolerance: float) -> np.ndarray:
        """Optimise a block in place. Returns which examples end inside a piece."""
        gram = np.require(block.gram.dense(), float, ["C", "W"])
        aims = self.aims(block)
        state = (self.pieces, block.signs, block.alpha, block.score, aims, gram)
        burst = PAIR_STEPS * len(gram)
        for _ in range(MAX_BURSTS):
            if svm_steps.pair_steps(*state, tolerance, burst) < burst:
                break
            members = np.flatnonzero(aims[UP] == aims[DOWN])
            if len(members) > 2:
                hessian = gram[members].take(members, axis=1)
                ridge = NEWTON_RIDGE * hessian.diagonal().max()
                hessian.flat[:: len(members) + 1] += aims[BEND, members] + ridge
                lower, failed = dpotrf(hessian.T, lower=True, overwrite_a=True)
                if not failed:
                    svm_steps.newton_steps(*state, members, lower.T, MAX_NEWTON_STEPS)
        return aims[UP] == aims[DOWN]


def _choose_block(pay: np.ndarray, cost: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The worst violators on each side, with the examples inside a piece that yield to them."""
    inside = np.flatnonzero(pay == cost)
    room = MAX_BLOCK_SIZE - BLOCK_SIZE // 2
    if len(inside) > room:
        # Blocks that do not overlap undo each other's work, so most of the last one stays.
        inside = last[pay[last] == cost[last]]
        inside = inside[np.argsort(np.abs(pay[inside] - (pay.max() + cost.min()) / 2))[-room:]]
    each = max(BLOCK_SIZE - len(inside), BLOCK_SIZE // 2) // 2
    best = np.argpartition(-pay, each)[:each]
    cheapest = np.argpartition(cost, each)[:each]
    return np.unique(np.concatenate([inside, best, cheapest]))


def _require_margin(examples: _Examples, thinnest: float) -> None:
    """Any feasible alpha bounds the margin by `norm(f) / sum(alpha)`."""
    squared_norm = (examples.signs * examples.alpha) @ examples.score
    if not squared_norm >= thinnest * examples.alpha.sum() ** 2:
        raise InputError(_NOT_SEPARABLE)


def _certify(examples: _Examples, loss: MarginLoss, cost: float, b: float) -> tuple[float, float]:
    """The objective and the duality gap at the intercept b."""
    signs = examples.signs
    alpha = examples.alpha
    half_norm = (signs * alpha) @ examples.score / 2
    if math.isinf(cost):
        # Dividing f and b by the least margin makes them feasible.
        least = (signs * (examples.score + b)).min()
        objective = half_norm / least**2 if least > 0 else math.inf
        dual = alpha.sum() - half_norm
    else:
        objective = half_norm + cost * loss.value(signs, examples.score + b).sum()
        dual = cost * loss.dual_value(signs, alpha / cost).sum() - half_norm
    return float(objective), max(float(objective - dual), 0.0)


def objective_constant(loss: MarginLoss, signs: np.ndarray, cost: float) -> float:
    """The part of the objective that no fit can change. At a large C it would hide any gap."""
    return 0.0 if math.isinf(cost) else cost * loss.least(signs)


def solve_dual(
    gram: Gram,
    signs: np.ndarray,
    loss: MarginLoss,
    cost: float,
    options: DualOptions,
    start: np.ndarray | None = None,
) -> Machine:
    """Fit one machine to labels -1.0 and +1.0. An infinite `cost` asks for the hard margin.

    `start` is the coefficients of a fit with the same labels, loss and cost.
    """
    ascent = _Ascent(gram, loss, cost, options)
    signs = np.array(signs, dtype=float)
    examples = _Examples(gram, signs, np.zeros(len(signs)), np.zeros(len(signs)))
    if start is not None:
        examples.alpha = _on_the_pieces(np.abs(start), ascent.pieces[(signs > 0).astype(int)])
        examples.score = gram.times(signs * examples.alpha)
    violation = FIRST_VIOLATION
    constant = objective_constant(loss, signs, cost)
    while True:
        ascent.run(examples, violation)
        pay, price = ascent.prices(examples)
        intercept = float(pay.max() + price.min()) / 2
        objective, gap = _certify(examples, loss, cost, intercept)
        allowed = options.tolerance * (objective - constant)
        converged = gap <= allowed < math.inf
        if converged or violation <= LAST_VIOLATION or ascent.rounds_left <= 0:
            break
        # The gap falls roughly in proportion to the violation.
        wanted = allowed / gap if 0 < gap < math.inf else 0.0
        violation *= min(max(wanted, 0.01), 0.3)
    if math.isinf(cost) and not math.isfinite(objective):
        raise InputError(_NOT_SEPARABLE)
    if not math.isfinite(objective):
        raise FitError("The support vector machine overflowed. Use a smaller C or kernel.")
    return Machine(signs * examples.alpha, examples.score, intercept, objective, gap, converged)


def _on_the_pieces(alpha: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Put back on its end of a piece any alpha that rescaling has rounded off it."""
    for end in (pieces[:, KNEE], pieces[:, TOP]):
        alpha = np.where(np.abs(alpha - end) < SNAP * alpha, end, alpha)
    return alpha
