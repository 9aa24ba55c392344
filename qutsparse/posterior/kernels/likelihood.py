"""Exchange terms under a family's own likelihood, by reversible jumps (Green 1995).

The proposals come from a normal approximation, and the exact likelihood accepts or rejects them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...kernels.jit import inner, kernel
from ...kernels.losses import deviance_gradient
from .regression import Regression
from .shear import (
    Coefficients,
    Scores,
    Shear,
    draw_coefficients,
    laplace_of,
    log_weight,
    move,
    set_prior,
    shear_of,
)
from .slots import (
    NOTHING,
    Pool,
    Record,
    Slots,
    choose_slot,
    content,
    count_move,
    empty,
    enter_all,
    fill,
    first_place,
    keep_draw,
    propose,
    score_terms,
    width,
)

_SETTLED = 0.1  # in chi-square; a proposal needs its mode only roughly
_FAR = 5.0  # in logs; one draw moves a correction by no more than the rate times this


class Tuning(NamedTuple):
    """What is added to each term's guessed log Bayes factor, and the `rate` at which it is learned.

    A score test misses most of the evidence for a feature that is large in only one class. Such a
    term would seldom be proposed, and once in the model would never leave it. Only half of the
    steps use the corrections, or a term that has one would hide its rivals that have none yet.
    """

    corrections: np.ndarray
    rate: float


@kernel
def exchange_terms(
    pool: Pool,
    slots: Slots,
    fit: Regression,
    scores: Scores,
    state: Coefficients,
    tuning: Tuning,
    thinning: int,
    record: Record,
    rng: Any,
) -> None:
    """`thinning` steps for each draw of the record."""
    enter_all(pool, slots, fit)
    for row in range(len(record.terms)):
        for _ in range(thinning):
            slot = choose_slot(slots, rng)
            if slot != NOTHING:
                _step(pool, slots, fit, scores, state, tuning, slot, record, rng)
        keep_draw(record, row, slots)


@inner
def _step(
    pool: Pool,
    slots: Slots,
    fit: Regression,
    scores: Scores,
    state: Coefficients,
    tuning: Tuning,
    slot: int,
    record: Record,
    rng: Any,
) -> None:
    # Take the slot's term out. All that follows depends only on the state without it.
    old, scale = content(pool, slots, slot, rng)
    variance = pool.scales[scale]
    old_coef = _cut(state.of_terms, first_place(pool, slots, slot), width(pool, old), fit.size[0])
    empty(pool, slots, fit, slot, 1.0)
    old_shear = _shear(pool, fit, scores, old)
    move(state, old_shear, old_coef, -1.0)

    term_precisions = _term_precisions(pool, slots, fit.size[0])
    gradient = np.empty(state.eta.shape)
    without = -deviance_gradient(scores.target, state.eta, gradient) / 2
    slopes, information = _score_tests(fit, scores, state, term_precisions, gradient)
    guesses = score_terms(pool, slopes, fit.left, information, variance, 1.0)
    corrected = rng.random() < 0.5
    for term in range(len(tuning.corrections) * corrected):
        guesses[term] += tuning.corrections[term]
    new = propose(pool, slots, guesses, rng)
    new_shear = old_shear if new == old else _shear(pool, fit, scores, new)

    # Each side's weight is its marginal likelihood, as one draw estimates it, over the guess.
    weights = np.full(2, without)
    new_coef = np.zeros(0)
    for side in range(2):
        term = new if side else old
        if term == NOTHING:
            continue
        shear = new_shear if side else old_shear
        if not side or new != old:
            set_prior(shear, state, term_precisions, scores.prior_precisions, variance)
            laplace = laplace_of(scores.target, shear, state.eta, _SETTLED)
        if side:
            new_coef = draw_coefficients(laplace, rng)
        coef = new_coef if side else old_coef
        weights[side] = log_weight(scores.target, shear, state.eta, laplace, coef, variance)
        weights[side] -= guesses[term]
        missed = min(max(weights[side] - without, -_FAR), _FAR)
        tuning.corrections[term] += corrected * tuning.rate * missed

    accepted = math.log(rng.random()) < weights[1] - weights[0]
    coef = new_coef if accepted else old_coef
    move(state, new_shear if accepted else old_shear, coef, 1.0)
    end = state.of_terms[fit.size[0] :].reshape(-1)
    for place in range(len(coef)):
        end[place] = coef[place]
    fill(pool, slots, fit, new if accepted else old, scale, 1.0)
    count_move(record, old, new, accepted)


@inner
def _cut(rows: np.ndarray, first: int, count: int, size: int) -> np.ndarray:
    """Take `count` rows out of the `size` that are in use, and return them end to end."""
    values = rows.reshape(-1)
    outputs = rows.shape[1]
    taken = values[first * outputs : (first + count) * outputs].copy()
    for place in range(first * outputs, (size - count) * outputs):
        values[place] = values[place + len(taken)]
    return taken


@inner
def _shear(pool: Pool, fit: Regression, scores: Scores, term: int) -> Shear:
    own = np.arange(pool.starts[term], pool.starts[term] + width(pool, term))
    return shear_of(scores, own, fit.columns[: fit.size[0]], fit.slopes)


@inner
def _term_precisions(pool: Pool, slots: Slots, size: int) -> np.ndarray:
    """The prior precision of each of the model's columns."""
    precisions = np.empty(size)
    place = 0
    for slot in range(slots.used[0]):
        for _ in range(width(pool, slots.terms[slot])):
            precisions[place] = 1 / pool.scales[slots.scales[slot]]
            place += 1
    return precisions


@inner
def _score_tests(
    fit: Regression,
    scores: Scores,
    state: Coefficients,
    term_precisions: np.ndarray,
    gradient: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The slope of the log posterior along each column's shear (outputs x columns), and the
    information that the gradient's own spread shows, over that which the regression assumes.
    """
    rank, n = scores.axes.shape
    outputs, classes = scores.contrasts.shape
    slopes = np.empty((outputs, len(scores.columns)))
    squares = 0.0
    for output in range(outputs):
        vector = np.zeros(rank + n, np.float32)
        rows = vector[rank:]
        for k in range(classes):
            for i in range(n):
                rows[i] += scores.contrasts[output, k] * scores.row_scales[i] * gradient[k, i]
        for i in range(n):
            squares += rows[i] ** 2
        along_axes = np.dot(scores.axes, rows)
        for axis in range(rank):
            working = along_axes[axis] / scores.information + state.of_axes[axis, output]
            vector[axis] = scores.precisions[axis] * working

        plain = np.dot(scores.columns, vector)
        own = slopes[output]
        for column in range(len(own)):
            own[column] = plain[column]
        for a in range(fit.size[0]):
            unsettled = plain[fit.columns[a]] - term_precisions[a] * state.of_terms[a, output]
            for column in range(len(own)):
                own[column] -= unsettled * fit.slopes[a, column]
    return slopes, squares / (n * outputs * scores.information)
