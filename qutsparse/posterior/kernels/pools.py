"""The terms that may enter during one sweep."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.jit import inner, lean_kernel
from .algebra import copy
from .random import uniform

NOTHING = -1


class Offer(NamedTuple):
    """The dictionary's terms, each of which joins a pool with its own probability c.

    Attributes:
        log_odds: The log of each term's prior odds over c. Dividing by c makes up for the terms
            that are seldom offered, so the posterior is unchanged.
        hazards: The running sum of -log(1 - c).
    """

    starts: np.ndarray
    log_odds: np.ndarray
    classes: np.ndarray
    hazards: np.ndarray


class Pool(NamedTuple):
    """Term t is the dictionary's `terms[t]`, with the pool's columns from `starts[t]`.

    Attributes:
        guesses: Workspace for the approximate log Bayes factors. The last is that of `NOTHING`.
        weights: Workspace for the proposal's weights.
    """

    terms: np.ndarray
    starts: np.ndarray
    log_odds: np.ndarray
    classes: np.ndarray
    guesses: np.ndarray
    weights: np.ndarray

    @classmethod
    def allocate(cls, terms: int, columns: int) -> "Pool":
        return cls(
            terms=np.empty(terms, np.int64),
            starts=np.zeros(terms + 1, np.int64),
            log_odds=np.empty(terms),
            classes=np.empty(terms, np.uint32),
            guesses=np.empty(columns + 1),
            weights=np.empty(columns + 1),
        )

    def first(self, count: int) -> "Pool":
        return Pool(self.terms[:count], self.starts[: count + 1], *self[2:])


@lean_kernel
def draw_pool(offer: Offer, model: np.ndarray, pool: Pool, stream: np.ndarray) -> int:
    """Fill the pool with the model's terms and a random choice of others. Returns their number.

    The others are those that a Poisson process on the hazards hits, so the rest cost no time.
    """
    count = len(model)
    copy(pool.terms[:count], model)
    reached = -math.log(uniform(stream))
    while reached < offer.hazards[-1]:
        term = _first_beyond(offer.hazards, reached)
        reached = offer.hazards[term] - math.log(uniform(stream))
        held = False
        for own in model:
            held |= own == term
        if not held:
            pool.terms[count] = term
            count += 1
    for place in range(count):
        term = pool.terms[place]
        pool.starts[place + 1] = pool.starts[place] + offer.starts[term + 1] - offer.starts[term]
        pool.log_odds[place] = offer.log_odds[term]
        pool.classes[place] = offer.classes[term]
    return count


@inner
def _first_beyond(rising: np.ndarray, value: float) -> int:
    first = 0
    count = len(rising)
    while count > 1:
        half = count // 2
        first += half * (rising[first + half - 1] <= value)
        count -= half
    return first


@inner
def width(pool: Pool, term: int) -> int:
    return 0 if term == NOTHING else pool.starts[term + 1] - pool.starts[term]


@lean_kernel
def gather(
    starts: np.ndarray, columns: np.ndarray, responses: np.ndarray, pool: Pool, out: np.ndarray
) -> None:
    """Copy the pool's columns into `out`, and then the responses.

    `columns` and `starts` are the dictionary's.
    """
    for term in range(len(pool.terms)):
        for k in range(width(pool, term)):
            copy(out[pool.starts[term] + k], columns[starts[pool.terms[term]] + k])
    for response in range(len(responses)):
        copy(out[pool.starts[-1] + response], responses[response])
