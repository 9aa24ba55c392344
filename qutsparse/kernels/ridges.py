"""Levenberg-Marquardt for a small model: a linear part plus ridge functions of the needles.

Neuron k adds bend(u), with u = w . x + b and w of unit length. At sharpness s and tilt t,

    bend(u) = (4 + s) / s^2 * (2 log cosh(s u / 2) + t s u).

With t = 0 that is the even part of softplus, which runs from u^2 at small s to |u| at large s. A
tilt of 1 or -1 adds the odd part back. The parameters `theta` are each output's coefficients of the
base rows and of the neurons, then each b, each log s, and the weights that are not zero.
"""

import math
from typing import NamedTuple

import numpy as np

from .activation import LOG2, soft_tail
from .jit import inner, kernel
from .losses import Target, deviance_gradient, hessian_product

# A sum of squares below this for each row, on a response of unit variance, is rounding error.
FLOOR = 1e-12
PROJECTION, BY_INPUT, BY_LOG_SHARPNESS = range(3)  # the layers of `Ridges.inside`
_ATTEMPTS = 12  # at one step, each with more damping
_LARGEST_LOG_STEP = 1.5  # in a sharpness, whose quadratic model holds only nearby
# The damping falls if a step gains this share of the predicted fall in deviance, and else rises.
_GOOD_GAIN_RATIO = 0.3


class Ridges(NamedTuple):
    """A model's shape and scratch space.

    `terms` holds the base rows and then the neurons' values. Neuron k reads the base rows
    `inputs[starts[k] : starts[k + 1]]`. `inside` holds each neuron's w . x, and its derivatives in
    u and in log s. `penalty` is each parameter's ridge, and `damping` lasts from call to call.

    `jacobian` holds the terms, then the scores' derivatives in the neurons' own parameters. With
    several outputs those lack the neuron's output weights, and the caller must fill `hessian` and
    `slope` for the deviance before each step.
    """

    terms: np.ndarray
    starts: np.ndarray
    inputs: np.ndarray
    tilts: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    penalty: np.ndarray
    inside: np.ndarray
    eta: np.ndarray
    gradient: np.ndarray
    jacobian: np.ndarray
    hessian: np.ndarray
    slope: np.ndarray
    damping: np.ndarray


@inner
def _evaluate(model: Ridges, target: Target, theta: np.ndarray) -> float:
    """The penalised deviance. Each neuron's weights are brought to unit length in `theta`."""
    terms = model.terms
    eta = model.eta
    neurons = len(model.tilts)
    n = eta.shape[1]
    inner_start = len(eta) * len(terms)
    weights = theta[inner_start + 2 * neurons :]
    for k in range(neurons):
        along = model.inside[PROJECTION, k]
        slope = model.inside[BY_INPUT, k]
        growth = model.inside[BY_LOG_SHARPNESS, k]
        norm = 0.0
        for e in range(model.starts[k], model.starts[k + 1]):
            norm += weights[e] * weights[e]
        for i in range(n):
            along[i] = 0.0
        for e in range(model.starts[k], model.starts[k + 1]):
            weights[e] /= math.sqrt(norm)
            weight = weights[e]
            column = terms[model.inputs[e]]
            for i in range(n):
                along[i] += weight * column[i]
        bias = theta[inner_start + k]
        s = math.exp(theta[inner_start + neurons + k])
        scale = (4 + s) / (s * s)
        power = 2 - s / (4 + s)
        tilt = model.tilts[k]
        value = terms[len(terms) - neurons + k]
        for i in range(n):
            z = s * (along[i] + bias)
            tail, chance = soft_tail(abs(z))
            bend = scale * (abs(z) + 2 * (tail - LOG2) + tilt * z)
            rise = scale * (math.copysign(2 * chance - 1, z) + tilt)
            value[i] = bend
            slope[i] = s * rise
            growth[i] = z * rise - power * bend
    for o in range(len(eta)):
        score = eta[o]
        for i in range(n):
            score[i] = 0.0
        for c in range(len(terms)):
            coefficient = theta[o * len(terms) + c]
            term = terms[c]
            for i in range(n):
                score[i] += coefficient * term[i]
    total = deviance_gradient(target, eta, model.gradient) + FLOOR * n
    for c in range(len(theta)):
        total += model.penalty[c] * theta[c] * theta[c]
    return total


