"""The pairs of features whose product is offered as a term, whether or not it earned a charge."""

from itertools import combinations

import numpy as np

from ..search.directions import anchor_count, best_pairs, normalised, single_scores
from ..search.haystack import Haystack, largest

_FROM_SCAN = 4
_MOST_CROSSED = 6  # every pair among this many of the search's needles is offered


def promising_pairs(hay: Haystack, needles: np.ndarray) -> np.ndarray:
    """Pairs of columns: the best of a scan of what the needles' lines leave, and the needles' own."""
    lines = np.vstack([hay.design.nuisance, hay.matrix[needles]])
    gradient = normalised(hay.response.fit(lines, hay.response.ridge + 1e-8).gradient)
    residual = gradient[np.square(gradient).sum(axis=1).argmax()]
    squares, even, _, spread = single_scores(hay, residual)
    promise = even + spread
    promise[needles] = np.inf
    anchors = largest(promise, anchor_count(hay, wide=False) + len(needles))
    scanned = best_pairs(hay, residual, squares, anchors)[:_FROM_SCAN]
    return np.array([*scanned, *combinations(needles[:_MOST_CROSSED], 2)], np.int64).reshape(-1, 2)
