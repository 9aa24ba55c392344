"""Proximal descent on a working set of columns and on the neurons that are alive."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...families.likelihood import Likelihood
from ...kernels.network import BIAS, MEAN, Pass, descend, make_pass
from ...kernels.penalties import gather
from ...kernels.threads import stop_if_abandoned
from ...matrix.base import Matrix

Layers = list[tuple[np.ndarray, np.ndarray]]  # each layer's weights and biases

# A penalty this large holds a weight at zero.
_FORBIDDEN = 1e100
# One call of the kernel multiplies at most about this many pairs, so that Ctrl-C is prompt.
_CALL_WORK = 1e9
_FEWEST_ENTERING = 16
# A column enters when its gradient exceeds its penalty by this share, beyond float32's error.
_ENTRY_MARGIN = 1e-5


@dataclass(frozen=True)
class NetworkProblem:
    """`nuisance` starts with a row of ones. Group g costs `lam * weights[g]` times its norm."""

    matrix: Matrix
    nuisance: np.ndarray
    response: Likelihood
    starts: np.ndarray
    weights: np.ndarray
    relu: bool
    side: float = 1.0

    @cached_property
    def floor(self) -> float:
        return 1e-18 * float(self.response.values.var() * len(self.response.values))

    @cached_property
    def grouped(self) -> bool:
        return len(self.weights) < len(self.matrix)

    def columns(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns in these groups, and where each group starts among them."""
        return gather(self.starts, groups)

    def norms(self, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The norm of each group of the columns of `values`."""
        if not self.grouped:
            return np.abs(values)
        return np.sqrt(np.add.reduceat(values * values, starts[:-1], axis=1))


@dataclass
class Iterate:
    """A network on the columns of `groups`. Each layer is (weights, head), as in the kernels."""

    problem: NetworkProblem
    groups: np.ndarray
    layers: Layers
    objective: float = np.inf
    settled: bool = False
    step: float = 0.1
    last: Pass = field(init=False, repr=False)

    @property
    def empty(self) -> bool:
        return not self.layers[0][0].any()

    def run(self, lam: float | np.ndarray, steps: int, tolerance: float) -> np.ndarray:
        """Descend on the working set, and return the gradient."""
        problem = self.problem
        columns, starts = problem.columns(self.groups)
        widths = [len(weights) for weights, _ in self.layers]
        net = make_pass(
            problem.matrix[columns],
            problem.nuisance,
            widths,
            problem.relu,
            problem.side,
            problem.floor,
        )
        theta = np.concatenate([part.ravel() for layer in self.layers for part in layer])
        lams = np.ones((widths[0], 1)) * (lam * problem.weights[self.groups])
        gradient = np.empty_like(theta)
        most = max(1, int(_CALL_WORK / (len(theta) * problem.matrix.shape[1])))
        for done in range(0, max(steps, 1), most):
            stop_if_abandoned()
            count = min(most, steps - done)
            target = problem.response.target
            self.objective, self.step, self.settled = descend(
                net, target, theta, starts, lams, self.step, count, tolerance, gradient
            )
            if self.settled:
                break
        for k, (weights, head) in enumerate(self.layers):
            own = theta[net.offsets[k] : net.offsets[k + 1]]
            self.layers[k] = (
                own[: weights.size].reshape(weights.shape),
                own[weights.size :].reshape(head.shape),
            )
        self.last = net
        return gradient

    def revise(self, lam: float) -> bool:
        """Drop what is dead and let in the columns that break the optimality conditions.

        Returns whether the next run will be on another problem than the last.
        """
        problem = self.problem
        net = self.last
        first = self.layers[0][0]
        back = net.back[net.rows[1] : net.rows[2]].astype(np.float32)
        excess = problem.norms(problem.matrix.products(back).T.copy(), problem.starts)
        if problem.grouped:
            excess /= problem.weights
        limit = lam * (1 + _ENTRY_MARGIN)
        alive = first.any(axis=1)
        if not alive.all():
            alive |= excess.max(axis=1) > limit
        columns, starts = problem.columns(self.groups)
        kept = self.groups[problem.norms(first, starts).any(axis=0)]
        worst = excess.max(axis=0)
        worst[kept] = 0
        entering = np.flatnonzero(worst > limit)
        if len(entering) > (most := max(_FEWEST_ENTERING, len(kept) // 2)):
            entering = entering[np.argpartition(worst[entering], -most)[-most:]]
        if not alive.any():
            return False
        changed = not alive.all() or not set(entering.tolist()) <= set(self.groups.tolist())
        self.groups = np.sort(np.concatenate([kept, entering]))
        wanted = problem.columns(self.groups)[0]
        place = np.minimum(np.searchsorted(columns, wanted), len(columns) - 1)
        weights = (first[:, place] * (columns[place] == wanted))[alive]
        self.layers[0] = (weights, self.layers[0][1][alive])
        self.layers[1] = (self.layers[1][0][:, alive], self.layers[1][1])
        return changed

    def refit(self, steps: int, tolerance: float) -> None:
        """Descend with no penalty, keeping the first layer's zeros."""
        norms = self.problem.norms(self.layers[0][0], self.problem.columns(self.groups)[1])
        self.run(np.where(norms > 0, 0.0, _FORBIDDEN), steps, tolerance)

    def export(self) -> tuple[np.ndarray, Layers, np.ndarray]:
        """The live columns, plain (weights, biases) on them, and the nuisance coefficients."""
        self.run(0.0, 0, 0.0)
        net = self.last
        head = self.layers[-1][1]
        layers = [
            (weights.copy(), net.ranges[net.rows[k + 1] : net.rows[k + 2], BIAS].copy())
            for k, (weights, _) in enumerate(self.layers)
        ]
        layers[-1] = (layers[-1][0], head[:, 0] - net.ranges[net.rows[-2] :, MEAN])
        first, biases = layers[0]
        columns, starts = self.problem.columns(self.groups)
        live = np.repeat(self.problem.norms(first, starts).any(axis=0), np.diff(starts))
        live &= self.problem.matrix.squares[columns] > 0
        alive = first.any(axis=1)
        layers[0] = (first[alive][:, live], biases[alive])
        layers[1] = (layers[1][0][:, alive], layers[1][1])
        return columns[live], layers, head[:, 1:].copy()
