"""How often each term is offered to a chain. That changes how fast it mixes, and not its target."""

import numpy as np

from ..terms.dictionary import Dictionary
from .chain import Chain
from .kernels.pools import Offer

_POOL_COLUMNS = 128  # a pool has about this many columns
_EVEN_SHARE = 0.1  # the weight that is spread evenly, so that every term is sometimes offered
_FEWEST_TERMS = 16  # a pool of wide terms has more columns, so as to hold about this many terms
_LEAST_CHANCE = 1e-12
_NEGLIGIBLE = -40.0  # in logs; it keeps clear of the slow arithmetic near underflow


def conditional_chances(chain: Chain) -> np.ndarray:
    """A rough inclusion probability for every term, from one state of a chain.

    It is the sum, over the model's slots and an empty one, of the term's conditional probability in
    that slot given the others. The Bayes factors are those of least squares on the working
    response.
    """
    dictionary = chain.problem.dictionary
    columns = chain.values
    precisions = chain.precisions
    sizes = dictionary.sizes[chain.terms]
    in_model = chain.columns

    # Each column's score x'Pr and information x'Px, given all the model's terms.
    stacked = np.vstack([columns[in_model], chain.working_response()])
    weighted = (stacked * precisions).astype(np.float32)
    crossed, scores = np.split(weighted @ columns.T, [len(in_model)])
    inverse = np.linalg.inv(crossed[:, in_model] + np.diag(1 / chain.scales.repeat(sizes)))
    coef = (inverse @ scores[:, in_model].T).astype(np.float32)
    slopes = inverse.astype(np.float32) @ crossed
    information = np.einsum("ji,ji,i->j", columns, columns, precisions.astype(np.float32))
    information -= np.einsum("aj,aj->j", slopes, crossed)
    scores -= coef.T @ crossed
    log_odds = dictionary.log_odds.astype(np.float32)

    def chances_in_slot(
        scores: np.ndarray, information: np.ndarray, scale: float, held: int
    ) -> np.ndarray:
        ratio = 1 + scale * np.maximum(information, 0)
        logs = (scale * np.square(scores).sum(axis=0) / ratio - len(scores) * np.log(ratio)) / 2
        if len(logs) > len(dictionary):
            logs = np.add.reduceat(logs, dictionary.starts[:-1])
        logs += log_odds
        logs[np.delete(chain.terms, held) if held >= 0 else chain.terms] = -np.inf
        largest = max(logs.max(), 0)
        weights = np.exp(np.maximum(logs - largest, _NEGLIGIBLE))
        return weights / (weights.sum() + np.exp(-largest))

    scales = chain.problem.scales.values
    chances = chances_in_slot(scores, information, float(scales[chain.typical]), -1)
    for slot, end in enumerate(sizes.cumsum()):
        # The same, with this slot's term taken out.
        block = slice(end - sizes[slot], end)
        freed = np.linalg.inv(inverse[block, block]).astype(np.float32) @ slopes[block]
        scores_without = scores + coef[block].T @ freed
        information_without = information + np.einsum("aj,aj->j", freed, slopes[block])
        scale = float(chain.scales[slot])
        chances += chances_in_slot(scores_without, information_without, scale, slot)
    return chances


def offer_of(chances: np.ndarray, dictionary: Dictionary) -> Offer:
    """The offer in which each term joins a pool with its own probability, from `chances`."""
    chances = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    log_odds = dictionary.log_odds - np.log(chances)
    hazards = -np.log1p(-chances).cumsum()
    return Offer(dictionary.starts, log_odds, dictionary.classes, hazards)


def pool_chances(inclusions: np.ndarray, dictionary: Dictionary, held: int) -> np.ndarray:
    """Each term's probability of joining a pool, which grows as the root of its `inclusions`.

    The probabilities are scaled to the pool's expected number of columns. That has one more column
    for each of the `held` terms that a model is expected to have.
    """
    sizes = dictionary.sizes
    columns = max(_POOL_COLUMNS, _FEWEST_TERMS * sizes.mean()) + held
    if sizes.sum() <= columns:
        return np.ones(len(sizes))
    weights = np.sqrt(inclusions + 1e-12)
    weights = weights / (weights @ sizes) + _EVEN_SHARE / sizes.sum()
    factor = columns
    for _ in range(5):
        factor *= columns / (np.minimum(factor * weights, 1) @ sizes)
    return np.minimum(factor * weights, 1)
