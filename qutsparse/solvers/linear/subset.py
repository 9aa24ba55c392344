"""Best subset: the smallest loss with a given number of blocks.

Forward steps and swaps find a good subset. Branch and bound then proves it best or finds a better
one, when the problem is small enough to finish within a budget of fits.
"""

import copy
import math

import numpy as np

from ...kernels.penalties import Penalty
from .fits import LikelihoodFit, LinearFit, Problem, orthonormal_rows
from .ridge import fit_ridge
from .solver import Solution

Blocks = tuple[int, ...]

SHORTLIST = 200  # blocks, by gradient, whose gain is worked out after adjusting for the subset
# A likelihood's quadratic model can misorder close gains, so this many of the best blocks are
# refitted, if they reach this share of the largest gain.
FINALISTS = 3
FINALIST_SHARE = 0.7
MAX_SWAP_PASSES = 20
BOUNDED_BLOCKS = 40  # with more, the bounds prune too little to be worth trying
# The fits that branch and bound may make, which take a few seconds for each kind of loss.
SQUARES_BUDGET = 100_000
LIKELIHOOD_BUDGET = 1_500


class _OverBudgetError(Exception):
    pass


class SubsetSolver:
    """Finds the best subset of each size. `effort` scales the budget of the exact search."""

    def __init__(self, problem: Problem, penalty: Penalty, effort: float = 1.0) -> None:
        self.problem = problem
        self.penalty = penalty
        self.blocks = len(penalty.weights)
        self.null = self.last = problem.null_fit()
        self.null_loss = self.null.loss
        self.iterative = isinstance(self.null, LikelihoodFit)
        self.ridge = 2 * problem.response.ridge
        self.tall = len(problem.matrix) < problem.matrix.shape[1]
        self.budget = effort * (LIKELIHOOD_BUDGET if self.iterative else SQUARES_BUDGET)
        self.losses: dict[Blocks, float] = {(): self.null_loss}
        self.found: list[Blocks] = [()]
        self.compressed: np.ndarray | None = None
        if self.tall and not self.iterative:
            columns, resid = self.null.quadratic(np.arange(len(problem.matrix)))
            triangle = np.linalg.qr(np.vstack([columns, resid]).T, mode="r")
            self.compressed = np.transpose(triangle).copy()

    def solve(self, size: int) -> Solution:
        """The best subset found. Its gap is 0 if it is proved to be the best, and else NaN."""
        while len(self.found) <= size:
            self.found.append(self._swap(self._extend(self.found[-1])))
        gap = 0.0 if self._prove(size) else math.nan
        fit, converged = self._fit(self.found[size])
        members = fit.coef.nonzero()[0]
        values = fit.coef[members]
        penalty = 0.5 * float(values @ values)
        return Solution(self.ridge, members, values, fit.free(), fit.loss, penalty, gap, converged)

    def _members(self, blocks: Blocks) -> np.ndarray:
        return self.penalty.restrict(np.array(blocks, np.int64))[0]

    def _fit(self, blocks: Blocks) -> tuple[LinearFit, bool]:
        fit = copy.copy(self.null)
        members = self._members(blocks)
        last = self.last
        fit.coef = np.zeros_like(fit.coef)
        if isinstance(fit, LikelihoodFit):  # the last subset usually differs by one block
            fit.move_to(members, last.coef[members], last.free())
            if fit.loss > self.null_loss:
                fit.move_to(members, np.zeros(len(members)), self.null.free())
        self.last = fit
        return fit, fit_ridge(fit, members, self.ridge)

    def _loss(self, blocks: Blocks) -> float:
        blocks = tuple(sorted(blocks))
        if blocks not in self.losses:
            self.losses[blocks] = self._work_out_loss(blocks)
        return self.losses[blocks]

    def _work_out_loss(self, blocks: Blocks) -> float:
        if self.iterative:
            fit = self._fit(blocks)[0]
            return fit.loss + 0.5 * self.ridge * float(fit.coef @ fit.coef)
        members = self._members(blocks)
        if self.compressed is None:
            columns, resid = self.null.quadratic(members)
        else:
            columns = self.compressed[members]
            resid = self.compressed[-1]
        gram = columns @ columns.T
        gram.ravel()[:: len(gram) + 1] += 1e-12 * self.null.curvature  # columns may be collinear
        rest = resid - np.linalg.solve(gram, columns @ resid) @ columns
        return 0.5 * float(rest @ rest)

    def _extend(self, blocks: Blocks) -> Blocks:
        """`blocks` and the one block that helps them most."""
        fit = self._fit(blocks)[0]
        scores = self.penalty.norms(self.problem.matrix.products(fit.gradient).ravel())
        scores /= self.penalty.weights
        scores[list(blocks)] = -1
        count = min(SHORTLIST, len(scores) - len(blocks))
        shortlist = np.sort(np.argpartition(-scores, count - 1)[:count])
        members, part = self.penalty.restrict(shortlist)
        columns, resid = fit.quadratic(np.append(members, self._members(blocks)))
        columns, held = np.split(columns, [len(members)])
        if blocks:
            basis = orthonormal_rows(held)
            columns = columns - (columns @ basis.T) @ basis
        gains = np.empty(count)
        sizes = np.diff(part.starts)
        for size in np.unique(sizes):
            stack = columns[part.starts[:-1][sizes == size, None] + np.arange(size)]
            slope = (stack @ resid)[..., None]
            floor = (self.ridge + 1e-9 * fit.curvature) * np.eye(size)
            step = np.linalg.solve(stack @ stack.transpose(0, 2, 1) + floor, slope)
            gains[sizes == size] = np.sum(step * slope, axis=(1, 2))
        best = np.argsort(-gains, kind="stable")[: FINALISTS if self.iterative else 1]
        best = best[gains[best] >= FINALIST_SHARE * gains[best[0]]]
        return min(((*blocks, int(block)) for block in shortlist[best]), key=self._loss)

    def _better(self, loss: float, than: Blocks) -> bool:
        return loss < self._loss(than) - 1e-12 * self.null_loss

    def _swap(self, blocks: Blocks) -> Blocks:
        """Replace the oldest block by the best, until a full turn changes nothing."""
        unchanged = 1
        for _ in range(MAX_SWAP_PASSES * len(blocks)):
            if unchanged >= len(blocks):
                break
            trial = self._extend(blocks[1:])
            if self._better(self._loss(trial), blocks):
                blocks = trial
                unchanged = 1
            else:
                blocks = (*blocks[1:], blocks[0])
                unchanged = unchanged + 1
        return blocks

    def _prove(self, size: int) -> bool:
        """Improve `found[size]` by branch and bound, and say whether it is proved the best."""
        count = self.blocks
        if size in (0, count):
            return True
        bounded = count <= BOUNDED_BLOCKS and self.tall
        if (1 if bounded else math.comb(count, size)) > self.budget:
            return False
        order = everything = tuple(range(count))
        if bounded:  # with the blocks that are missed most first, the bounds rise fastest
            order = tuple(
                sorted(order, key=lambda k: -self._loss(everything[:k] + everything[k + 1 :]))
            )
        limit = len(self.losses) + self.budget

        def branch(kept: Blocks, open_blocks: Blocks) -> None:
            if len(self.losses) > limit:
                raise _OverBudgetError
            if len(kept) == size:
                if self._better(self._loss(kept), self.found[size]):
                    self.found[size] = kept
                return
            for k in range(len(open_blocks) - (size - len(kept)) + 1):
                # No subset fits better than the set that it is taken from.
                superset = kept + open_blocks[k:]
                if bounded and k and not self._better(self._loss(superset), self.found[size]):
                    return
                branch(
                    (*kept, open_blocks[k]), open_blocks[k + 1 :] if len(kept) + 1 < size else ()
                )

        try:
            branch((), order)
        except _OverBudgetError:
            self.budget = 0  # the larger sizes of a path would only fail at greater cost
            return False
        return True
