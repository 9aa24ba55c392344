"""Laplace's approximation for a few coefficients b, which move the scores by `b' jacobian`."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.coordinate import dot
from ...kernels.jit import inner
from ...kernels.losses import Target, deviance_gradient, hessian_product
from .algebra import add_multiple, back_substitute, copy, factorise
from .random import chi_square, normal

_NEWTON_STEPS = 20
_TAIL_DOF = 4.0  # the proposal has t tails, since the posterior is skewed where classes separate


class Directions(NamedTuple):
    """How b moves the scores, and its log prior `pull' b - b' precision b / 2`.

    The arrays are allocated for the widest term, so only their first rows may be in use.
    """

    jacobian: np.ndarray
    precision: np.ndarray
    pull: np.ndarray

    @classmethod
    def allocate(cls, most: int, scores: int) -> "Directions":
        return cls(np.empty((most, scores)), np.zeros((most, most)), np.zeros(most))


class Laplace(NamedTuple):
    """The `mode` of b, and the Cholesky `factor` of the curvature there. The rest is workspace."""

    mode: np.ndarray
    factor: np.ndarray
    step: np.ndarray
    eta: np.ndarray
    gradient: np.ndarray
    curved: np.ndarray

    @classmethod
    def allocate(cls, most: int, shape: tuple[int, ...]) -> "Laplace":
        return cls(
            mode=np.empty(most),
            factor=np.empty((most, most)),
            step=np.empty(most),
            eta=np.empty(shape),
            gradient=np.empty(shape),
            curved=np.empty((most, math.prod(shape))),
        )


@inner
def log_density(
    target: Target, along: Directions, base: np.ndarray, coef: np.ndarray, laplace: Laplace
) -> float:
    """Return the log of likelihood times prior, and leave the scores and gradient in `laplace`."""
    n = base.shape[1]
    for k in range(len(base)):
        copy(laplace.eta[k], base[k])
        for a in range(len(coef)):
            add_multiple(laplace.eta[k], coef[a], along.jacobian[a, k * n :])
    total = -deviance_gradient(target, laplace.eta, laplace.gradient) / 2
    for a in range(len(coef)):
        total += coef[a] * (along.pull[a] - dot(coef, along.precision[a]) / 2)
    return total


@inner
def find_mode(
    target: Target, along: Directions, size: int, base: np.ndarray, settled: float, laplace: Laplace
) -> None:
    """Find the mode by Newton's method from zero, so that it does not depend on a chain's state.

    It stops after a step whose squared Newton decrement, a chi-square, is below `settled`.
    """
    mode = laplace.mode[:size]
    step = laplace.step[:size]
    factor = laplace.factor
    n = base.shape[1]
    for a in range(size):
        mode[a] = 0.0
        step[a] = 0.0
    best = -np.inf
    for _ in range(_NEWTON_STEPS):
        value = log_density(target, along, base, mode, laplace)
        if not value >= best:
            for a in range(size):
                step[a] /= 2
                mode[a] -= step[a]
            continue
        best = value
        hessian_product(target, laplace.eta, along.jacobian[:size], laplace.curved[:size])
        for a in range(size):
            for b in range(a + 1):
                factor[a, b] = dot(laplace.curved[a], along.jacobian[b]) + along.precision[a, b]
        factorise(factor, size)
        squared_decrement = 0.0
        for a in range(size):
            slope = along.pull[a] - dot(mode, along.precision[a])
            for k in range(len(base)):
                slope += dot(laplace.gradient[k], along.jacobian[a, k * n :])
            step[a] = (slope - dot(factor[a, :a], step)) / factor[a, a]
            squared_decrement += step[a] * step[a]
        back_substitute(factor, step)
        add_multiple(mode, 1.0, step)
        if squared_decrement < settled:
            break


@inner
def draw_about_mode(laplace: Laplace, coef: np.ndarray, stream: np.ndarray) -> None:
    """Draw `coef` from a multivariate t at the mode, with the inverse curvature as its scale."""
    spread = math.sqrt(_TAIL_DOF / chi_square(stream, _TAIL_DOF))
    for a in range(len(coef)):
        coef[a] = spread * normal(stream)
    back_substitute(laplace.factor, coef)
    add_multiple(coef, 1.0, laplace.mode)


@inner
def log_proposal(laplace: Laplace, coef: np.ndarray) -> float:
    """The log of the density with which `draw_about_mode` gives `coef`."""
    size = len(coef)
    distance = 0.0
    total = math.lgamma((_TAIL_DOF + size) / 2) - math.lgamma(_TAIL_DOF / 2)
    total -= size / 2 * math.log(_TAIL_DOF * math.pi)
    for a in range(size):
        whitened = 0.0
        for b in range(a, size):
            whitened += laplace.factor[b, a] * (coef[b] - laplace.mode[b])
        distance += whitened * whitened
        total += math.log(laplace.factor[a, a])
    return total - (_TAIL_DOF + size) / 2 * math.log(1 + distance / _TAIL_DOF)
