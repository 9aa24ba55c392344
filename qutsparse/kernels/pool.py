"""A pool of terms laid out for scoring, and the evidence for a model made from it.

A term is a block of columns whose coefficients share one prior variance. Terms come largest first,
and the pool holds every term's first column, then every second one, and so on. A sum over each
term's columns is then a few passes along contiguous memory.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .evidence import extend_factor, laplace
from .jit import inner

f32 = np.float32
_SPARE_SLOTS = 160  # products are kept for this many columns beyond two full models


class Terms(NamedTuple):
    """Term t is `size[t]` rows of `columns` from `first[t]`, with these log prior odds."""

    columns: np.ndarray
    first: np.ndarray
    size: np.ndarray
    log_prior: np.ndarray


class Data(NamedTuple):
    """The response and its priors.

    Attributes:
        y: Outputs x n. For a likelihood it is the null gradient, which serves only proposals.
        free: The outputs that are free.
        rows: The free values in `y`, times what each is worth.
        scales: The prior variances that a term may have, over the noise's.
        typical_prior: The chance that each is the typical one.
        scale_prior: For each typical scale, the chance that a term has each scale.
        roots: For each covariance that the noise may have, the roots of the rows' precisions.
        root_logs: The log prior chance of each, less half of its log determinant.
    """

    y: np.ndarray
    free: float
    rows: float
    scales: np.ndarray
    typical_prior: np.ndarray
    scale_prior: np.ndarray
    roots: np.ndarray
    root_logs: np.ndarray


class Pool(NamedTuple):
    """Column a of the pool's term t is the row `layers[a] + t` of `values`.

    A column that has been in a model has a `slot`, under which its products are kept: with the
    response (`along`), with other such columns (`gram`) and with the whole pool (`crossed`).
    """

    size: np.ndarray
    layers: np.ndarray
    values: np.ndarray
    squares: np.ndarray
    y: np.ndarray
    y_products: np.ndarray
    slot: np.ndarray
    used: np.ndarray
    along: np.ndarray
    gram: np.ndarray
    crossed: np.ndarray
    coef: np.ndarray


class Work(NamedTuple):
    """The model last fitted, a column to a row. `totals` are y'y and the residual's part of it."""

    places: np.ndarray
    variances: np.ndarray
    factor: np.ndarray
    solved: np.ndarray
    gradient: np.ndarray
    totals: np.ndarray
    projected: np.ndarray
    scratch: np.ndarray
    modes: np.ndarray


@inner
def make_pool(terms: Terms, chosen: np.ndarray, data: Data, noise: int, most: int) -> Any:
    """The pool of the `chosen` terms, and room to work on models of `most` terms."""
    (outputs, n), count, root = data.y.shape, len(chosen), data.roots[noise]
    size, deepest, widest = np.empty(count, np.int64), terms.size[0], 0
    layers = np.zeros(deepest + 1, np.int64)
    for t in range(count):
        size[t] = terms.size[chosen[t]]
        widest += size[t] if t < most else 0
        for a in range(size[t]):
            layers[a + 1] += 1
    for a in range(deepest):
        layers[a + 1] += layers[a]
    width, slots = layers[deepest], 2 * widest + _SPARE_SLOTS
    values, squares = np.empty((width, n), f32), np.empty(width, f32)
    for t in range(count):
        for a in range(size[t]):
            source = terms.columns[terms.first[chosen[t]] + a]
            row = values[layers[a] + t]
            total = f32(0)
            for i in range(n):
                row[i] = source[i] * root[i]
                total += row[i] * row[i]
            squares[layers[a] + t] = total
    y, single, totals = np.empty((outputs, n)), np.empty(n, f32), np.zeros(2)
    y_products = np.empty((outputs, width), f32)
    for k in range(outputs):
        for i in range(n):
            y[k, i] = single[i] = data.y[k, i] * root[i]
            totals[0] += y[k, i] ** 2
        np.dot(values, single, y_products[k])
    kept = np.empty((slots, outputs)), np.empty((slots, slots)), np.empty((slots, width), f32)
    slot, used, coef = np.full(width, -1), np.zeros(1, np.int64), np.zeros((slots + n, outputs))
    pool = Pool(size, layers, values, squares, y, y_products, slot, used, *kept, coef)
    model = np.empty(widest, np.int64), np.empty(widest), np.empty((widest, widest))
    room = np.empty((widest, width), f32), np.empty((4, width), f32), np.empty(coef.shape)
    return pool, Work(*model, np.empty((widest, outputs)), np.empty((outputs, n)), totals, *room)


@inner
def make_room(pool: Pool, work: Work) -> None:
    """Forget the kept products if two more models might not fit."""
    if pool.used[0] + 2 * len(work.places) > len(pool.gram):
        pool.used[0] = 0
        for place in range(len(pool.slot)):
            pool.slot[place] = -1


@inner
def put(pool: Pool, work: Work, start: int, term: int, variance: float) -> int:
    """Make a term's columns those of the model from `start`. Returns where they end."""
    for a in range(pool.size[term]):
        place = pool.layers[a] + term
        work.places[start + a], work.variances[start + a] = place, variance
        if pool.slot[place] < 0:
            slot = pool.slot[place] = pool.used[0]
            pool.used[0] += 1
            pool.crossed[slot, 0] = np.inf
            for other in range(slot + 1):
                pool.gram[slot, other] = pool.gram[other, slot] = np.inf
            for k in range(len(pool.y)):
                pool.along[slot, k], pool.coef[slot, k] = _dot(pool.values[place], pool.y[k]), 0.0
    return start + pool.size[term]


