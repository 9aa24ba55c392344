"""A candidate model, the edits that the search makes to it, and its refit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..families.jacobian import Jacobian
from ..families.likelihood import Likelihood
from ..families.newton import FAINT_RIDGE
from ..kernels.ridges import BY_INPUT, Ridges, minimise
from .haystack import Haystack

# Between these, a bend is anything from a parabola to a kink. ReLU is held at a sharper kink.
_LOG_SHARPNESS = (math.log(0.02), math.log(1e4))
_LOG_RELU = math.log(1e7)
# One call of the kernel multiplies at most about this many pairs, so that Ctrl-C is prompt.
_CALL_WORK = 1e10
# A new weight starts here, since a weight of zero is one that the neuron does not have.
_SEED_WEIGHT = 1e-6
# The first Levenberg-Marquardt damping. A linear model needs next to none.
_DAMPING = 1e-4
_LINEAR_DAMPING = 1e-11
# A vague prior gives a neuron's own parameters this variance where the data leave them open.
_BEND_PRIOR_VARIANCE = 4


@dataclass(frozen=True)
class Candidate:
    """A model in which each needle has a linear term, and may feed any of the neurons.

        scores = coef @ [unpenalised columns; x] + out @ bend(weights @ x + biases)

    Here x is the needles' columns. `kernels.ridges` defines the bend, its sharpness and its tilt.

    Attributes:
        groups: The needles, each of which is one feature or a group of columns.
        columns: The columns of those groups.
        coef: Outputs x (the unpenalised columns, then `columns`).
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
        return cls(
            groups=(),
            columns=np.zeros(0, np.int64),
            coef=np.zeros((outputs, len(hay.fixed))),
            weights=np.zeros((0, 0)),
            out=np.zeros((outputs, 0)),
            bends=np.zeros((3, 0)),
        )

    @property
    def neurons(self) -> int:
        return len(self.weights)

    @property
    def biases(self) -> np.ndarray:
        return self.bends[0]

    @property
    def log_sharpness(self) -> np.ndarray:
        return self.bends[1]

    @property
    def tilts(self) -> np.ndarray:
        return self.bends[2]

    @property
    def bent(self) -> set[int]:
        """The columns that feed a neuron."""
        return set(self.columns[self.weights.any(axis=0)].tolist())

    @property
    def linear(self) -> np.ndarray:
        """The slopes of the needles' linear terms, as outputs x `columns`."""
        return self.coef[:, self.coef.shape[1] - len(self.columns) :]

    def places(self, columns: np.ndarray) -> np.ndarray:
        """The positions of some of the model's columns among all of them."""
        return (np.reshape(columns, (-1, 1)) == self.columns).argmax(axis=1)

    def with_groups(self, hay: Haystack, groups: np.ndarray) -> "Candidate":
        """The model with these groups as needles too. New ones start with slopes of zero."""
        new = [g for g in dict.fromkeys(groups.tolist()) if g not in self.groups]
        if not new:
            return self
        columns = np.concatenate([self.columns, *map(hay.columns, new)])
        count = len(columns) - len(self.columns)
        coef = np.hstack([self.coef, np.zeros((len(self.coef), count))])
        weights = np.hstack([self.weights, np.zeros((self.neurons, count))])
        return Candidate((*self.groups, *new), columns, coef, weights, self.out, self.bends)

    def with_weight(self, hay: Haystack, neuron: int, column: int) -> "Candidate":
        """The model in which `column` also feeds `neuron`."""
        model = self.with_groups(hay, hay.group_of[[column]])
        weights = model.weights.copy()
        weights[neuron, model.columns == column] = _SEED_WEIGHT
        return replace(model, weights=weights)

    def with_neuron(
        self, hay: Haystack, columns: np.ndarray, weights: np.ndarray, bias: float, sharpness: float
    ) -> "Candidate":
        """The model with one more neuron, which bends where `weights . x + bias` is 0."""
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
        """The model without `groups`, the weights marked in `cut`, and neurons left with none."""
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
        """The model in which `sign * column` takes every role of the lone column at `place`."""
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
    """A model at its best parameters, and linearised there.

    Attributes:
        theta: The parameters in one vector, in the order of `kernels.ridges`.
        state: The scores, the gradient, the Jacobian and the Hessian at `theta`.
        deviance: The deviance, with the family's ridge penalty added.
        settled: Whether the fit converged.
        noise: The dispersion: the residual variance for least squares, and otherwise 1.
    """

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

    @property
    def regressors(self) -> np.ndarray:
        """The columns of the linearised model, without the intercept."""
        return self.state.jacobian[1:]

    @property
    def neuron_slopes(self) -> np.ndarray:
        """The derivative of each neuron in its input, as neurons x n."""
        return self.state.inside[BY_INPUT]

    @cached_property
    def jacobian(self) -> Jacobian:
        return _jacobian(self.state, self.theta)

    @cached_property
    def covariance(self) -> np.ndarray:
        """The inverse Hessian, which times `noise` is the covariance of `theta`."""
        hessian = self.state.hessian.copy()
        diagonal = hessian.reshape(-1)[:: len(hessian) + 1]
        diagonal += 1e-11 * diagonal + 1e-12
        diagonal[self.inner_start :] += self.noise / _BEND_PRIOR_VARIANCE
        return np.linalg.inv(hessian)


