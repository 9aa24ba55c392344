"""The rank scale, on which a skewed feature is nearly normal whatever its units or logarithm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..kernels.jit import inner, kernel
from .base import Matrix
from .compact import Compact
from .dense import Dense, standardised

_KNOTS = 10  # of the broken line that stands for the normal scores
# A feature is skewed if it correlates less than this with its normal scores. A normal sample of
# 30 rows reaches it, and a lognormal one with an sd of 0.5 in logs does not.
_SKEWED = 0.96
# A column with skewness^2 + excess kurtosis below this is taken as normal, and need not be sorted.
_LEAST_SHAPE = 0.5
_FEWEST_VALUES = 5  # genotypes and grades keep their own spacing
# A knot is an observed value only if this many rows have it, so that a fit reveals no one row's.
_COMMON = 5
_QUANTILES = ndtri((np.arange(1024) + 0.5) / 1024)


@dataclass(frozen=True)
class RankScale:
    """A broken line from `knots[k]` to `scores[k]` maps `columns[k]` to its normal scores.

    The line is level beyond its ends. Every other column stays as it is.
    """

    columns: np.ndarray
    knots: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix) -> "RankScale":
        """Fit the rank scale of the skewed columns of a standardised matrix."""

        def fit(values: np.ndarray, bounds: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
            _fit_lines(values, bounds, sums[0], _QUANTILES, out)

        lines = np.zeros((len(matrix), 2, _KNOTS), np.float32)
        matrix.scan(fit, np.ones((1, matrix.shape[1])), lines)
        skewed = np.flatnonzero(lines[:, 1, -1])
        return cls(skewed, lines[skewed, 0], lines[skewed, 1])

    @classmethod
    def none(cls) -> "RankScale":
        return cls(np.zeros(0, np.int64), *np.zeros((2, 0, _KNOTS), np.float32))

    def mapped(self, values: np.ndarray, bounds: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The `values` on this scale. Those of `columns[k]` start at `bounds[k]`."""
        mapped = np.array(values, float)
        places = np.searchsorted(self.columns, columns)
        places[np.append(self.columns, -1)[places] != columns] = -1
        _interpolate(mapped.reshape(-1), bounds, places, self.knots, self.scores)
        return mapped

    def on(self, matrix: Matrix) -> Matrix:
        if not len(self.columns):
            return matrix
        if isinstance(matrix, Compact):
            every = np.arange(len(matrix))
            return matrix.but(levels=self.mapped(matrix.levels, matrix.bounds, every))
        view = _OnRanks(matrix, self)
        if isinstance(matrix, Dense):
            return Dense(np.vstack([view.block(part) for part in view.parts()]))
        return view


def rank_scale_of(matrix: Matrix) -> RankScale:
    """The matrix's rank scale, which is kept with it for other responses to use."""
    if "rank scale" not in matrix.kept:
        matrix.kept["rank scale"] = RankScale.of(matrix)
    return matrix.kept["rank scale"]


def on_ranks(matrix: Matrix, weights: np.ndarray) -> Matrix:
    """A standardised matrix on its rank scale, and standardised again. It may be the same one."""
    ranked = rank_scale_of(matrix).on(matrix)
    if ranked is matrix or not np.ptp(weights):
        return ranked
    return standardised(ranked, np.arange(len(weights)), weights)[0]


class _OnRanks(Matrix):
    def __init__(self, base: Matrix, scale: RankScale) -> None:
        self.base = base
        self.scale = scale
        self.shape = base.shape

    def __getitem__(self, which: Any) -> np.ndarray:
        columns = np.arange(len(self))[which]
        bounds = np.arange(len(columns) + 1) * self.shape[1]
        return self.scale.mapped(np.ascontiguousarray(self.base[which]), bounds, columns)


@kernel
def _interpolate(
    values: np.ndarray, bounds: np.ndarray, lines: np.ndarray, knots: np.ndarray, scores: np.ndarray
) -> None:
    for column in range(len(lines)):
        line = lines[column]
        if line < 0:
            continue
        for i in range(bounds[column], bounds[column + 1]):
            values[i] = _along(knots[line], scores[line], values[i])


