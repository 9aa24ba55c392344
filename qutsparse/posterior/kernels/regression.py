"""The ridge regression of every column in a pool on the columns of the model.

It needs only their cross-products G, and a column enters or leaves by an update of rank one. With
A for the model's columns and D for their prior precisions, it keeps the inverse of G_AA + D.
"""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.jit import inner


class Regression(NamedTuple):
    """Only the first `size[0]` rows of `columns`, `inverse` and `slopes` are in use.

    Attributes:
        products: G. Its last rows and columns are the responses, if there are any.
        columns: A, in order.
        slopes: `inverse` times G_A, the coefficients of every column on the model's.
        left: What those leave of each column's sum of squares.
        shared: What they leave of each response's cross-product with each column.
    """

    products: np.ndarray
    size: np.ndarray
    columns: np.ndarray
    inverse: np.ndarray
    slopes: np.ndarray
    left: np.ndarray
    shared: np.ndarray


def empty_regression(products: np.ndarray, responses: int, capacity: int) -> Regression:
    return Regression(
        products=products,
        size=np.zeros(1, np.int64),
        columns=np.zeros(capacity, np.int64),
        inverse=np.zeros((capacity, capacity)),
        slopes=np.zeros((capacity, len(products))),
        left=products.diagonal().copy(),
        shared=products[len(products) - responses :].copy(),
    )


@inner
def _add_multiple(target: np.ndarray, multiple: float, source: np.ndarray) -> None:
    for j in range(len(target)):
        target[j] += multiple * source[j]


@inner
def _take_out(fit: Regression, row: np.ndarray, pivot: float) -> float:
    """Take `pivot` times the square of `row` from the cross-products that are left.

    Returns the fall in the responses' sum of squares.
    """
    for j in range(len(row)):
        fit.left[j] -= pivot * row[j] * row[j]
    fall = 0.0
    for response in range(len(fit.shared)):
        slope = row[len(row) - len(fit.shared) + response]
        _add_multiple(fit.shared[response], -pivot * slope, row)
        fall += pivot * slope * slope
    return fall


@inner
def _log_bayes_factor(fall: float, pivot: float, scale: float, noise: float, outputs: int) -> float:
    return fall / (2 * noise) - outputs / 2 * math.log(max(pivot * scale, 1.0))


@inner
def add_column(fit: Regression, column: int, scale: float, noise: float) -> float:
    """Put a column with the prior variance `scale` last. Returns its log Bayes factor."""
    size = fit.size[0]
    products = fit.products[column]
    row = fit.slopes[size]
    for j in range(len(row)):
        row[j] = products[j]
    for a in range(size):
        _add_multiple(row, -products[fit.columns[a]], fit.slopes[a])
    pivot = max(row[column], 0.0) + 1 / scale
    for j in range(len(row)):
        row[j] /= pivot

    edge = fit.inverse[size]
    for a in range(size):
        edge[a] = -fit.slopes[a, column] / pivot
    edge[size] = 1 / pivot
    for a in range(size):
        _add_multiple(fit.inverse[a, :size], edge[a] * pivot, edge)
        fit.inverse[a, size] = edge[a]
        _add_multiple(fit.slopes[a], edge[a] * pivot, row)
    fit.columns[size] = column
    fit.size[0] += 1
    return _log_bayes_factor(_take_out(fit, row, pivot), pivot, scale, noise, len(fit.shared))


@inner
def drop_column(fit: Regression, place: int, scale: float, noise: float) -> float:
    """Take out the model's column at `place`. Returns the log Bayes factor that it had."""
    size = fit.size[0]
    row = fit.slopes[place].copy()
    edge = fit.inverse[place].copy()
    pivot = 1 / edge[place]
    for a in range(size - 1):
        old = a + (a >= place)
        multiple = edge[old] * pivot
        source = fit.slopes[old]
        target = fit.slopes[a]
        for j in range(len(row)):
            target[j] = source[j] - multiple * row[j]
        for b in range(size - 1):
            other = b + (b >= place)
            fit.inverse[a, b] = fit.inverse[old, other] - multiple * edge[other]
        fit.columns[a] = fit.columns[old]
    fit.size[0] -= 1
    return _log_bayes_factor(-_take_out(fit, row, -pivot), pivot, scale, noise, len(fit.shared))


@inner
def residual_squares(fit: Regression) -> float:
    """The responses' residual sum of squares, with the ridge's penalty."""
    total = 0.0
    for response in range(len(fit.shared)):
        total += fit.left[len(fit.left) - 1 - response]
    return total