def polish(hay: Haystack, model: Candidate) -> Fit:
    """Refit to full precision. Failing that, go on until it converges to the usual tolerance."""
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
    owners, places = np.nonzero(model.weights)  # the neuron and the column of each weight
    outer = np.hstack([model.coef, model.out])
    inner = [model.biases, model.log_sharpness, model.weights[owners, places]]
    theta = np.concatenate([outer.ravel(), *inner])
    size = len(theta)
    inner_start = outer.size
    lower = np.full(size, -np.inf)
    upper = np.full(size, np.inf)
    penalty = np.zeros(size)
    penalty[:inner_start] = hay.response.ridge
    penalty[:inner_start:width] = min(hay.response.ridge, FAINT_RIDGE)  # the intercepts
    if neurons:
        along = model.weights @ terms[fixed : width - neurons]
        along /= np.linalg.norm(model.weights, axis=1, keepdims=True)
        along.sort(axis=1)
        biases, sharpness = inner_start + np.arange(2 * neurons).reshape(2, -1)
        # At least two rows lie on each side of a bend.
        lower[biases] = -along[:, -3]
        upper[biases] = -along[:, 2]
        lower[sharpness], upper[sharpness] = (_LOG_RELU,) * 2 if hay.relu else _LOG_SHARPNESS
        # The columns of a tilted neuron have their linear terms held at zero.
        tied = fixed + np.flatnonzero(model.weights[model.tilts != 0].any(axis=0))
        lower[tied] = upper[tied] = 0
        np.clip(theta, lower, upper, out=theta)
    state = Ridges(
        terms=terms,
        starts=np.searchsorted(owners, np.arange(neurons + 1)),
        inputs=places + fixed,
        tilts=model.tilts.copy(),
        lower=lower,
        upper=upper,
        penalty=penalty,
        inside=np.empty((3, neurons, n)),
        eta=np.empty((outputs, n)),
        gradient=np.empty((outputs, n)),
        jacobian=np.empty((width + size - inner_start, n)),
        hessian=np.zeros((size, size)),
        slope=np.zeros(size),
        damping=np.array([_DAMPING if neurons else _LINEAR_DAMPING]),
    )
    deviance, settled = _minimise(hay.response, state, theta, steps, tolerance)
    outer = theta[:inner_start].reshape(outer.shape)
    weights = np.zeros(model.weights.shape)
    weights[owners, places] = theta[inner_start + 2 * neurons :]
    biases, log_sharpness = theta[inner_start : inner_start + 2 * neurons].reshape(2, -1)
    bends = np.vstack([biases, log_sharpness, model.tilts])
    coef = outer[:, : width - neurons]
    out = outer[:, width - neurons :]
    fitted = Candidate(model.groups, model.columns, coef, weights, out, bends)
    noise = hay.response.dispersion(deviance, max(n - size, 1))
    return Fit(fitted, theta, state, deviance, settled, noise)


def _minimise(
    response: Likelihood, state: Ridges, theta: np.ndarray, steps: int, tolerance: float
) -> tuple[float, bool]:
    """Improve `theta` in place. Returns the penalised deviance, and whether it converged."""
    target = response.target
    if response.outputs == 1:
        steps_per_call = max(2, int(_CALL_WORK / state.jacobian.size / len(theta)))
        for done in range(0, steps, steps_per_call):
            last = min(done + steps_per_call, steps)
            deviance, settled = minimise(state, target, theta, done, last, tolerance)
            if settled:
                break
        return deviance, settled

    # With several outputs the kernel takes one step at a time, from the family's own Hessian.
    def advance(first: int, last: int) -> tuple[float, bool]:
        jacobian = _jacobian(state, theta)
        state.hessian[:] = response.gram(state.eta, jacobian, jacobian)
        state.slope[:] = jacobian.along(state.gradient)
        return minimise(state, target, theta, first, last, tolerance)

    minimise(state, target, theta, 0, 0, tolerance)  # no step: it only fills `state`
    for done in range(steps):
        before = theta.copy()
        deviance, settled = advance(done, done + 1)
        if settled:
            break
    if not np.allclose(theta, before, rtol=1e-14, atol=0):
        deviance, _ = advance(0, 0)  # the last step moved, so the Hessian is out of date
    return deviance, settled


def _jacobian(state: Ridges, theta: np.ndarray) -> Jacobian:
    """The derivatives of the scores in each element of `theta`."""
    outputs = len(state.eta)
    width = len(state.terms)
    neurons = len(state.tilts)
    if outputs == 1:
        return Jacobian.of(state.jacobian, 1)
    outer = Jacobian.of(state.terms, outputs)
    each = np.arange(neurons)
    # The neuron of each bias, each sharpness and each weight.
    owners = np.concatenate([each, each, each.repeat(np.diff(state.starts))])
    out = theta[: len(outer)].reshape(outputs, width)[:, width - neurons :]
    source = np.append(outer.source, np.arange(width, len(state.jacobian)))
    return Jacobian(state.jacobian, source, np.vstack([outer.mixing, out.T[owners]]))
