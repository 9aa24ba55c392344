"""Exchange terms under a family's own likelihood, by reversible jumps (Green 1995).

The proposals come from a normal approximation, and the exact likelihood accepts or rejects them.
"""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.coordinate import dot
from ...kernels.jit import inner, lean_kernel, multiply
from ...kernels.losses import deviance_gradient
from .algebra import add_multiple, copy
from .laplace import Laplace, draw_about_mode, find_mode, log_density, log_proposal
from .pools import NOTHING, Pool, width
from .random import accepts, uniform
from .regression import CrossProducts, Regression
from .scores import Coefficients, Scores, gradient_in_sum
from .shear import Sharing, Shear, move, set_prior, set_shear
from .slots import (
    Record,
    Slots,
    choose_slot,
    content,
    count_move,
    empty,
    fill,
    first_place,
    guess_terms,
    keep_draw,
    propose,
)

_SETTLED = 0.1  # in chi-square; a proposal needs its mode only roughly
_REDRAWN = 0.3  # the chance that a term which is proposed for its own slot gets new coefficients
_FAR = 5.0  # a log Bayes factor's error is clipped to this before a correction learns from it


class Tuning(NamedTuple):
    """What is added to each term's guessed log Bayes factor, and the `rate` at which it is learned.

    A score test misses most of the evidence for a feature that is large in only one class. Such a
    term would seldom be proposed, and once in the model would never leave it. Only half of the
    steps use the corrections, or a term that has one would hide its rivals that have none yet.
    """

    corrections: np.ndarray
    rate: float


class Workspace(NamedTuple):
    """The arrays that a step writes in: the old and new terms' shears, and the score tests."""

    shears: tuple[Shear, Shear]
    laplace: Laplace
    term_precisions: np.ndarray
    slopes: np.ndarray


@lean_kernel
def exchange_terms(
    scores: Scores,
    sharing: Sharing,
    state: Coefficients,
    tuning: Tuning,
    pool: Pool,
    slots: Slots,
    products: CrossProducts,
    fit: Regression,
    work: Workspace,
    record: Record,
    stream: np.ndarray,
) -> None:
    """Births, deaths and swaps. Each draws the new term's coefficients about their mode."""
    old_shear, new_shear = work.shears
    for row in range(len(record.terms)):
        for _ in range(record.thinning):
            slot = choose_slot(slots, stream)
            if slot == NOTHING:
                continue

            # Take the slot's term out. All that follows depends only on the state without it.
            old, scale = content(slots, slot, stream)
            variance = slots.variances[scale]
            place = first_place(pool, slots, slot)
            _cut(state.of_terms[: fit.size[0]], place, width(pool, old), old_shear.coef)
            empty(pool, slots, fit, slot)
            others = work.term_precisions[: _term_precisions(pool, slots, work.term_precisions)]
            set_shear(scores, sharing, products.values, fit, pool, old, old_shear)
            move(state, old_shear, width(pool, old), len(others), -1.0)

            # Propose a term for the slot.
            log_likelihood_without = _guess(
                scores, sharing, state, pool, products, fit, variance, work
            )
            corrected = uniform(stream) < 0.5
            if corrected:
                _correct(pool, tuning.corrections, -log_likelihood_without)
            new = propose(pool, slots, NOTHING, stream)

            # Each term's `weight` is the log of an importance-sampling estimate of its Bayes
            # factor from one draw, less the approximation that it was proposed by.
            accepted = False
            if new != old or uniform(stream) < _REDRAWN:
                set_shear(scores, sharing, products.values, fit, pool, new, new_shear)
                log_ratio = 0.0
                for side, term in enumerate((old, new)):
                    if term == NOTHING:
                        continue
                    shear = work.shears[side]
                    along = shear.directions
                    coef = shear.coef[: width(pool, term) * len(scores.contrasts)]
                    set_prior(shear, width(pool, term), variance, state, others, sharing)
                    if side == 0 or new != old:
                        find_mode(
                            scores.target, along, len(coef), state.eta, _SETTLED, work.laplace
                        )
                    if side == 1:
                        draw_about_mode(work.laplace, coef, stream)
                    weight = log_density(scores.target, along, state.eta, coef, work.laplace)
                    weight -= len(coef) / 2 * math.log(2 * math.pi * variance)
                    weight -= (
                        log_proposal(work.laplace, coef)
                        + log_likelihood_without
                        + pool.guesses[term]
                    )
                    log_ratio += weight if side else -weight
                    missed = min(max(weight, -_FAR), _FAR)
                    tuning.corrections[pool.terms[term]] += corrected * tuning.rate * missed
                accepted = accepts(stream, log_ratio)
                count_move(record.moves, old, new, accepted)

            # Put the winner in the last slot.
            term = new if accepted else old
            shear = work.shears[int(accepted)]
            move(state, shear, width(pool, term), len(others), 1.0)
            for c in range(width(pool, term)):
                copy(state.of_terms[len(others) + c], shear.coef[c * len(scores.contrasts) :])
            fill(pool, slots, fit, products, term, scale, 1.0)
        keep_draw(pool, slots, record.terms[row])


