"""The moves under least squares, where the coefficients are integrated out exactly."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.coordinate import dot
from ...kernels.jit import inner, lean_kernel
from .algebra import add_multiple, copy, factorise
from .pools import NOTHING, Pool, width
from .random import accepts, by_log_weight, chi_square, normal
from .regression import CrossProducts, Regression, drop_column, isolate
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


class Normal(NamedTuple):
    """The normal likelihood of a `response`, with the background integrated out.

    Attributes:
        precisions: Each row's precision, for each value of h.
        log_weights: For each h, its log prior less half the covariance's log determinant.
        dof: The residual degrees of freedom, times the likelihood's power.
        rss_floor: No fit is taken to leave a smaller sum of squares.
    """

    response: np.ndarray
    precisions: np.ndarray
    log_weights: np.ndarray
    dof: float
    rss_floor: float


class Parameters(NamedTuple):
    """The coefficients' posterior `mean` and a draw `coef`, each with the residuals that it leaves.

    `by_size` is workspace for the log posterior of each h.
    """

    mean: np.ndarray
    residual: np.ndarray
    coef: np.ndarray
    drawn_residual: np.ndarray
    by_size: np.ndarray

    @classmethod
    def allocate(cls, columns: int, data: Normal) -> "Parameters":
        return cls(
            mean=np.empty(columns),
            residual=np.empty_like(data.response),
            coef=np.empty(columns),
            drawn_residual=np.empty_like(data.response),
            by_size=np.empty_like(data.log_weights),
        )


@lean_kernel
def exchange_terms(
    data: Normal,
    pool: Pool,
    slots: Slots,
    products: CrossProducts,
    fit: Regression,
    part: Regression,
    record: Record,
    stream: np.ndarray,
) -> None:
    """Make births, deaths and swaps by Metropolis-Hastings, with a new draw of sigma^2 for each.

    The acceptance ratio is the new term's exact Bayes factor over its approximate one, divided by
    the same for the old term. For terms of one column the two nearly agree, so it is almost a Gibbs
    step. Most steps propose what the slot already holds, so the proposal is made from the small
    copy `part`, and `fit` changes only if the term does.
    """
    for row in range(len(record.terms)):
        for _ in range(record.thinning):
            slot = choose_slot(slots, stream)
            if slot == NOTHING:
                continue
            noise = max(fit.left[-1], data.rss_floor) / chi_square(stream, data.dof)
            old, scale = content(slots, slot, stream)
            variance = slots.variances[scale]
            isolate(fit, first_place(pool, slots, slot), width(pool, old), part)
            old_factor = 0.0
            while part.size[0]:
                old_factor += drop_column(part, part.size[0] - 1, variance, noise)
            guess_terms(pool, part.shared, part.left, 1.0, variance, noise)
            new = propose(pool, slots, slot, stream)

            accepted = True
            if new != old:
                log_ratio = pool.guesses[old] - old_factor - pool.guesses[new]
                empty(pool, slots, fit, slot)
                last = slots.used[0]
                log_ratio += fill(pool, slots, fit, products, new, scale, noise)
                accepted = accepts(stream, log_ratio)
                if not accepted:
                    empty(pool, slots, fit, last)
                    fill(pool, slots, fit, products, old, scale, noise)
            count_move(record.moves, old, new, accepted)
        keep_draw(pool, slots, record.terms[row])


@lean_kernel
def draw_parameters(
    data: Normal,
    pool: Pool,
    slots: Slots,
    values: np.ndarray,
    fit: Regression,
    out: Parameters,
    stream: np.ndarray,
) -> tuple[int, float]:
    """Make Gibbs steps for sigma^2 and the coefficients, and then for h and sigma^2.

    Returns the index of h, and sigma^2. It overwrites `fit.inverse`, so `fit` is of no further use.
    """
    size = fit.size[0]
    noise = max(fit.left[-1], data.rss_floor) / chi_square(stream, data.dof)
    factorise(fit.inverse, size)
    deviations = fit.inverse[-1]
    copy(out.residual, data.response)
    copy(out.drawn_residual, data.response)
    for a in range(size):
        deviations[a] = math.sqrt(noise) * normal(stream)
        out.mean[a] = fit.slopes[a, -1]
        out.coef[a] = out.mean[a] + dot(fit.inverse[a, : a + 1], deviations)
        add_multiple(out.residual, -out.mean[a], values[fit.columns[a]])
        add_multiple(out.drawn_residual, -out.coef[a], values[fit.columns[a]])

    penalty = 0.0
    for slot in range(slots.used[0]):
        first = first_place(pool, slots, slot)
        own = out.coef[first : first + width(pool, slots.terms[slot])]
        penalty += dot(own, own) / slots.variances[slots.scales[slot]]
    dof = data.dof + size
    for h_index in range(len(out.by_size)):
        squares = _squares(data, h_index, out.drawn_residual, penalty)
        out.by_size[h_index] = data.log_weights[h_index] - dof / 2 * math.log(squares)
    h_index = by_log_weight(stream, out.by_size)
    return h_index, _squares(data, h_index, out.drawn_residual, penalty) / chi_square(stream, dof)


@inner
def _squares(data: Normal, h_index: int, residual: np.ndarray, penalty: float) -> float:
    """The penalised residual sum of squares."""
    total = penalty
    for i in range(len(residual)):
        total += data.precisions[h_index, i] * residual[i] * residual[i]
    return max(total, data.rss_floor)
