"""The model as slots that each hold a term, and the choice of what one slot holds next.

A step empties a slot, or opens an empty one. It then proposes a term for it, or nothing, with
chances near the posterior's given the other slots. So one step is a birth, a death or a swap.
"""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.jit import inner, lean_kernel
from ...terms.priors import FIRST_BLOCK
from .pools import NOTHING, Pool, width
from .random import by_log_weight, by_weight, uniform
from .regression import CrossProducts, Regression, add_column, drop_column, start

BIRTH, DEATH, SWAP, REDRAW, BACKGROUND, RESIZE = range(6)
MOVES = ("birth", "death", "swap", "redraw", "background", "resize")


class Slots(NamedTuple):
    """The model's terms are the pool's `terms[: used[0]]`, each with the place of its scale.

    Attributes:
        variances: The prior variances that a term may have, which have the `scale_chances`.
        by_class: Workspace with a number for each class of terms.
    """

    used: np.ndarray
    terms: np.ndarray
    scales: np.ndarray
    variances: np.ndarray
    scale_chances: np.ndarray
    by_class: np.ndarray


class Record(NamedTuple):
    """`terms` gets a row of the dictionary's terms after every `thinning` steps.

    `moves` counts those proposed and those accepted.
    """

    terms: np.ndarray
    thinning: int
    moves: np.ndarray


@lean_kernel
def enter_model(pool: Pool, slots: Slots, products: CrossProducts, fit: Regression) -> None:
    """Regress a new pool's columns on the model's terms, which are its first."""
    start(fit, products)
    held = slots.used[0]
    slots.used[0] = 0
    for term in range(held):
        fill(pool, slots, fit, products, term, slots.scales[term], 1.0)


@inner
def choose_slot(slots: Slots, stream: np.ndarray) -> int:
    """Choose an occupied slot with probability 1/2, and otherwise the first empty one.

    Returns `NOTHING` if there is no slot of that kind.
    """
    count = slots.used[0]
    place = 2 * uniform(stream)
    if place >= 1:
        return count if count < len(slots.terms) else NOTHING
    return int(place * count) if count else NOTHING


@inner
def content(slots: Slots, slot: int, stream: np.ndarray) -> tuple[int, int]:
    """A slot's term and scale. An empty slot draws its scale from the prior."""
    if slot == slots.used[0]:
        return NOTHING, by_weight(stream, slots.scale_chances)
    return slots.terms[slot], slots.scales[slot]


@inner
def first_place(pool: Pool, slots: Slots, slot: int) -> int:
    """Where a slot's columns start among the model's."""
    place = 0
    for earlier in range(slot):
        place += width(pool, slots.terms[earlier])
    return place


@inner
def fill(
    pool: Pool,
    slots: Slots,
    fit: Regression,
    products: CrossProducts,
    term: int,
    scale: int,
    noise: float,
) -> float:
    """Put a term in the first empty slot. Returns its log Bayes factor."""
    if term == NOTHING:
        return 0.0
    slots.terms[slots.used[0]] = term
    slots.scales[slots.used[0]] = scale
    slots.used[0] += 1
    total = 0.0
    for column in range(pool.starts[term], pool.starts[term + 1]):
        total += add_column(fit, products, column, slots.variances[scale], noise)
    return total


@inner
def empty(pool: Pool, slots: Slots, fit: Regression, slot: int) -> None:
    """Take a slot's term out, and close the gap."""
    if slot == slots.used[0]:
        return
    place = first_place(pool, slots, slot)
    for _ in range(width(pool, slots.terms[slot])):
        drop_column(fit, place, 1.0, 1.0)
    slots.used[0] -= 1
    for later in range(slot, slots.used[0]):
        slots.terms[later] = slots.terms[later + 1]
        slots.scales[later] = slots.scales[later + 1]