@inner
def _correct(pool: Pool, corrections: np.ndarray, most: float) -> None:
    """Add the learned corrections to the approximate log Bayes factors.

    A correction cannot raise one above `most`, which is all that the log likelihood could still
    gain.
    """
    for term in range(len(pool.terms)):
        guess = pool.guesses[term]
        pool.guesses[term] = min(guess + corrections[pool.terms[term]], max(guess, most))


@inner
def _cut(rows: np.ndarray, first: int, count: int, out: np.ndarray) -> None:
    """Take `count` rows out, end to end, and close the gap."""
    outputs = rows.shape[1]
    for row in range(first, len(rows) if count else 0):
        for output in range(outputs):
            if row < first + count:
                out[(row - first) * outputs + output] = rows[row, output]
            else:
                rows[row - count, output] = rows[row, output]


@inner
def _term_precisions(pool: Pool, slots: Slots, out: np.ndarray) -> int:
    """The prior precision of each of the model's columns. Returns their number."""
    place = 0
    for slot in range(slots.used[0]):
        for _ in range(width(pool, slots.terms[slot])):
            out[place] = 1 / slots.variances[slots.scales[slot]]
            place += 1
    return place


@inner
def _guess(
    scores: Scores,
    sharing: Sharing,
    state: Coefficients,
    pool: Pool,
    products: CrossProducts,
    fit: Regression,
    variance: float,
    work: Workspace,
) -> float:
    """Approximate each term's log Bayes factor by a score test. Returns the log likelihood.

    The test is along the term's shear. Its information is the gradient's mean square, or
    `sharing.information` if that is larger.
    """
    rank, n = scores.axes.shape
    gradient = work.laplace.gradient
    log_likelihood = -deviance_gradient(scores.target, state.eta, gradient) / 2
    vector = sharing.vector
    plain = products.one_row
    squares = 0.0
    for output in range(len(work.slopes)):
        gradient_in_sum(scores, gradient, output, vector[rank:])
        squares += dot(vector[rank:], vector[rank:])
        multiply(scores.axes, vector[rank:], vector[:rank])
        for axis in range(rank):
            held = sharing.information * state.of_axes[output, axis]
            vector[axis] = sharing.kept[axis] * (vector[axis] + held)
        multiply(products.values, vector, plain)
        slopes = work.slopes[output]
        copy(slopes, plain)
        for a in range(fit.size[0]):
            unsettled = plain[fit.columns[a]] - work.term_precisions[a] * state.of_terms[a, output]
            add_multiple(slopes, -unsettled, fit.slopes[a])
    information = max(squares / (n * len(work.slopes) * sharing.information), 1.0)
    guess_terms(pool, work.slopes, fit.left, information, variance, 1.0)
    return log_likelihood
