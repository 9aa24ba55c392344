"""Directions in feature space along which the residuals may bend."""

from itertools import groupby, product
from operator import itemgetter

import numpy as np

from ..kernels.scans import power_sums, score_bands, score_pairs
from ..kernels.threads import in_parts, stop_if_abandoned
from .haystack import Haystack, largest
from .model import Fit

Direction = tuple[np.ndarray, np.ndarray]  # some columns, and their weights

# Pairs are scanned from anchor columns to all others, for as many anchors as this work allows.
_PAIR_WORK = 4e6
_WIDE_PAIR_WORK = 3e8
_FEWEST_ANCHORS = 8
_FEWEST_WIDE_ANCHORS = 64
# A tile of this many anchors by this many columns stays in the cache.
_TILE_ANCHORS = 128
_TILE_COLUMNS = 1024
# BLAS does about this many products in the time that a plain pass takes over one value.
_PRODUCTS_PER_PASS = 8
# The lengths of the shortlists. Longer ones would find a little more, and take longer.
_SINGLES = 6
_PAIRS = 10
_TRIPLE_POOL = 16
_BANDED_COLUMNS = 2
_MOST_RESIDUALS = 3  # each class's residuals take a scan of their own, so only so many are scanned
# The square of a two-valued column is linear in it, so its score needs a floor on the variance.
_LEAST_VARIANCE = 0.05
# A weight below this share of a direction's largest is left out of it.
_SMALL_WEIGHT = 0.2
_ONE = np.ones(1)
_SUM = np.ones(2)
_DIFFERENCE = np.array([1.0, -1.0])


def normalised(gradient: np.ndarray) -> np.ndarray:
    """The gradient centred, and with a mean square of 1."""
    gradient = gradient - gradient.mean(axis=1, keepdims=True)
    return gradient / (np.sqrt(np.square(gradient).mean()) or 1.0)


def anchor_count(hay: Haystack, wide: bool) -> int:
    """The number of columns whose products with all the others a scan can afford."""
    work, fewest = (
        (_WIDE_PAIR_WORK, _FEWEST_WIDE_ANCHORS) if wide else (_PAIR_WORK, _FEWEST_ANCHORS)
    )
    return min(len(hay.matrix), max(fewest, int(work / hay.matrix.size)))


def _most_bent(hay: Haystack, gradient: np.ndarray) -> np.ndarray:
    """The residuals to scan: all, or of many classes those with the strongest sign of a bend."""
    if len(gradient) <= _MOST_RESIDUALS:
        return gradient
    strengths = []
    for residual in gradient:
        residual = residual / (residual.std() or 1.0)
        squares, even, _, spread = single_scores(hay, residual)
        anchors = largest(even + spread, anchor_count(hay, wide=False))
        pair_scores, _ = _pair_scores(hay, residual, squares, anchors)
        strengths.append(max(even.max(), pair_scores.max()))
    return gradient[largest(np.array(strengths), _MOST_RESIDUALS)]


def find_directions(hay: Haystack, fit: Fit, wide: bool) -> list[Direction]:
    """The directions in which to try a new neuron.

    They are lone columns, the sums and differences of pairs, and the model's own directions. A
    `wide` scan gives only pairs, from many more anchors.
    """
    model = fit.model
    gradient = normalised(fit.state.gradient)
    singles: dict[int, None] = {}
    pairs: dict[tuple[int, int], None] = {}
    for residual in _most_bent(hay, gradient):
        squares, even, odd, spread = single_scores(hay, residual)
        priority = even + spread
        needles = model.columns[largest((even + odd)[model.columns], 4 * _SINGLES)]
        priority[needles] = np.inf
        anchors = largest(priority, anchor_count(hay, wide) + len(needles))
        pairs |= dict.fromkeys(best_pairs(hay, residual, squares, anchors))
        if not wide:
            found = [*largest(even, _SINGLES), *needles[:_SINGLES]]
            singles |= dict.fromkeys(found)
    varying = hay.varying
    directions = [(np.array([column]), _ONE) for column in singles if varying[column]]
    directions += [(np.array(pair), weights) for pair in pairs for weights in (_SUM, _DIFFERENCE)]
    if wide or len(model.columns) < 2:
        return directions
    for row in (*model.weights, *model.linear):
        kept = np.abs(row) > _SMALL_WEIGHT * np.abs(row).max() + 1e-9
        if kept.any():
            directions.append((model.columns[kept], row[kept] / np.abs(row).max()))
    return directions


