"""A term's coefficients under a likelihood, when the rest of the model makes room for them.

As a term's coefficients grow, those of the other terms and the background give up what they share
with it, as they would in least squares. That change of variables is a shear, whose Jacobian is 1,
and it makes the term's coefficients nearly independent of the others.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.jit import inner, multiply
from .algebra import add_multiple
from .laplace import Directions
from .pools import Pool, width
from .regression import Regression
from .scores import Coefficients, Scores


class Sharing(NamedTuple):
    """How the pool's columns share with the background.

    Attributes:
        information: The information assumed for a row. It shapes the moves, not the posterior.
        kept: The part of a column along each axis that the background does not take up, which is
            1 / (1 + information * the prior variance).
        prior_precisions: One over that variance, or 0 along an axis that has none.
        in_rows: Each column less what the background takes up, for those that are `known`.
        vector: Workspace for a column along the axes, followed by a value for each row.
    """

    information: float
    kept: np.ndarray
    prior_precisions: np.ndarray
    in_rows: np.ndarray
    known: np.ndarray
    vector: np.ndarray


class Shear(NamedTuple):
    """What one unit of each of a term's columns does to the other terms and to the axes.

    The `directions` are those of the term's coefficients `coef`, a column's outputs side by side.
    Their prior includes that of the other coefficients, as those follow.
    """

    of_terms: np.ndarray
    of_axes: np.ndarray
    directions: Directions
    coef: np.ndarray

    @classmethod
    def allocate(cls, widest: int, capacity: int, scores: Scores) -> "Shear":
        size = widest * len(scores.contrasts)
        return cls(
            of_terms=np.empty((widest, capacity)),
            of_axes=np.empty((widest, len(scores.axes))),
            directions=Directions.allocate(size, scores.offset.size),
            coef=np.empty(size),
        )


@inner
def set_shear(
    scores: Scores,
    sharing: Sharing,
    values: np.ndarray,
    fit: Regression,
    pool: Pool,
    term: int,
    shear: Shear,
) -> None:
    """Compute the shear of one of the pool's terms, beside the model in `fit`.

    `values` holds each column's coordinates along the axes, followed by its residual from them.
    """
    rank, n = scores.axes.shape
    outputs, classes = scores.contrasts.shape
    size = fit.size[0]
    first = pool.starts[term]
    for c in range(width(pool, term)):
        of_axes = shear.of_axes[c]
        in_rows = shear.directions.jacobian[c * outputs + outputs - 1, (classes - 1) * n :]
        for axis in range(rank):
            of_axes[axis] = 0.0
        for i in range(n):
            in_rows[i] = 0.0
        for a in range(size + 1):
            column = fit.columns[a] if a < size else first + c
            slope = -fit.slopes[a, first + c] if a < size else 1.0
            if a < size:
                shear.of_terms[c, a] = slope
            _need_rows(scores, sharing, values, column)
            add_multiple(of_axes, slope, values[column])
            add_multiple(in_rows, slope, sharing.in_rows[column])
        for axis in range(rank):
            of_axes[axis] *= sharing.kept[axis] - 1
        for i in range(n):
            in_rows[i] *= scores.row_scales[i]
        for output in range(outputs if classes > 1 else 0):  # which ends with `in_rows` itself
            for k in range(classes):
                row = shear.directions.jacobian[c * outputs + output, k * n :]
                contrast = scores.contrasts[output, k]
                for i in range(n):
                    row[i] = contrast * in_rows[i]


@inner
def _need_rows(scores: Scores, sharing: Sharing, values: np.ndarray, column: int) -> None:
    if not sharing.known[column]:
        rank = len(scores.axes)
        for axis in range(rank):
            sharing.vector[axis] = sharing.kept[axis] * values[column, axis]
        multiply(sharing.vector[:rank], scores.axes, sharing.in_rows[column])
        add_multiple(sharing.in_rows[column], 1.0, values[column, rank:])
        sharing.known[column] = True


@inner
def move(state: Coefficients, shear: Shear, count: int, others: int, sign: float) -> None:
    """Apply the shear of a term with `count` columns to the state. A `sign` of -1 undoes it."""
    outputs = len(state.of_axes)
    classes, n = state.eta.shape
    for c in range(count):
        for output in range(outputs):
            place = c * outputs + output
            amount = sign * shear.coef[place]
            for a in range(others):
                state.of_terms[a, output] += amount * shear.of_terms[c, a]
            add_multiple(state.of_axes[output], amount, shear.of_axes[c])
            for k in range(classes):
                add_multiple(state.eta[k], amount, shear.directions.jacobian[place, k * n :])


@inner
def set_prior(
    shear: Shear,
    count: int,
    variance: float,
    base: Coefficients,
    of_terms: np.ndarray,
    sharing: Sharing,
) -> None:
    """Compute the normal prior of the term's coefficients along its shear.

    It includes the priors of the coefficients that move with them. `of_terms` are the other terms'
    prior precisions, and `base` is the state without the term.
    """
    of_axes = sharing.prior_precisions
    outputs = len(base.of_axes)
    precision = shear.directions.precision
    for c in range(count):
        for output in range(outputs):
            pull = _weighted_dot(of_axes, shear.of_axes[c], base.of_axes[output])
            for a in range(len(of_terms)):
                pull += of_terms[a] * shear.of_terms[c, a] * base.of_terms[a, output]
            shear.directions.pull[c * outputs + output] = -pull
        for d in range(count):
            shared = _weighted_dot(of_axes, shear.of_axes[c], shear.of_axes[d])
            shared += _weighted_dot(of_terms, shear.of_terms[c], shear.of_terms[d])
            for output in range(outputs):
                precision[c * outputs + output, d * outputs + output] = shared + (c == d) / variance


@inner
def _weighted_dot(weights: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * left[k] * right[k]
    return total
