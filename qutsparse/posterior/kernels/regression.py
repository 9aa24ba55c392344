"""The ridge regression of every column in a pool on the columns of the model.

It needs only their cross-products G, and a column enters or leaves by an update of rank one. With
A for the model's columns and D for their prior precisions, it keeps the inverse of G_AA + D.
"""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.jit import inner, multiply
from .algebra import add_multiple, copy

_FEW_ROWS = 12


class CrossProducts(NamedTuple):
    """G is `values * precisions * values'`. A row of it is worked out when it is first needed."""

    values: np.ndarray
    precisions: np.ndarray
    rows: np.ndarray
    known: np.ndarray
    weighted: np.ndarray
    one_row: np.ndarray

    @classmethod
    def allocate(cls, columns: int, precisions: np.ndarray) -> "CrossProducts":
        return cls(
            values=np.empty((columns, len(precisions)), precisions.dtype),
            precisions=precisions,
            rows=np.empty((columns, columns)),
            known=np.zeros(columns, bool),
            weighted=np.empty_like(precisions),
            one_row=np.empty(columns, precisions.dtype),
        )

    def work_out_first(self, count: int) -> None:
        """Compute the first `count` rows of G at once, in a third of the time of one by one."""
        if count > _FEW_ROWS:
            self.rows[:count] = self.values[:count] * self.precisions @ self.values.T
            self.known[:count] = True


class Regression(NamedTuple):
    """The state of the regression. Its first `size[0]` rows are in use, and the last is workspace.

    Attributes:
        columns: The model's columns A, in order.
        inverse: The inverse of G_AA + D.
        slopes: `inverse` times G_A, the coefficients of every column on the model's.
        left: Each column's residual sum of squares, x'Px.
        shared: Each response's residual cross-product with each column, x'Pr. The responses, if
            there are any, are the last columns.
    """

    size: np.ndarray
    columns: np.ndarray
    inverse: np.ndarray
    slopes: np.ndarray
    left: np.ndarray
    shared: np.ndarray

    @classmethod
    def allocate(cls, columns: int, responses: int, capacity: int) -> "Regression":
        return cls(
            size=np.zeros(1, np.int64),
            columns=np.zeros(capacity, np.int64),
            inverse=np.empty((capacity + 1, capacity)),
            slopes=np.empty((capacity + 1, columns)),
            left=np.empty(columns),
            shared=np.empty((responses, columns)),
        )


@inner
def start(fit: Regression, products: CrossProducts) -> None:
    """The regression on no column, once the `values` are in place."""
    precisions = products.precisions
    for column in range(len(fit.left)):
        values = products.values[column]
        total = precisions.dtype.type(0)
        for i in range(len(values)):
            total += precisions[i] * values[i] * values[i]
        fit.left[column] = total
    for response in range(len(fit.shared)):
        column = len(fit.left) - len(fit.shared) + response
        _need_row(products, column)
        copy(fit.shared[response], products.rows[column])


@inner
def _need_row(products: CrossProducts, column: int) -> None:
    if not products.known[column]:
        for i in range(len(products.weighted)):
            products.weighted[i] = products.precisions[i] * products.values[column, i]
        multiply(products.values, products.weighted, products.one_row)
        copy(products.rows[column], products.one_row)
        products.known[column] = True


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
        add_multiple(fit.shared[response], -pivot * slope, row)
        fall += pivot * slope * slope
    return fall


@inner
def _log_bayes_factor(fall: float, pivot: float, scale: float, noise: float, outputs: int) -> float:
    """(x'Pr)^2 / (2 sigma^2 (x'Px + 1 / s)) - log(1 + s x'Px) / 2, summed over the outputs.

    `pivot` is x'Px + 1 / s, `fall` is (x'Pr)^2 / `pivot`, `scale` is s and `noise` is sigma^2.
    """
    return fall / (2 * noise) - outputs / 2 * math.log(max(pivot * scale, 1.0))


@inner
def add_column(
    fit: Regression, products: CrossProducts, column: int, scale: float, noise: float
) -> float:
    """Put a column with the prior variance `scale` last. Returns its log Bayes factor."""
    size = fit.size[0]
    _need_row(products, column)
    row = fit.slopes[size]
    copy(row, products.rows[column])
    for a in range(size):
        add_multiple(row, -products.rows[column, fit.columns[a]], fit.slopes[a])
    pivot = max(row[column], 0.0) + 1 / scale
    for j in range(len(row)):
        row[j] /= pivot

    edge = fit.inverse[size]
    for a in range(size):
        edge[a] = -fit.slopes[a, column] / pivot
    edge[size] = 1 / pivot
    for a in range(size):
        add_multiple(fit.inverse[a, :size], edge[a] * pivot, edge)
        fit.inverse[a, size] = edge[a]
        add_multiple(fit.slopes[a], edge[a] * pivot, row)
    fit.columns[size] = column
    fit.size[0] += 1
    return _log_bayes_factor(_take_out(fit, row, pivot), pivot, scale, noise, len(fit.shared))


@inner
def drop_column(fit: Regression, place: int, scale: float, noise: float) -> float:
    """Take out the model's column at `place`. Returns the log Bayes factor that it had."""
    size = fit.size[0]
    row = fit.slopes[-1]
    edge = fit.inverse[-1]
    copy(row, fit.slopes[place])
    copy(edge[:size], fit.inverse[place])
    pivot = 1 / edge[place]
    for a in range(size - 1):
        old = a + (a >= place)
        multiple = edge[old] * pivot
        source = fit.slopes[old]
        target = fit.slopes[a]
        if old != a:  # a loop is vectorised only if its arrays are apart, or plainly the same
            copy(target, source)
        add_multiple(target, -multiple, row)
        for b in range(size - 1):
            other = b + (b >= place)
            fit.inverse[a, b] = fit.inverse[old, other] - multiple * edge[other]
        fit.columns[a] = fit.columns[old]
    fit.size[0] -= 1
    return _log_bayes_factor(-_take_out(fit, row, -pivot), pivot, scale, noise, len(fit.shared))


@inner
def isolate(fit: Regression, first: int, count: int, part: Regression) -> None:
    """Make `part` the regression on `count` of the model's columns, given all the others.

    Dropping them from it costs the same however large the model is.
    """
    part.size[0] = count
    for a in range(count):
        copy(part.slopes[a], fit.slopes[first + a])
        copy(part.inverse[a, :count], fit.inverse[first + a, first:])
    copy(part.left, fit.left)
    for response in range(len(fit.shared)):
        copy(part.shared[response], fit.shared[response])
