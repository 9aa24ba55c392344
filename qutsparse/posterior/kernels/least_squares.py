"""Exchange terms under least squares, where the coefficients are integrated out exactly."""

import math
from typing import Any

from ...kernels.jit import inner, kernel
from .regression import Regression, residual_squares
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
    keep_draw,
    propose,
    score_terms,
)


@kernel
def exchange_terms(
    pool: Pool,
    slots: Slots,
    fit: Regression,
    dof: float,
    rss_floor: float,
    thinning: int,
    record: Record,
    rng: Any,
) -> None:
    """`thinning` steps for each draw of the record. No fit leaves less than `rss_floor`."""
    enter_all(pool, slots, fit)
    for row in range(len(record.terms)):
        for _ in range(thinning):
            slot = choose_slot(slots, rng)
            if slot != NOTHING:
                noise = max(residual_squares(fit), rss_floor) / rng.chisquare(dof)
                _step(pool, slots, fit, slot, noise, record, rng)
        keep_draw(record, row, slots)


@inner
def _step(
    pool: Pool, slots: Slots, fit: Regression, slot: int, noise: float, record: Record, rng: Any
) -> None:
    """Metropolis and Hastings's step. Between terms of one column it is all but Gibbs's."""
    old, scale = content(pool, slots, slot, rng)
    old_factor = empty(pool, slots, fit, slot, noise)
    guesses = score_terms(pool, fit.shared, fit.left, 1.0, pool.scales[scale], noise)
    new = propose(pool, slots, guesses, rng)
    new_slot = slots.used[0]
    new_factor = fill(pool, slots, fit, new, scale, noise)

    log_ratio = (new_factor - guesses[new]) - (old_factor - guesses[old])
    accepted = new == old or math.log(rng.random()) < log_ratio
    if not accepted:
        empty(pool, slots, fit, new_slot, noise)
        fill(pool, slots, fit, old, scale, noise)
    count_move(record, old, new, accepted)