@inner
def _along(knots: np.ndarray, scores: np.ndarray, value: float) -> float:
    """The broken line through (`knots`, `scores`) at `value`. It is level beyond its ends."""
    passed = 0
    for k in range(1, len(knots) - 1):
        passed += value > knots[k]
    share = (value - knots[passed]) / max(knots[passed + 1] - knots[passed], 1e-30)
    share = min(max(share, 0.0), 1.0)
    return scores[passed] + share * (scores[passed + 1] - scores[passed])


@inner
def _is_nearly_normal(values: np.ndarray, counts: np.ndarray) -> bool:
    rows = second = third = fourth = 0.0
    for i in range(len(values)):
        square = counts[i] * values[i] * values[i]
        rows += counts[i]
        second += square
        third += square * values[i]
        fourth += square * values[i] * values[i]
    variance = max(second / rows, 1e-30)
    skewness = third / rows / variance**1.5
    kurtosis = fourth / rows / variance**2 - 3
    return skewness**2 + max(kurtosis, 0.0) < _LEAST_SHAPE


@inner
def _distinct(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values that occur, in order, and how many rows have each."""
    distinct = np.empty(len(values))
    rows = np.zeros(len(values))
    size = 0
    for i in np.argsort(values):
        if counts[i] > 0:
            if size == 0 or values[i] > distinct[size - 1]:
                distinct[size] = values[i]
                size += 1
            rows[size - 1] += counts[i]
    return distinct[:size], rows[:size]


@inner
def _place_knots(
    distinct: np.ndarray, rows: np.ndarray, quantiles: np.ndarray, line: np.ndarray
) -> None:
    """Knots lie midway between neighbouring values, evenly spaced among the distinct ones."""
    last = len(distinct) - 1
    total = rows.sum()
    normal_scores = np.empty(len(distinct))
    below = 0.0
    for k in range(len(distinct)):
        normal_scores[k] = quantiles[int((below + rows[k] / 2) / total * len(quantiles))]
        below += rows[k]
    for knot in range(_KNOTS):
        low = int(knot * (last - 1) / (_KNOTS - 1) + 0.5)
        high = low + 1
        if knot == 0 and rows[0] >= _COMMON:
            high = 0
        if knot == _KNOTS - 1 and rows[last] >= _COMMON:
            low = last
        line[0, knot] = (distinct[low] + distinct[high]) / 2
        line[1, knot] = (normal_scores[low] + normal_scores[high]) / 2


@inner
def _standardise(distinct: np.ndarray, rows: np.ndarray, line: np.ndarray) -> float:
    """Give the scores mean 0 and sd 1, and return their correlation with the values."""
    total = rows.sum()
    mean = mean_square = value_mean = value_square = product = 0.0
    for k in range(len(distinct)):
        share = rows[k] / total
        score = _along(line[0], line[1], distinct[k])
        mean += share * score
        mean_square += share * score * score
        value_mean += share * distinct[k]
        value_square += share * distinct[k] * distinct[k]
        product += share * score * distinct[k]
    spread = np.sqrt(mean_square - mean**2)
    for knot in range(_KNOTS):
        line[1, knot] = (line[1, knot] - mean) / spread
    return (product - mean * value_mean) / spread / np.sqrt(value_square - value_mean**2)


@kernel
def _fit_lines(
    values: np.ndarray, bounds: np.ndarray, sums: np.ndarray, quantiles: np.ndarray, out: np.ndarray
) -> None:
    """Each skewed column's knots and scores, from its `Tally`. Other columns get scores of 0."""
    for j in range(len(out)):
        column = values[bounds[j] : bounds[j + 1]]
        first = bounds[j] % len(sums)
        counts = sums[first : first + len(column)]
        if len(column) < _FEWEST_VALUES or _is_nearly_normal(column, counts):
            continue
        distinct, rows = _distinct(column, counts)
        if len(distinct) < _FEWEST_VALUES:
            continue
        _place_knots(distinct, rows, quantiles, out[j])
        if not _standardise(distinct, rows, out[j]) < _SKEWED:
            out[j, 1] = 0
