"""The model as slots that each hold a term, and the choice of what one slot holds next.

A step empties a slot, or opens an empty one. It then proposes a term for it, or nothing, with
chances near the posterior's given the other slots. So one step is a birth, a death or a swap.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...kernels.decay import decayed
from ...kernels.jit import inner
from .regression import Regression, add_column, drop_column

NOTHING = -1
BIRTH, DEATH, SWAP, REDRAW = range(4)
MOVES = ("birth", "death", "swap", "redraw")


class Pool(NamedTuple):
    """The terms that may enter. Term t has the columns from `starts[t]` to `starts[t + 1]`.

    Attributes:
        scales: The prior variances that a term may have, which have the `scale_chances`.
    """

    starts: np.ndarray
    log_odds: np.ndarray
    is_module: np.ndarray
    scales: np.ndarray
    scale_chances: np.ndarray


class Slots(NamedTuple):
    """The model's terms are the first `used[0]`, each with the place of its scale."""

    used: np.ndarray
    terms: np.ndarray
    scales: np.ndarray


class Record(NamedTuple):
    """`terms` gets a row at even intervals. `moves` counts those proposed and those accepted."""

    terms: np.ndarray
    moves: np.ndarray


@inner
def width(pool: Pool, term: int) -> int:
    return 0 if term == NOTHING else pool.starts[term + 1] - pool.starts[term]


@inner
def draw(weights: np.ndarray, rng: Any) -> int:
    """A position, with a chance in proportion to its weight."""
    rest = 0.0
    for k in range(len(weights)):
        rest += weights[k]
    rest *= rng.random()
    chosen = 0
    for k in range(len(weights)):
        if weights[k] > 0:
            chosen = k
            rest -= weights[k]
            if rest <= 0:
                break
    return chosen


@inner
def choose_slot(slots: Slots, rng: Any) -> int:
    """Half of the time one that is in use, and otherwise the first empty one. It may not exist."""
    count = slots.used[0]
    if rng.random() < 0.5:
        return count if count < len(slots.terms) else NOTHING
    return int(rng.random() * count) if count else NOTHING


@inner
def first_place(pool: Pool, slots: Slots, slot: int) -> int:
    """Where a slot's columns start among the model's."""
    place = 0
    for earlier in range(slot):
        place += width(pool, slots.terms[earlier])
    return place


@inner
def fill(pool: Pool, slots: Slots, fit: Regression, term: int, scale: int, noise: float) -> float:
    """Put a term in the first empty slot. Returns its log Bayes factor."""
    if term == NOTHING:
        return 0.0
    slots.terms[slots.used[0]] = term
    slots.scales[slots.used[0]] = scale
    slots.used[0] += 1
    total = 0.0
    for column in range(pool.starts[term], pool.starts[term + 1]):
        total += add_column(fit, column, pool.scales[scale], noise)
    return total


@inner
def empty(pool: Pool, slots: Slots, fit: Regression, slot: int, noise: float) -> float:
    """Take a slot's term out, and close the gap. Returns the log Bayes factor that it had."""
    if slot == slots.used[0]:
        return 0.0
    place = first_place(pool, slots, slot)
    total = 0.0
    for _ in range(width(pool, slots.terms[slot])):
        total += drop_column(fit, place, pool.scales[slots.scales[slot]], noise)
    slots.used[0] -= 1
    for later in range(slot, slots.used[0]):
        slots.terms[later] = slots.terms[later + 1]
        slots.scales[later] = slots.scales[later + 1]
    return total


@inner
def enter_all(pool: Pool, slots: Slots, fit: Regression) -> None:
    """Bring an empty regression up to date with the slots."""
    for slot in range(slots.used[0]):
        term = slots.terms[slot]
        for column in range(pool.starts[term], pool.starts[term + 1]):
            add_column(fit, column, pool.scales[slots.scales[slot]], 1.0)


@inner
def content(pool: Pool, slots: Slots, slot: int, rng: Any) -> tuple[int, int]:
    """A slot's term and scale. An empty slot draws its scale from the prior."""
    if slot == slots.used[0]:
        return NOTHING, draw(pool.scale_chances, rng)
    return slots.terms[slot], slots.scales[slot]


@inner
def score_terms(
    pool: Pool, scores: np.ndarray, left: np.ndarray, information: float, scale: float, noise: float
) -> np.ndarray:
    """Each term's log Bayes factor for a normal likelihood, and last that of `NOTHING`.

    A column's coefficient has the score `scores` and the information `information * left`. For
    least squares it is nearly exact, but that it ignores the correlation of a term's columns.
    """
    columns = pool.starts[-1]
    guesses = np.zeros(columns + 1)
    for output in range(len(scores)):
        own = scores[output]
        for column in range(columns):
            guesses[column] += own[column] * own[column]
    for column in range(columns):
        ratio = 1 + scale * information * (left[column] if left[column] > 0 else 0.0)
        guesses[column] *= scale / (2 * noise * ratio)
        guesses[column] -= len(scores) / 2 * _rough_log(ratio)
    terms = len(pool.starts) - 1
    if terms < columns:
        for term in range(terms):
            guesses[term] = guesses[pool.starts[term] : pool.starts[term + 1]].sum()
        guesses[terms] = 0.0
    return guesses[: terms + 1]


@inner
def _rough_log(x: float) -> float:
    """Within 0.006, from the bits of x, so that a loop over it is vectorised."""
    bits = np.float64(x).view(np.int64)
    fraction = (bits & (2**52 - 1)) / 2.0**52
    return math.log(2.0) * ((bits >> 52) - 1023 + fraction * (1.3466 - 0.3466 * fraction))


@inner
def propose(pool: Pool, slots: Slots, guesses: np.ndarray, rng: Any) -> int:
    """A term that is not in the model, or `NOTHING`, by its prior odds times its Bayes factor.

    The prior multiplies the odds by the number of terms of the same class, with the new one. The
    chance of choosing its slot again divides them by the number of all terms.
    """
    count = slots.used[0]
    modules = 0
    for slot in range(count):
        modules += pool.is_module[slots.terms[slot]]
    of_module = math.log((modules + 1) / (count + 1))
    of_feature = math.log((count - modules + 1) / (count + 1))

    weights = np.zeros(len(guesses))
    log_odds = pool.log_odds
    is_module = pool.is_module
    for term in range(len(log_odds)):
        of_class = of_feature + is_module[term] * (of_module - of_feature)
        weights[term] = guesses[term] + log_odds[term] + of_class
    for slot in range(count):
        weights[slots.terms[slot]] = -1e9
    largest = 0.0
    for term in range(len(weights)):
        largest = weights[term] if weights[term] > largest else largest
    for term in range(len(weights)):
        weights[term] = decayed(weights[term] - largest)
    chosen = draw(weights, rng)
    return NOTHING if chosen == len(weights) - 1 else chosen


@inner
def count_move(record: Record, old: int, new: int, accepted: bool) -> None:
    if old == NOTHING and new == NOTHING:
        return
    move = BIRTH if old == NOTHING else DEATH if new == NOTHING else REDRAW if new == old else SWAP
    record.moves[move, 0] += 1
    record.moves[move, 1] += accepted


@inner
def keep_draw(record: Record, row: int, slots: Slots) -> None:
    for slot in range(len(slots.terms)):
        record.terms[row, slot] = slots.terms[slot] if slot < slots.used[0] else NOTHING