@inner
def guess_terms(
    pool: Pool, scores: np.ndarray, left: np.ndarray, information: float, scale: float, noise: float
) -> None:
    """Write each term's approximate log Bayes factor, for a normal likelihood, to `pool.guesses`.

    A column's coefficient has the score `scores` and the information `information * left`. For
    least squares it is nearly exact, except that it ignores the correlation between a term's
    columns.
    """
    columns = pool.starts[-1]
    guesses = pool.guesses
    first = scores[0]
    for column in range(columns):
        guesses[column] = first[column] * first[column]
    for output in range(1, len(scores)):
        own = scores[output]
        for column in range(columns):
            guesses[column] += own[column] * own[column]
    for column in range(columns):
        ratio = 1 + scale * information * (left[column] if left[column] > 0 else 0.0)
        gain = guesses[column] * scale / (2 * noise * ratio)
        guesses[column] = gain - len(scores) / 2 * _rough_log(ratio)
    for term in range(len(pool.terms) if len(pool.terms) < columns else 0):
        total = guesses[pool.starts[term]]
        for column in range(pool.starts[term] + 1, pool.starts[term + 1]):
            total += guesses[column]
        guesses[term] = total
    guesses[NOTHING] = 0.0


@inner
def _rough_log(x: float) -> float:
    """log(x) to within 0.006, from the bits of x, so that a loop over it is vectorised."""
    bits = np.float64(x).view(np.int64) >> 32
    fraction = np.int32(bits & (2**20 - 1)) / 2.0**20
    exponent = np.int32((bits >> 20) - 1023)
    return math.log(2.0) * (exponent + fraction * (1.3466 - 0.3466 * fraction))


@inner
def propose(pool: Pool, slots: Slots, open_slot: int, stream: np.ndarray) -> int:
    """Draw a term that is in no other slot, or `NOTHING`, by prior odds times guessed factor."""
    _class_odds(pool, slots, open_slot)
    count = len(pool.terms)
    weights = pool.weights[: count + 1]
    for term in range(count):
        weights[term] = (
            pool.guesses[term] + pool.log_odds[term] + slots.by_class[pool.classes[term]]
        )
    weights[NOTHING] = 0.0
    for slot in range(slots.used[0]):
        if slot != open_slot:
            weights[slots.terms[slot]] = -1e9
    chosen = by_log_weight(stream, weights)
    return NOTHING if chosen == count else chosen


@inner
def _class_odds(pool: Pool, slots: Slots, open_slot: int) -> None:
    """Write to `by_class` the log factor that the other slots give a new term's odds in each class.

    Suppose that they hold j terms, c of them in the class. The prior's factorial gives c + 1. With
    B blocks and k terms of features, each block is a class, and the Dirichlet prior gives a further
    B (k + 1) / (k + B). The reverse move must choose this slot among j + 1, which divides by j + 1.
    """
    counts = slots.by_class
    for own in range(len(counts)):
        counts[own] = 0.0
    others = 0
    features = 0
    for slot in range(slots.used[0]):
        if slot != open_slot:
            counts[pool.classes[slots.terms[slot]]] += 1
            others += 1
            features += pool.classes[slots.terms[slot]] >= FIRST_BLOCK
    blocks = len(counts) - FIRST_BLOCK
    for own in range(len(counts)):
        of_block = blocks * (features + 1) / (features + blocks) if own >= FIRST_BLOCK else 1.0
        counts[own] = math.log(of_block * (counts[own] + 1) / (others + 1))


@inner
def count_move(moves: np.ndarray, old: int, new: int, accepted: bool) -> None:
    if old == NOTHING and new == NOTHING:
        return
    move = BIRTH if old == NOTHING else DEATH if new == NOTHING else REDRAW if new == old else SWAP
    moves[move, 0] += 1
    moves[move, 1] += accepted


@inner
def keep_draw(pool: Pool, slots: Slots, draw: np.ndarray) -> None:
    for slot in range(len(draw)):
        draw[slot] = pool.terms[slots.terms[slot]] if slot < slots.used[0] else NOTHING
