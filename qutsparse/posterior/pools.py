"""How often each term is offered to a chain. That changes how fast it mixes, and not its target."""

import numpy as np

from ..terms.dictionary import Dictionary
from .chain import Chain
from .kernels.pools import Offer

# A pool has about this many columns, of which a share is spread evenly over the terms.
_POOL_COLUMNS = 128
_EVEN_SHARE = 0.1
_FEWEST_TERMS = 16
_LEAST_CHANCE = 1e-12
_NEGLIGIBLE = -40.0  # in logs; it keeps clear of the slow arithmetic near underflow


def conditional_chances(chain: Chain) -> np.ndarray:
    """Roughly each term's chance of being in the model, given all but one of the chain's slots."""
    dictionary = chain.problem.dictionary
    columns = chain.values
    precisions = chain.precisions
    sizes = dictionary.sizes[chain.terms]
    own = chain.columns
    weighted = (np.vstack([columns[own], chain.working_response()]) * precisions).astype(np.float32)
    crossed, shared = np.split(weighted @ columns.T, [len(own)])
    inverse = np.linalg.inv(crossed[:, own] + np.diag(1 / chain.scales.repeat(sizes)))
    coef = (inverse @ shared[:, own].T).astype(np.float32)
    slopes = inverse.astype(np.float32) @ crossed
    left = np.einsum("ji,ji,i->j", columns, columns, precisions.astype(np.float32))
    left -= np.einsum("aj,aj->j", slopes, crossed)
    shared -= coef.T @ crossed
    log_odds = dictionary.log_odds.astype(np.float32)

    def chances_in_slot(
        shared: np.ndarray, left: np.ndarray, scale: float, held: int
    ) -> np.ndarray:
        ratio = 1 + scale * np.maximum(left, 0)
        logs = (scale * np.square(shared).sum(axis=0) / ratio - len(shared) * np.log(ratio)) / 2
        if len(logs) > len(dictionary):
            logs = np.add.reduceat(logs, dictionary.starts[:-1])
        logs += log_odds
        logs[np.delete(chain.terms, held) if held >= 0 else chain.terms] = -np.inf
        largest = max(logs.max(), 0)
        weights = np.exp(np.maximum(logs - largest, _NEGLIGIBLE))
        return weights / (weights.sum() + np.exp(-largest))

    scales = chain.problem.scales.values
    chances = chances_in_slot(shared, left, float(scales[chain.typical]), -1)
    for slot, end in enumerate(sizes.cumsum()):
        block = slice(end - sizes[slot], end)
        freed = np.linalg.inv(inverse[block, block]).astype(np.float32) @ slopes[block]
        shared_without = shared + coef[block].T @ freed
        left_without = left + np.einsum("aj,aj->j", freed, slopes[block])
        scale = float(chain.scales[slot])
        chances += chances_in_slot(shared_without, left_without, scale, slot)
    return chances


def offer_of(chances: np.ndarray, dictionary: Dictionary) -> Offer:
    """The terms, each with this chance of a place in a pool."""
    chances = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    log_odds = dictionary.log_odds - np.log(chances)
    return Offer(dictionary.starts, log_odds, dictionary.classes, -np.log1p(-chances).cumsum())


def pool_chances(interest: np.ndarray, dictionary: Dictionary, held: int) -> np.ndarray:
    """Each term's chance of a place in a pool, which grows as the root of the interest in it.

    The pool is larger by the columns that a model is expected to hold.
    """
    sizes = dictionary.sizes
    columns = max(_POOL_COLUMNS, _FEWEST_TERMS * sizes.mean()) + held
    if sizes.sum() <= columns:
        return np.ones(len(sizes))
    weights = np.sqrt(interest + 1e-12)
    weights = weights / (weights @ sizes) + _EVEN_SHARE / sizes.sum()
    factor = columns
    for _ in range(5):
        factor *= columns / (np.minimum(factor * weights, 1) @ sizes)
    return np.minimum(factor * weights, 1)
