"""A term's coefficients under a likelihood, when the rest of the model makes room for them.

As a term's coefficients grow, those of the other terms and the background give up what they share
with it, as they would in least squares. That change of variables is a shear, whose Jacobian is 1,
and it makes the term's coefficients nearly independent of the others.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...kernels.coordinate import dot
from ...kernels.jit import inner
from ...kernels.losses import Target, deviance_gradient, hessian_product

_NEWTON_STEPS = 20
_TAIL_DOF = 4.0  # the proposal is a t law, since the posterior is skewed where classes separate


class Scores(NamedTuple):
    """A sum of terms s (free outputs x n) moves the scores by `contrasts' s * row_scales`.

    Attributes:
        columns: The pool's columns along the `axes`, followed by what those leave of them.
        axes: The covariates' and the background's directions, one to a row.
        information: What a row is taken to tell. It shapes the moves, and not the posterior.
        precisions: 1 / (1 / information + the prior variance), along each axis.
        prior_precisions: One over that variance, or 0 along an axis that has none.
    """

    target: Target
    contrasts: np.ndarray
    row_scales: np.ndarray
    columns: np.ndarray
    axes: np.ndarray
    information: float
    precisions: np.ndarray
    prior_precisions: np.ndarray


class Coefficients(NamedTuple):
    """Those of the model's columns and of the axes (each x free outputs), and the scores `eta`."""

    of_terms: np.ndarray
    of_axes: np.ndarray
    eta: np.ndarray


class Shear(NamedTuple):
    """What one unit of each of a term's columns does to the other terms, axes and scores.

    `jacobian` has a row for each coefficient b of the term, whose log prior is
    `pull' b - b' precision b / 2` in each output, with that of the others as they follow.
    """

    of_terms: np.ndarray
    of_axes: np.ndarray
    jacobian: np.ndarray
    precision: np.ndarray
    pull: np.ndarray


class Laplace(NamedTuple):
    """The mode of a term's coefficients, and Cholesky's factor of the curvature there."""

    mode: np.ndarray
    factor: np.ndarray


@inner
def shear_of(scores: Scores, own: np.ndarray, others: np.ndarray, slopes: np.ndarray) -> Shear:
    """That of the pool's columns `own`, which have these `slopes` on the model's `others`."""
    rank, n = scores.axes.shape
    outputs, classes = scores.contrasts.shape
    size = len(own) * outputs
    shear = Shear(
        np.empty((len(own), len(others))),
        np.empty((len(own), rank)),
        np.empty((size, classes * n)),
        np.zeros((size, size)),
        np.zeros(size),
    )
    for c in range(len(own)):
        residual = scores.columns[own[c]].copy()
        for a in range(len(others)):
            shear.of_terms[c, a] = -slopes[a, own[c]]
            slope = np.float32(slopes[a, own[c]])
            other = scores.columns[others[a]]
            for i in range(len(residual)):
                residual[i] -= slope * other[i]
        for axis in range(rank):
            kept = residual[axis] * scores.precisions[axis] / scores.information
            shear.of_axes[c, axis] = kept - residual[axis]
            residual[axis] = kept
        along_axes = np.dot(residual[:rank], scores.axes)
        for output in range(outputs):
            for k in range(classes):
                row = shear.jacobian[c * outputs + output, k * n :]
                contrast = scores.contrasts[output, k]
                for i in range(n):
                    row[i] = contrast * scores.row_scales[i] * (along_axes[i] + residual[rank + i])
    return shear


@inner
def move(coefficients: Coefficients, shear: Shear, coef: np.ndarray, sign: float) -> None:
    """Make room for a term with the coefficients `coef`, or with a sign of -1 take that back."""
    outputs = coefficients.of_axes.shape[1]
    eta = coefficients.eta.reshape(-1)
    for place in range(len(coef)):
        c, output = divmod(place, outputs)
        amount = sign * coef[place]
        for a in range(shear.of_terms.shape[1]):
            coefficients.of_terms[a, output] += amount * shear.of_terms[c, a]
        for axis in range(shear.of_axes.shape[1]):
            coefficients.of_axes[axis, output] += amount * shear.of_axes[c, axis]
        row = shear.jacobian[place]
        for i in range(len(eta)):
            eta[i] += amount * row[i]


@inner
def _add_normal_prior(
    shear: Shear, changes: np.ndarray, values: np.ndarray, precisions: np.ndarray
) -> None:
    """That of coefficients which have these `values`, and follow the term by `changes`."""
    outputs = values.shape[1]
    for a in range(changes.shape[1]):
        for c in range(len(changes)):
            weighted = precisions[a] * changes[c, a]
            for output in range(outputs):
                place = c * outputs + output
                shear.pull[place] -= weighted * values[a, output]
                for d in range(len(changes)):
                    shear.precision[place, d * outputs + output] += weighted * changes[d, a]


