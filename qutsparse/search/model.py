"""A candidate model, the edits that the search makes to it, and its refit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..families.jacobian import Jacobian
from ..families.likelihood import Likelihood
from ..families.newton import FAINT_RIDGE
from ..kernels.ridges import Ridges, minimise
from .haystack import Haystack

# Between these, a bend is anything from a parabola to a kink. ReLU is held at a sharper kink.
_LOG_SHARPNESS = (math.log(0.02), math.log(1e4))
_LOG_RELU = math.log(1e7)
# One call of the kernel multiplies at most about this many pairs, so that Ctrl-C is prompt.
_CALL_WORK = 1e10
# A new weight starts here, since a weight of zero is one that the neuron does not have.
_SEED_WEIGHT = 1e-6


@dataclass(frozen=True)
class Candidate:
    """Each of the needles' `columns` has a linear term, and may feed any of the neurons.

    Attributes:
        coef: Outputs x (the unpenalised rows, then `columns`).
        weights: Neurons x `columns`, each row of unit length.
        out: Outputs x neurons.
        bends: Each neuron's bias, log sharpness and tilt, as 3 x neurons. The columns of a tilted
            neuron have no linear term of their own.
    """

    groups: tuple[int, ...]
    columns: np.ndarray
    coef: np.ndarray
    weights: np.ndarray
    out: np.ndarray
    bends: np.ndarray

    @classmethod
    def empty(cls, hay: Haystack) -> "Candidate":
        outputs = hay.response.outputs
        parts = (outputs, len(hay.fixed)), (0, 0), (outputs, 0), (3, 0)
        return cls((), np.zeros(0, np.int64), *map(np.zeros, parts))

    @property
    def neurons(self) -> int:
        return len(self.weights)

    @property
    def bent(self) -> set[int]:
        """The columns that feed a neuron."""
        return set(self.columns[self.weights.any(axis=0)].tolist())

    @property
    def linear(self) -> np.ndarray:
        return self.coef[:, self.coef.shape[1] - len(self.columns) :]

    def places(self, columns: np.ndarray) -> np.ndarray:
        return (np.reshape(columns, (-1, 1)) == self.columns).argmax(axis=1)

    def with_groups(self, hay: Haystack, groups: np.ndarray) -> "Candidate":
        new = [g for g in dict.fromkeys(groups.tolist()) if g not in self.groups]
        if not new:
            return self
        columns = np.concatenate([self.columns, *map(hay.columns, new)])
        count = len(columns) - len(self.columns)
        coef, weights = (
            np.hstack([a, np.zeros((len(a), count))]) for a in (self.coef, self.weights)
        )
        return Candidate((*self.groups, *new), columns, coef, weights, self.out, self.bends)

    def with_weight(self, hay: Haystack, neuron: int, column: int) -> "Candidate":
        model = self.with_groups(hay, hay.group_of[[column]])
        weights = model.weights.copy()
        weights[neuron, model.columns == column] = _SEED_WEIGHT
        return replace(model, weights=weights)

    def with_neuron(
        self, hay: Haystack, columns: np.ndarray, weights: np.ndarray, bias: float, sharpness: float
    ) -> "Candidate":
        """One more neuron, which bends where `weights . x + bias` is 0."""
        model = self.with_groups(hay, hay.group_of[columns])
        norm = math.sqrt(weights @ weights)
        row = np.zeros((1, len(model.columns)))
        row[0, model.places(columns)] = weights / norm
        return replace(
            model,
            weights=np.vstack([model.weights, row]),
            out=np.hstack([model.out, np.zeros((len(model.out), 1))]),
            bends=np.hstack([model.bends, [[bias / norm], [math.log(sharpness * norm)], [0]]]),
        )

    def without(
        self, hay: Haystack, groups: tuple[int, ...], cut: np.ndarray | None
    ) -> "Candidate":
        """Without some groups, the weights marked in `cut`, and the neurons left with none."""
        kept = np.array([g not in groups for g in hay.group_of[self.columns].tolist()], dtype=bool)
        weights = (self.weights if cut is None else self.weights * ~cut)[:, kept]
        alive = weights.any(axis=1)
        return Candidate(
            tuple(g for g in self.groups if g not in groups),
            self.columns[kept],
            self.coef[:, np.append(np.ones(len(hay.fixed), bool), kept)],
            weights[alive],
            self.out[:, alive],
            self.bends[:, alive],
        )

    def swapped(self, hay: Haystack, place: int, column: int, sign: float) -> "Candidate":
        """With `sign * column` in every role of the lone column at `place`."""
        old, new = hay.group_of[[self.columns[place], column]].tolist()
        columns = self.columns.copy()
        coef = self.coef.copy()
        weights = self.weights.copy()
        columns[place] = column
        coef[:, len(hay.fixed) + place] *= sign
        weights[:, place] *= sign
        groups = tuple(new if g == old else g for g in self.groups)
        return Candidate(groups, columns, coef, weights, self.out, self.bends)


@dataclass(frozen=True)
class Fit:
    """A model at its best parameters `theta`, linearised there. `noise` is the dispersion."""

    model: Candidate
    theta: np.ndarray
    state: Ridges
    deviance: float
    settled: bool
    noise: float

    @property
    def inner_start(self) -> int:
        """Where the neurons' biases start in `theta`."""
        return self.model.coef.size + self.model.out.size

    @cached_property
    def jacobian(self) -> Jacobian:
        return _jacobian(self.state, self.theta)

    @cached_property
    def covariance(self) -> np.ndarray:
        """The inverse curvature. A vague prior covers what the data leave open about a bend."""
        hessian = self.state.hessian.copy()
        diagonal = hessian.reshape(-1)[:: len(hessian) + 1]
        diagonal += 1e-11 * diagonal + 1e-12
        diagonal[self.inner_start :] += self.noise / 4
        return np.linalg.inv(hessian)


