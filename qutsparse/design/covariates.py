"""The unpenalised columns: covariates expanded in splines, and batch indicators."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

# A covariate gets a cubic with one interior knot for each of this many rows, up to the most.
_ROWS_PER_KNOT = 30
_MOST_KNOTS = 4
# Together the covariates may take this share of the rows before their splines are cut back.
_SHARE_OF_ROWS = 0.25
# Batch effects are fitted only when they can be estimated. Permuting respects batches regardless.
_MOST_BATCHES = 200
_RANK_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Covariates:
    """Turns the coded columns at `columns` into centred, orthogonal columns of unit sd.

    Covariate j gives `terms[j]` functions: x, x^2, x^3 and then a cubic from each of its knots.
    Beyond the range seen in the fit, each continues in a straight line.
    """

    columns: np.ndarray
    low: np.ndarray
    high: np.ndarray
    terms: np.ndarray
    knots: list[np.ndarray]
    mean: np.ndarray
    rotation: np.ndarray

    def _functions(self, values: np.ndarray) -> np.ndarray:
        rows = [np.empty((0, values.shape[1]))]
        for j, x in enumerate(values):
            u = (x - self.low[j]) / ((self.high[j] - self.low[j]) / 2 or 1.0) - 1
            inside = np.clip(u, -1, 1)
            powers = np.arange(1, min(self.terms[j], 3) + 1)[:, None]
            past = np.maximum(inside - self.knots[j][:, None], 0)
            slope = np.vstack([powers * inside ** (powers - 1), 3 * past**2])
            rows.append(np.vstack([inside**powers, past**3]) + slope * (u - inside))
        return np.vstack(rows) - self.mean[:, None]

    def expand(self, values: np.ndarray) -> np.ndarray:
        return self.rotation @ self._functions(values)

    def parts(self, values: np.ndarray, coef: np.ndarray) -> Iterator[np.ndarray]:
        """Each covariate's part of the score, given `coef` (outputs x expanded columns)."""
        each = coef @ self.rotation
        functions = self._functions(values)
        for end, count in zip(self.terms.cumsum(), self.terms, strict=True):
            yield each[:, end - count : end] @ functions[end - count : end]


def fit_covariates(
    columns: np.ndarray, values: np.ndarray, weights: np.ndarray, adjust: str
) -> Covariates:
    n = len(weights)
    distinct = np.array([len(np.unique(x)) for x in values], dtype=np.int64)
    most = 3 + min(_MOST_KNOTS, n // _ROWS_PER_KNOT) if adjust == "spline" else 1
    while most > 1 and np.clip(distinct - 1, 1, most).sum() > _SHARE_OF_ROWS * n:
        most -= 1
    terms = np.clip(distinct - 1, 1, most)
    low = values.min(axis=1)
    high = values.max(axis=1)
    knots = []
    for j, x in enumerate(values):
        shares = np.linspace(0, 1, max(terms[j] - 3, 0) + 2)[1:-1]
        knots.append(2 * (np.quantile(x, shares) - low[j]) / (high[j] - low[j] or 1.0) - 1)
    size = int(terms.sum())
    raw = Covariates(columns, low, high, terms, knots, np.zeros(size), np.eye(size)).expand(values)
    mean = raw @ weights / n
    rotation = _whitening(raw - mean[:, None], weights)
    return Covariates(columns, low, high, terms, knots, mean, rotation)


def _whitening(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The map that makes the rows orthogonal with unit sd, and drops redundant ones."""
    if not len(centred):
        return np.empty((0, 0))
    scaled = centred * np.sqrt(weights / (len(weights) - 1))
    left, spread, _ = np.linalg.svd(scaled, full_matrices=False)
    kept = spread > _RANK_TOLERANCE
    return left[:, kept].T / spread[kept, None]


def can_fit_batches(strata: np.ndarray, rows_per_batch: int) -> bool:
    return 1 < strata.max() + 1 <= min(_MOST_BATCHES, len(strata) / rows_per_batch)


def extended(nuisance: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Append `columns` to `nuisance`, centred, orthogonalised against it and scaled to sd 1."""
    if not len(columns):
        return nuisance
    columns = columns - (columns @ weights / len(weights))[:, None]
    columns -= (columns * weights) @ nuisance.T @ nuisance / (len(weights) - 1)
    return np.vstack([nuisance, _whitening(columns, weights) @ columns])