@inner
def set_prior(
    shear: Shear, base: Coefficients, of_terms: np.ndarray, of_axes: np.ndarray, scale: float
) -> None:
    """`of_terms` and `of_axes` are the others' prior precisions, and `base` is without the term."""
    _add_normal_prior(shear, shear.of_terms, base.of_terms, of_terms)
    _add_normal_prior(shear, shear.of_axes, base.of_axes, of_axes)
    for place in range(len(shear.pull)):
        shear.precision[place, place] += 1 / scale


@inner
def log_density(
    target: Target,
    shear: Shear,
    base: np.ndarray,
    coef: np.ndarray,
    eta: np.ndarray,
    out: np.ndarray,
) -> float:
    """The log of likelihood times prior. `eta` gets the scores, and `out` the gradient in them."""
    flat = eta.reshape(-1)
    flat_base = base.reshape(-1)
    for i in range(len(flat)):
        flat[i] = flat_base[i]
    total = 0.0
    for a in range(len(coef)):
        row = shear.jacobian[a]
        for i in range(len(flat)):
            flat[i] += coef[a] * row[i]
        total += coef[a] * (shear.pull[a] - dot(shear.precision[a], coef) / 2)
    return total - deviance_gradient(target, eta, out) / 2


@inner
def _factorise(matrix: np.ndarray) -> None:
    """Cholesky's factor L, in place of the lower triangle."""
    for a in range(len(matrix)):
        for b in range(a + 1):
            value = matrix[a, b] - dot(matrix[a, :b], matrix[b, :b])
            matrix[a, b] = value / matrix[b, b] if b < a else math.sqrt(max(value, 1e-12))


@inner
def _back_substitute(factor: np.ndarray, values: np.ndarray) -> None:
    """Solve L' x = values, in place."""
    for a in range(len(values) - 1, -1, -1):
        values[a] /= factor[a, a]
        for b in range(a):
            values[b] -= factor[a, b] * values[a]


@inner
def laplace_of(target: Target, shear: Shear, base: np.ndarray, settled: float) -> Laplace:
    """By Newton's method from zero, so that it does not depend on where the chain is.

    A step that promises less chi-square than `settled` is the last.
    """
    size = len(shear.pull)
    mode = np.zeros(size)
    step = np.zeros(size)
    factor = np.zeros((size, size))
    eta = np.empty(base.shape)
    gradient = np.empty(base.shape)
    curved = np.empty(shear.jacobian.shape)
    best = -np.inf
    for _ in range(_NEWTON_STEPS):
        value = log_density(target, shear, base, mode, eta, gradient)
        if not value >= best:
            for a in range(size):
                step[a] /= 2
                mode[a] -= step[a]
            continue
        best = value
        hessian_product(target, eta, shear.jacobian, curved)
        np.dot(curved, shear.jacobian.T, factor)
        for a in range(size):
            for b in range(a + 1):
                factor[a, b] += shear.precision[a, b]
        _factorise(factor)
        for a in range(size):
            slope = dot(shear.jacobian[a], gradient.reshape(-1))
            slope += shear.pull[a] - dot(shear.precision[a], mode)
            step[a] = (slope - dot(factor[a, :a], step)) / factor[a, a]
        promised = dot(step, step)
        _back_substitute(factor, step)
        for a in range(size):
            mode[a] += step[a]
        if promised < settled:
            break
    return Laplace(mode, factor)


@inner
def draw_coefficients(laplace: Laplace, rng: Any) -> np.ndarray:
    coef = np.empty(len(laplace.mode))
    spread = math.sqrt(_TAIL_DOF / rng.chisquare(_TAIL_DOF))
    for a in range(len(coef)):
        coef[a] = spread * rng.standard_normal()
    _back_substitute(laplace.factor, coef)
    for a in range(len(coef)):
        coef[a] += laplace.mode[a]
    return coef


@inner
def log_weight(
    target: Target, shear: Shear, base: np.ndarray, laplace: Laplace, coef: np.ndarray, scale: float
) -> float:
    """The log of likelihood times prior, over the density with which `coef` is proposed.

    Its exponential is an unbiased estimate of the marginal likelihood with the term.
    """
    size = len(coef)
    distance = 0.0
    proposal = math.lgamma((_TAIL_DOF + size) / 2) - math.lgamma(_TAIL_DOF / 2)
    proposal -= size / 2 * math.log(_TAIL_DOF * math.pi)
    for a in range(size):
        whitened = 0.0
        for b in range(a, size):
            whitened += laplace.factor[b, a] * (coef[b] - laplace.mode[b])
        distance += whitened**2
        proposal += math.log(laplace.factor[a, a])
    proposal -= (_TAIL_DOF + size) / 2 * math.log(1 + distance / _TAIL_DOF)
    density = log_density(target, shear, base, coef, np.empty(base.shape), np.empty(base.shape))
    return density - size / 2 * math.log(2 * math.pi * scale) - proposal