def polish(hay: Haystack, model: Candidate) -> Fit:
    """The final fit. It counts as settled once no step gains what the search would notice."""
    fit = refit(hay, model, steps=60, tolerance=1e-6)
    return fit if fit.settled else refit(hay, fit.model, steps=400)


def refit(hay: Haystack, model: Candidate, steps: int = 20, tolerance: float = 0.05) -> Fit:
    """Fit every parameter of `model`, to within `tolerance` in units of chi-square."""
    neurons = model.neurons
    n = hay.n
    fixed = len(hay.fixed)
    outputs = len(model.coef)
    width = model.coef.shape[1] + neurons
    terms = np.empty((width, n))
    terms[:fixed] = hay.fixed
    terms[fixed : width - neurons] = hay.matrix[model.columns]
    owners, places = np.nonzero(model.weights)
    outer = np.hstack([model.coef, model.out])
    theta = np.concatenate([outer.ravel(), model.bends[:2].ravel(), model.weights[owners, places]])
    size = len(theta)
    start = outer.size
    lower = np.full(size, -np.inf)
    upper = np.full(size, np.inf)
    penalty = np.zeros(size)
    penalty[:start] = hay.response.ridge
    penalty[:start:width] = min(hay.response.ridge, FAINT_RIDGE)
    if neurons:
        along = model.weights @ terms[fixed : width - neurons]
        along /= np.linalg.norm(model.weights, axis=1, keepdims=True)
        along.sort(axis=1)
        biases, sharpness = start + np.arange(2 * neurons).reshape(2, -1)
        lower[biases], upper[biases] = -along[:, -3], -along[:, 2]  # two rows lie on each side
        lower[sharpness], upper[sharpness] = (_LOG_RELU,) * 2 if hay.relu else _LOG_SHARPNESS
        tied = fixed + np.flatnonzero(model.weights[model.bends[2] != 0].any(axis=0))
        lower[tied] = upper[tied] = 0
        np.clip(theta, lower, upper, out=theta)
    state = Ridges(
        terms=terms,
        starts=np.searchsorted(owners, np.arange(neurons + 1)),
        inputs=places + fixed,
        tilts=model.bends[2].copy(),
        lower=lower,
        upper=upper,
        penalty=penalty,
        inside=np.empty((3, neurons, n)),
        eta=np.empty((outputs, n)),
        gradient=np.empty((outputs, n)),
        jacobian=np.empty((width + size - start, n)),
        hessian=np.zeros((size, size)),
        slope=np.zeros(size),
        damping=np.array([1e-4 if neurons else 1e-11]),
    )
    deviance, settled = _minimise(hay.response, state, theta, steps, tolerance)
    outer = theta[:start].reshape(outer.shape)
    weights = np.zeros(model.weights.shape)
    weights[owners, places] = theta[start + 2 * neurons :]
    bends = np.vstack([theta[start : start + 2 * neurons].reshape(2, -1), model.bends[2]])
    coef = outer[:, : width - neurons]
    out = outer[:, width - neurons :]
    fitted = Candidate(model.groups, model.columns, coef, weights, out, bends)
    noise = hay.response.dispersion(deviance, max(n - size, 1))
    return Fit(fitted, theta, state, deviance, settled, noise)


def _minimise(
    response: Likelihood, state: Ridges, theta: np.ndarray, steps: int, tolerance: float
) -> tuple[float, bool]:
    target = response.target
    if response.outputs == 1:
        most = max(2, int(_CALL_WORK / state.jacobian.size / len(theta)))
        for done in range(0, steps, most):
            found = minimise(state, target, theta, done, min(done + most, steps), tolerance)
            if found[1]:
                break
        return found

    def advance(first: int, last: int) -> tuple[float, bool]:
        jacobian = _jacobian(state, theta)
        state.hessian[:] = response.gram(state.eta, jacobian, jacobian)
        state.slope[:] = jacobian.along(state.gradient)
        return minimise(state, target, theta, first, last, tolerance)

    minimise(state, target, theta, 0, 0, tolerance)
    for done in range(steps):
        before = theta.copy()
        if (found := advance(done, done + 1))[1]:
            break
    return (found[0] if np.allclose(theta, before, 1e-14, 0) else advance(0, 0)[0]), found[1]


def _jacobian(state: Ridges, theta: np.ndarray) -> Jacobian:
    (outputs, _), width, neurons = state.eta.shape, len(state.terms), len(state.tilts)
    if outputs == 1:
        return Jacobian.of(state.jacobian, 1)
    outer = Jacobian.of(state.terms, outputs)
    each = np.arange(neurons)
    owners = np.concatenate([each, each, each.repeat(np.diff(state.starts))])
    out = theta[: len(outer)].reshape(outputs, width)[:, width - neurons :]
    source = np.append(outer.source, np.arange(width, len(state.jacobian)))
    return Jacobian(state.jacobian, source, np.vstack([outer.mixing, out.T[owners]]))
