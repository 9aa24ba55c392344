"""Each family's deviance and its first two derivatives in the scores.

Scores `eta` have shape (outputs, n): one output, or one for each class of a multinomial. The
deviance is the weighted sum of squares for the Gaussian family and minus twice the log-likelihood
for the others (the partial likelihood with Efron's ties for Cox).
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inner, kernel

GAUSSIAN, BINOMIAL, MULTINOMIAL, COX = range(4)
FAMILY_CODES = {"gaussian": GAUSSIAN, "binomial": BINOMIAL, "multinomial": MULTINOMIAL, "cox": COX}
# Keeps a risk set's total positive when every score in it underflows.
_TINY = 1e-150


class Target(NamedTuple):
    """A response in the kernels' form. Build it with `make_target`.

    `y` (outputs x n) holds values, class indicators or event flags. For Cox, `order` sorts the
    rows by time and `ties` gives the offsets in `order` at which a new time starts.
    """

    family: int
    y: np.ndarray
    weights: np.ndarray
    order: np.ndarray
    ties: np.ndarray


def make_target(
    family: str,
    values: np.ndarray,
    weights: np.ndarray,
    status: np.ndarray | None = None,
    classes: int = 0,
) -> Target:
    order = ties = np.zeros(0, dtype=np.int64)
    y = values[None]
    if family == "multinomial":
        y = values == np.arange(classes or values.max() + 1)[:, None]
    elif status is not None:
        y, order = status[None], np.argsort(values, kind="stable").astype(np.int64)
        first = np.unique(values[order], return_index=True)[1]
        ties = np.append(first, len(values)).astype(np.int64)
    y, weights = np.array(y, dtype=float, order="C"), np.array(weights, dtype=float)
    return Target(FAMILY_CODES[family], y, weights, order, ties)


@inner
def _softmax(eta: np.ndarray, out: np.ndarray, i: int) -> float:
    """Row i's class probabilities into `out`. Returns the log of their normaliser."""
    top = eta[0, i]
    for k in range(len(eta)):
        top = max(top, eta[k, i])
    total = 0.0
    for k in range(len(eta)):
        out[k, i] = math.exp(eta[k, i] - top)
        total += out[k, i]
    for k in range(len(eta)):
        out[k, i] /= total
    return top + math.log(total)


@inner
def _risk_sets(target: Target, eta: np.ndarray, risk: np.ndarray, sums: np.ndarray) -> float:
    """Fill each row's weighted risk, and sums over each time's Efron steps; return the deviance.

    Step l of d tied events has the denominator D = (risk set) - f * (risk of the events), with
    f = l / d. With the events' mean weight m, the columns of `sums` total m / D, m f / D, m / D^2,
    m f / D^2 and m f^2 / D^2.
    """
    order, ties, w, event = target.order, target.ties, target.weights, target.y[0]
    top = eta[0, 0]
    for i in range(len(w)):
        top = max(top, eta[0, i])
    at_risk, loglik = _TINY, 0.0
    for t in range(len(ties) - 2, -1, -1):
        tied, count, mass = 0.0, 0, 0.0
        for place in range(ties[t], ties[t + 1]):
            i = order[place]
            risk[i] = w[i] * math.exp(eta[0, i] - top)
            at_risk += risk[i]
            if event[i] > 0:
                tied += risk[i]
                count += 1
                mass += w[i]
                loglik += w[i] * (eta[0, i] - top)
        for column in range(5):
            sums[t, column] = 0.0
        for step in range(count):
            f, mean = step / count, mass / count
            inverse = 1.0 / (at_risk - f * tied)
            loglik += mean * math.log(inverse)
            sums[t, 0] += mean * inverse
            sums[t, 1] += mean * f * inverse
            sums[t, 2] += mean * inverse * inverse
            sums[t, 3] += mean * f * inverse * inverse
            sums[t, 4] += mean * f * f * inverse * inverse
    return -2.0 * loglik