@inner
def _linearise(model: Ridges, target: Target, theta: np.ndarray, curved: np.ndarray) -> None:
    """Fill the Jacobian, the Gauss-Newton Hessian and the downhill slope after `_evaluate`."""
    terms = model.terms
    jacobian = model.jacobian
    outputs, n = model.eta.shape
    neurons = len(model.tilts)
    width = len(model.terms)
    for c in range(width):
        row = jacobian[c]
        term = terms[c]
        for i in range(n):
            row[i] = term[i]
    for k in range(neurons):
        out = theta[width - neurons + k] if outputs == 1 else 1.0
        along = model.inside[PROJECTION, k]
        rise = model.inside[BY_INPUT, k]
        growth = model.inside[BY_LOG_SHARPNESS, k]
        by_bias = jacobian[width + k]
        by_sharpness = jacobian[width + neurons + k]
        for i in range(n):
            by_bias[i] = out * rise[i]
            by_sharpness[i] = out * growth[i]
        for e in range(model.starts[k], model.starts[k + 1]):
            row = jacobian[width + 2 * neurons + e]
            column = terms[model.inputs[e]]
            weight = theta[outputs * width + 2 * neurons + e]
            for i in range(n):
                row[i] = by_bias[i] * (column[i] - weight * along[i])
    if outputs == 1:
        hessian_product(target, model.eta, jacobian, curved)
        np.dot(jacobian, curved.T, model.hessian)
        for c in range(len(theta)):
            total = 0.0
            row = jacobian[c]
            gradient = model.gradient[0]
            for i in range(n):
                total += row[i] * gradient[i]
            model.slope[c] = total


@inner
def _penalise(model: Ridges, theta: np.ndarray) -> None:
    """Add the ridge penalty to the slope and the Hessian."""
    hessian = model.hessian
    neurons = len(model.tilts)
    inner_start = len(model.eta) * len(model.terms)
    first = inner_start + 2 * neurons
    for c in range(len(theta)):
        model.slope[c] -= model.penalty[c] * theta[c]
        hessian[c, c] += model.penalty[c]
    # The length of a neuron's weights changes nothing, so that direction gets a curvature here.
    for k in range(neurons):
        stiffness = hessian[inner_start + k, inner_start + k] + FLOOR
        for e in range(first + model.starts[k], first + model.starts[k + 1]):
            for f in range(first + model.starts[k], first + model.starts[k + 1]):
                hessian[e, f] += stiffness * theta[e] * theta[f]


@inner
def _solve(
    matrix: np.ndarray, extra: np.ndarray, slope: np.ndarray, factor: np.ndarray, step: np.ndarray
) -> None:
    """Solve (matrix + diag(extra)) step = slope by Cholesky's method."""
    size = len(slope)
    for a in range(size):
        row = factor[a]
        for b in range(a + 1):
            other = factor[b]
            total = matrix[a, b]
            for c in range(b):
                total -= row[c] * other[c]
            row[b] = total / other[b] if b < a else math.sqrt(max(total, 0.0) + extra[a])
        total = slope[a]
        for c in range(a):
            total -= row[c] * step[c]
        step[a] = total / row[a]
    for a in range(size - 1, -1, -1):
        step[a] /= factor[a, a]
        for c in range(a):
            step[c] -= factor[a, c] * step[a]


@kernel
def minimise(
    model: Ridges, target: Target, theta: np.ndarray, first: int, last: int, tolerance: float
) -> tuple[float, bool]:
    """Improve `theta` in place until a step gains less than `tolerance` in units of chi-square.

    It takes the steps from `first` up to `last`, and returns the penalised deviance and whether it
    settled. `model` is left linearised at `theta`.
    """
    size = len(theta)
    neurons = len(model.tilts)
    n = model.eta.shape[1]
    inner_start = len(model.eta) * len(model.terms)
    curved = np.empty(model.jacobian.shape)
    factor = np.empty((size, size))
    slope = model.slope
    extra = np.empty(size)
    step = np.empty(size)
    trial = np.empty(size)
    value = _evaluate(model, target, theta)
    damping = model.damping[0]
    settled = False
    for done in range(first, last + 1):
        _linearise(model, target, theta, curved)
        if len(model.eta) == 1 or done == first:
            _penalise(model, theta)
        if settled or done == last:
            break
        unit = value / n if target.least_squares else 1.0
        settled = True
        for attempt in range(_ATTEMPTS):
            for c in range(size):
                # Saturated probabilities have no curvature, so damping must not rest on it alone.
                extra[c] = damping * (model.hessian[c, c] + (not target.least_squares)) + FLOOR
                if c >= inner_start:
                    extra[c] += unit * (0.02 + 100 * damping)
                if (theta[c] <= model.lower[c] and slope[c] <= 0) or (
                    theta[c] >= model.upper[c] and slope[c] >= 0
                ):
                    extra[c] = 1e100  # holds the parameter at its bound
            _solve(model.hessian, extra, slope, factor, step)
            predicted = 0.0
            for c in range(size):
                predicted += step[c] * slope[c]
                if inner_start + neurons <= c < inner_start + 2 * neurons:
                    step[c] = min(max(step[c], -_LARGEST_LOG_STEP), _LARGEST_LOG_STEP)
                trial[c] = min(max(theta[c] + step[c], model.lower[c]), model.upper[c])
            if predicted < tolerance * unit and done + attempt > 0:
                if attempt == 0:
                    return value, True
                break
            tried = _evaluate(model, target, trial)
            if tried < value:
                settled = value - tried < tolerance * unit and done > 0
                damping *= 0.2 if value - tried > _GOOD_GAIN_RATIO * predicted else 2.0
                value = tried
                for c in range(size):
                    theta[c] = trial[c]
                break
            damping = max(6 * damping, 1e-4)
        if settled:
            _evaluate(model, target, theta)
    model.damping[0] = damping
    return value, settled
