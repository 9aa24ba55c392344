"""The log marginal likelihood of a few columns, whose coefficients have normal priors.

It is exact for least squares, and Laplace's approximation for the other families.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inner
from .losses import Target, deviance_gradient, hessian_product

_NEWTON_STEPS, _HALVINGS = 50, 30
# A Newton step that promises less chi-square than `settled` is taken on trust. That is the square
# of the rows over this many, since more rows make the likelihood more nearly quadratic.
_QUADRATIC_ROWS, _LEAST_SETTLED, _MOST_SETTLED = 600, 0.01, 1.0
_VAGUE = 1e-4  # the prior precision of the coefficients that are in every model


class Glm(NamedTuple):
    """What Laplace's approximation needs.

    Attributes:
        fixed: The columns that are in every model.
        unweight: Takes a column, which comes multiplied by the root of the weights, back.
        noise: The variance of a row's working response, which is the unit of the prior scales.
    """

    target: Target
    fixed: np.ndarray
    unweight: np.ndarray
    noise: float


@inner
def extend_factor(factor: np.ndarray, solved: np.ndarray, start: int, stop: int) -> float:
    """Carry the Cholesky factor L of A, and L^-1 b, from row `start` to `stop`, in place.

    Those rows of `factor` hold A's, and those of `solved` hold b's. Returns half of log det A.
    """
    for a in range(start, stop):
        row = factor[a]
        for b in range(a + 1):
            value, other = row[b], factor[b]
            for c in range(b):
                value -= row[c] * other[c]
            row[b] = value / other[b] if b < a else math.sqrt(max(value, 1e-12))
        for k in range(solved.shape[1]):
            value = solved[a, k]
            for b in range(a):
                value -= row[b] * solved[b, k]
            solved[a, k] = value / row[a]
    total, product = 0.0, 1.0
    for a in range(stop):
        product *= factor[a, a]
        if a % 8 == 7 or a == stop - 1:
            total, product = total + math.log(product), 1.0
    return total


@inner
def back_substitute(factor: np.ndarray, solved: np.ndarray, count: int) -> None:
    """From L^-1 b to A^-1 b, in place."""
    for a in range(count - 1, -1, -1):
        for k in range(solved.shape[1]):
            solved[a, k] /= factor[a, a]
            for b in range(a):
                solved[b, k] -= factor[a, b] * solved[a, k]


@inner
def laplace(
    glm: Glm, columns: np.ndarray, variances: np.ndarray, coef: np.ndarray, gradient: np.ndarray
) -> float:
    """The evidence for `columns`, of which the last have these prior `variances` in noise units.

    `coef` (columns x outputs) is the start and becomes the mode, where `gradient` is taken.
    """
    (count, n), outputs = columns.shape, coef.shape[1]
    size, fixed = count * outputs, count - len(variances)
    theta, precision = coef.reshape(size), np.empty(size)
    jacobian, curved = np.zeros((size, outputs * n)), np.empty((size, outputs * n))
    evidence = 0.0
    for a in range(size):
        column, k = a // outputs, a % outputs
        precision[a] = _VAGUE if column < fixed else 1 / (glm.noise * variances[column - fixed])
        evidence += 0.5 * math.log(precision[a])
        source, row = columns[column], jacobian[a, k * n : (k + 1) * n]
        for i in range(n):
            row[i] = source[i]
    eta, hessian, step = np.empty((outputs, n)), np.empty((size, size)), np.zeros((size, 1))
    best, gain, half_logdet, halvings, steps = np.inf, 0.0, 0.0, 0, 0
    settled = min(max((n / _QUADRATIC_ROWS) ** 2, _LEAST_SETTLED), _MOST_SETTLED)
    while steps < _NEWTON_STEPS and halvings < _HALVINGS:
        np.dot(theta, jacobian, eta.reshape(outputs * n))
        value = deviance_gradient(glm.target, eta, gradient)
        for a in range(size):
            value += precision[a] * theta[a] ** 2
        if not value <= best:
            for a in range(size):
                step[a, 0] /= 2
                theta[a] -= step[a, 0]
            halvings += 1
            continue
        best, halvings, steps = value, 0, steps + 1
        hessian_product(glm.target, eta, jacobian, curved)
        np.dot(columns, curved.reshape(size * outputs, n).T, hessian.reshape(count, -1))
        factor = np.empty((size, size))
        products = hessian.reshape(count, size, outputs)
        np.dot(jacobian, gradient.reshape(outputs * n), step.reshape(size))
        for a in range(size):
            for b in range(a + 1):
                factor[a, b] = products[a // outputs, b, a % outputs]
            factor[a, a] += precision[a]
            step[a, 0] -= precision[a] * theta[a]
        half_logdet, gain = extend_factor(factor, step, 0, size), 0.0
        for a in range(size):
            gain += step[a, 0] ** 2
        back_substitute(factor, step, size)
        for a in range(size):
            theta[a] += step[a, 0]
        if gain < settled:
            for a in range(size):
                for k in range(outputs):
                    for i in range(n):
                        gradient[k, i] -= step[a, 0] * curved[a, k * n + i]
            break
    return evidence - 0.5 * (best - min(gain, settled)) - half_logdet