@kernel
def deviance_gradient(target: Target, eta: np.ndarray, gradient: np.ndarray) -> float:
    """The deviance. `gradient` receives minus the derivative of half of it: w * (y - mean)."""
    y, w = target.y, target.weights
    total = 0.0
    if target.family == GAUSSIAN:
        for i in range(len(w)):
            residual = y[0, i] - eta[0, i]
            gradient[0, i] = w[i] * residual
            total += w[i] * residual * residual
    elif target.family == BINOMIAL:
        for i in range(len(w)):
            sign = 2.0 * y[0, i] - 1.0
            margin = sign * eta[0, i]
            small = math.exp(-abs(margin))
            total += 2.0 * w[i] * (math.log1p(small) + max(-margin, 0.0))
            gradient[0, i] = w[i] * sign * (small if margin > 0 else 1.0) / (1.0 + small)
    elif target.family == MULTINOMIAL:
        for i in range(len(w)):
            normaliser = _softmax(eta, gradient, i)
            for k in range(len(y)):
                total += 2.0 * w[i] * y[k, i] * (normaliser - eta[k, i])
                gradient[k, i] = w[i] * (y[k, i] - gradient[k, i])
    else:
        risk, sums = np.empty(len(w)), np.empty((len(target.ties), 5))
        total = _risk_sets(target, eta, risk, sums)
        hazard = 0.0
        for t in range(len(target.ties) - 1):
            hazard += sums[t, 0]
            for place in range(target.ties[t], target.ties[t + 1]):
                i = target.order[place]
                gradient[0, i] = w[i] * y[0, i] - risk[i] * (hazard - y[0, i] * sums[t, 1])
    return total


@kernel
def curvature(target: Target, eta: np.ndarray, diagonal: np.ndarray) -> None:
    """The diagonal of the Hessian of half the deviance."""
    w = target.weights
    if target.family == GAUSSIAN:
        for i in range(len(w)):
            diagonal[0, i] = w[i]
    elif target.family == BINOMIAL:
        for i in range(len(w)):
            small = math.exp(-abs(eta[0, i]))
            diagonal[0, i] = w[i] * small / ((1.0 + small) * (1.0 + small))
    elif target.family == MULTINOMIAL:
        for i in range(len(w)):
            _softmax(eta, diagonal, i)
            for k in range(len(eta)):
                diagonal[k, i] *= w[i] * (1.0 - diagonal[k, i])
    else:
        risk, sums = np.empty(len(w)), np.empty((len(target.ties), 5))
        _risk_sets(target, eta, risk, sums)
        hazard = squares = 0.0
        for t in range(len(target.ties) - 1):
            hazard += sums[t, 0]
            squares += sums[t, 2]
            for place in range(target.ties[t], target.ties[t + 1]):
                i = target.order[place]
                event = target.y[0, i]
                second = squares - event * (2.0 * sums[t, 3] - sums[t, 4])
                value = risk[i] * (hazard - event * sums[t, 1] - risk[i] * second)
                diagonal[0, i] = max(value, 0.0)


@kernel
def hessian_product(target: Target, eta: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """The Hessian of half the deviance times each row of `vectors` (m x outputs * n)."""
    w = target.weights
    outputs, n = eta.shape
    work = np.empty((outputs, n))
    if target.family == COX:
        order, ties, event, risk = target.order, target.ties, target.y[0], work[0]
        sums, totals = np.empty((len(ties), 5)), np.empty((len(ties), 2))
        _risk_sets(target, eta, risk, sums)
        for m in range(len(vectors)):
            v, at_risk = vectors[m], 0.0
            for t in range(len(ties) - 2, -1, -1):
                tied = 0.0
                for place in range(ties[t], ties[t + 1]):
                    i = order[place]
                    at_risk += risk[i] * v[i]
                    tied += event[i] * risk[i] * v[i]
                totals[t, 0] = at_risk * sums[t, 2] - tied * sums[t, 3]
                totals[t, 1] = at_risk * sums[t, 3] - tied * sums[t, 4]
            hazard = mean = 0.0
            for t in range(len(ties) - 1):
                hazard += sums[t, 0]
                mean += totals[t, 0]
                for place in range(ties[t], ties[t + 1]):
                    i = order[place]
                    own = v[i] * sums[t, 1] - totals[t, 1]
                    out[m, i] = risk[i] * (v[i] * hazard - mean - event[i] * own)
    elif target.family == MULTINOMIAL:
        for i in range(n):
            _softmax(eta, work, i)
        for m in range(len(vectors)):
            for i in range(n):
                mean = 0.0
                for k in range(outputs):
                    mean += work[k, i] * vectors[m, k * n + i]
                for k in range(outputs):
                    out[m, k * n + i] = w[i] * work[k, i] * (vectors[m, k * n + i] - mean)
    else:
        curvature(target, eta, work)
        for m in range(len(vectors)):
            for i in range(n):
                out[m, i] = work[0, i] * vectors[m, i]