def single_scores(hay: Haystack, residual: np.ndarray) -> tuple[np.ndarray, ...]:
    """Score tests of each column x for effects that are not linear.

    Returns four arrays: the sum of residual * x^2; the squared scores for x^2 (`even`) and for x^3
    (`odd`), each adjusted for the lower powers; and the squared score for a trend of |residual| in
    x and x^2 (`spread`). A column that acts only through a product leaves no trace in the mean of
    the residuals, but does in their spread.
    """
    third, fourth, sixth = hay.moments
    size = np.abs(residual) - np.abs(residual).mean()
    size /= size.std() or 1.0
    sums = hay.clipped.scan(power_sums, [residual, size], np.empty((len(third), 5), "f4")).T.copy()
    by_x, by_square, by_cube, size_by_x, size_by_square = sums
    square_variance = np.maximum(fourth - third**2 - 1, _LEAST_VARIANCE)
    cube_variance = np.maximum(sixth - fourth**2 - third**2, _LEAST_VARIANCE)
    even = (by_square - third * by_x) ** 2 / square_variance
    odd = (by_cube - fourth * by_x) ** 2 / cube_variance
    widening = np.maximum(size_by_square - third * size_by_x, 0)
    spread = widening**2 / square_variance + size_by_x**2 / 2
    return by_square, even, odd, spread


def _pair_scores(
    hay: Haystack, residual: np.ndarray, squares: np.ndarray, anchors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each anchor's best squared score for an interaction with another column, and that column."""
    columns = hay.clipped
    firsts = range(0, len(columns), _TILE_COLUMNS)
    tops = np.empty((len(firsts), len(anchors)), np.float32)
    places = np.empty(tops.shape, np.int64)
    tiles = list(product(range(0, len(anchors), _TILE_ANCHORS), enumerate(firsts)))

    def scan(share: slice) -> None:
        for start, run in groupby(tiles[share], key=itemgetter(0)):
            part = slice(start, start + _TILE_ANCHORS)
            own = columns.block(anchors[part])
            probes = np.vstack([own * residual.astype(np.float32), own / np.float32(hay.n)])
            spans = {k: slice(first, first + _TILE_COLUMNS) for _, (k, first) in run}
            found = columns.across(spans.values(), probes)
            for (k, tile), products in zip(spans.items(), found, strict=True):
                stop_if_abandoned()
                scores, correlations = np.split(products, 2)
                score_pairs(scores, correlations, squares[anchors[part]], squares[tile])
                at = scores.argmax(axis=1)
                tops[k, part] = scores[np.arange(len(own)), at]
                places[k, part] = tile.start + at

    in_parts(scan, len(tiles), columns.work * len(anchors) // _PRODUCTS_PER_PASS, hay.threads)
    best = tops.max(axis=0)
    partners = places[tops.argmax(axis=0), np.arange(len(anchors))]
    return best * (hay.varying[anchors] & hay.varying[partners]), partners


def best_pairs(
    hay: Haystack, residual: np.ndarray, squares: np.ndarray, anchors: np.ndarray
) -> list[tuple[int, int]]:
    """The pairs of an anchor and another column with the best interaction scores, best first."""
    best, partners = _pair_scores(hay, residual, squares, anchors)
    picks = [k for k in largest(best, 2 * _PAIRS) if best[k] > 0]
    pairs = [(min(anchors[k], partners[k]), max(anchors[k], partners[k])) for k in picks]
    return list(dict.fromkeys(pairs))[:_PAIRS]


def _band_scores(hay: Haystack, residual: np.ndarray) -> np.ndarray:
    """Each column's sum of squares between the residual's means in bands of its values."""
    vectors = [residual, np.ones(hay.n)]
    return hay.clipped.scan(score_bands, vectors, np.empty(len(hay.matrix), np.float32))


def find_waves(hay: Haystack, fit: Fit) -> list[Direction]:
    """Directions along which the residuals may turn several times, so that one bend is no help.

    They are lone columns, and the signed sums of three columns whose product matters.
    """
    columns = hay.clipped
    directions = []
    for residual in _most_bent(hay, normalised(fit.state.gradient)).astype(np.float32):
        banded = largest(_band_scores(hay, residual), _BANDED_COLUMNS)
        directions += [(np.array([j]), _ONE) for j in banded]
        if len(columns) < 3:
            continue
        *_, spread = single_scores(hay, residual)
        bent = fit.model.columns[fit.model.weights.any(axis=0)]
        spread[bent[: _TRIPLE_POOL // 2]] = np.inf
        pool = largest(spread, _TRIPLE_POOL)
        one, two = np.triu_indices(len(pool), 1)
        values = columns.block(pool)
        # The sum of residual * a * b * c, for each pair (a, b) and each third column c.
        sums = np.array([(values * (row * residual)) @ values.T for row in values])[one, two]
        in_order = two[:, None] < np.arange(len(pool))
        pair, third = np.divmod((np.abs(sums) * in_order).argmax(), len(pool))
        if two[pair] < third:
            triple = pool[[one[pair], two[pair], third]]
            directions += [(triple, np.array([1.0, a, b])) for a in (1, -1) for b in (1, -1)]
    return [(inputs, weights) for inputs, weights in directions if hay.varying[inputs].all()]
