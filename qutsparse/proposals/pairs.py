"""The pairs of features whose product is offered as a term, whether or not it earned a charge."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from ..search.directions import anchor_count, best_pairs, normalised, single_scores
from ..search.haystack import Haystack, largest

_FROM_EACH_SCAN = 4
_MOST_SCANS = 4
_MOST_CROSSED = 6  # every pair among this many of the needles is offered


@dataclass(frozen=True)
class Pairs:
    """The outcome of a scan for products.

    Attributes:
        offered: The pairs of columns whose products become terms.
        clear: The values of the lines and products of the pairs that plainly matter.
        p_value: The first pair's p-value, with Bonferroni's correction for all the pairs.
    """

    offered: np.ndarray
    clear: np.ndarray
    p_value: float


def promising_pairs(hay: Haystack, needles: np.ndarray, found: np.ndarray) -> Pairs:
    """Scan the residuals of `found` for products, and again after each pair that is clear.

    A pair is clear if its chi-square is at least (2 j + 1) log p for each free output, where j of
    its two columns are new. That is beyond what noise gives among so many pairs.
    """
    response = hay.response
    known = np.vstack([hay.design.nuisance, found])
    first_clear = len(known)
    anchors = needles.tolist()
    offered = []
    p_values = []
    fit = response.fit(known, response.ridge + 1e-8)
    for _ in range(_MOST_SCANS):
        if not (pairs := _scan(hay, fit.gradient, anchors)):
            break
        offered += pairs
        new = [column for column in pairs[0] if column not in anchors]
        product = hay.clipped[np.array(pairs[0])].prod(axis=0)
        more = np.vstack([known, hay.matrix[np.array(new, np.int64)], product])
        better = response.fit(more, response.ridge + 1e-8)
        unit = response.misfit_unit(hay.n - len(more) - 1)
        gain = -unit * response.misfit(better.deviance, max(fit.deviance, 1e-300))
        gain = min(gain, _robust_chi_square(more[len(known) :], known, fit.gradient))
        p_values.append(chdtrc((len(new) + 1) * hay.free_outputs, max(gain, 0)))
        by_chance = 2 * (len(new) + 0.5) * math.log(len(hay.matrix)) * hay.free_outputs
        if gain < by_chance:
            break
        anchors += new
        known = more
        fit = better
    offered += combinations(anchors[:_MOST_CROSSED], 2)
    first_p_value = p_values[0] if p_values else 1.0
    p_value = first_p_value * math.comb(hay.width, 2)
    return Pairs(np.array(offered, np.int64).reshape(-1, 2), known[first_clear:], p_value)


def _robust_chi_square(columns: np.ndarray, known: np.ndarray, gradient: np.ndarray) -> float:
    """The score test with a sandwich variance, on the scale of a likelihood ratio.

    It cannot exceed the number of rows that it rests on. A product of two rare features marks one
    or two rows, and among all the pairs some product marks any outlier.
    """
    n = columns.shape[1]
    known = np.vstack([np.ones(n), known])
    columns = columns - np.linalg.lstsq(known.T, columns.T, rcond=None)[0].T @ known
    by_row = (columns[:, None] * gradient).reshape(-1, n).T
    explained = by_row @ np.linalg.lstsq(by_row, np.ones(n), rcond=1e-8)[0]
    return -n * math.log1p(-min(explained.mean(), 1 - 1e-12))


def _scan(hay: Haystack, gradient: np.ndarray, needles: list[int]) -> list[tuple[int, int]]:
    """The pairs whose products best fit the gradient, among those that include an anchor.

    The anchors are the needles, and the columns whose square the residuals follow or along which
    their spread varies. The inputs of a product leave those traces.
    """
    gradient = normalised(gradient)
    residual = gradient[np.square(gradient).sum(axis=1).argmax()]
    squares, even, _, spread = single_scores(hay, residual)
    statistics = even + spread
    statistics[needles] = np.inf
    anchors = largest(statistics, anchor_count(hay, wide=False) + len(needles))
    return best_pairs(hay, residual, squares, anchors)[:_FROM_EACH_SCAN]