@inner
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += np.float64(first[i]) * second[i]
    return total


@inner
def least_squares(pool: Pool, work: Work, data: Data, start: int, stop: int, unit: float) -> float:
    """The evidence for the model's first `stop` columns, of which `start` are already factored."""
    for a in range(start, stop):
        own = pool.slot[work.places[a]]
        for b in range(a + 1):
            other = pool.slot[work.places[b]]
            if pool.gram[own, other] == np.inf:
                product = _dot(pool.values[work.places[a]], pool.values[work.places[b]])
                pool.gram[own, other] = pool.gram[other, own] = product
            work.factor[a, b] = pool.gram[own, other]
        work.factor[a, a] += 1 / (unit * work.variances[a])
        for k in range(len(pool.y)):
            work.solved[a, k] = pool.along[own, k]
    half_logdet, left = extend_factor(work.factor, work.solved, start, stop), work.totals[0]
    product = 1.0
    for a in range(stop):
        product *= work.variances[a]
        if a % 8 == 7 or a == stop - 1:
            half_logdet, product = half_logdet + 0.5 * math.log(product), 1.0
        for k in range(len(pool.y)):
            left -= work.solved[a, k] ** 2
    work.totals[1] = max(left, 1e-14 * work.totals[0])
    return -data.free * half_logdet - 0.5 * data.rows * math.log(work.totals[1])


@inner
def evidence(pool: Pool, work: Work, data: Data, glm: Any, start: int, stop: int) -> float:
    """The log marginal likelihood of the model's first `stop` columns.

    A likelihood's mode is sought from the coefficients that were last `settle`d.
    """
    if glm is None:
        return least_squares(pool, work, data, start, stop, 1.0)
    (outputs, n), fixed = pool.y.shape, len(glm.fixed)
    columns, coef = np.empty((fixed + stop, n)), np.empty((fixed + stop, outputs))
    slots = np.empty(fixed + stop, np.int64)
    for a in range(fixed + stop):
        row = columns[a]
        if a < fixed:
            slots[a] = len(pool.gram) + a
            for i in range(n):
                row[i] = glm.fixed[a, i]
        else:
            slots[a] = pool.slot[work.places[a - fixed]]
            source = pool.values[work.places[a - fixed]]
            for i in range(n):
                row[i] = source[i] * glm.unweight[i]
        for k in range(outputs):
            coef[a, k] = pool.coef[slots[a], k]
    value = laplace(glm, columns, work.variances[:stop], coef, work.gradient)
    for a in range(fixed + stop):
        for k in range(outputs):
            work.modes[slots[a], k] = coef[a, k]
    return value


@inner
def settle(pool: Pool, work: Work, glm: Any, stop: int) -> None:
    """Keep the mode of the model last fitted, which had `stop` columns."""
    if glm is not None:
        for a in range(len(glm.fixed) + stop):
            slot = pool.slot[work.places[a]] if a < stop else len(pool.gram) + a - stop
            for k in range(len(pool.y)):
                pool.coef[slot, k] = work.modes[slot, k]
