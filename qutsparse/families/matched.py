"""Cases and controls in matched sets, by the exact conditional likelihood.

A set's cases are as if drawn in one pass over its rows: with k still to place, row j becomes one
with the chance `picks[j, k]`. `layout` is the order of the rows by set, then where each set starts.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..kernels.decay import log1p
from ..kernels.jit import inner
from ..values import group_codes
from .binomial import Binomial
from .likelihood import SMALLEST_VARIANCE

_LOG_ZERO = -1e300  # finite, so that differences of it are not NaN
_FEWEST_SETS = 5
_SIMULATED_SIZE = 3  # a case and two controls
_PICKS, _REACHED, _VECTORS, _AFTER = range(4)  # the tables of scratch space
_WAYS, _BEFORE = range(2)  # the rows in use of the table `_VECTORS`


@inner
def _tables(y: Any, order: Any, starts: Any) -> np.ndarray:
    """Scratch space: four tables, each as large as any set's rows by its cases."""
    size = 0
    most = 0
    for s in range(len(starts) - 1):
        cases = 0
        for place in range(starts[s], starts[s + 1]):
            cases += int(y[0, order[place]])
        size = max(size, starts[s + 1] - starts[s])
        most = max(most, cases)
    return np.zeros((4, size + 1, most + 2))


@inner
def _one_set(y: Any, eta: Any, rows: Any, tables: Any) -> tuple[int, float]:
    """The number of cases in a set, and its conditional log-likelihood.

    That is the cases' total score, less the log of the sum of exp(total score) over every choice of
    as many rows. `ways[k]` builds up that log for k rows. This also fills `picks`, and `reached[j,
    k]`, the chance of coming to row j with k cases still to place.
    """
    picks = tables[_PICKS]
    reached = tables[_REACHED]
    ways = tables[_VECTORS, _WAYS]
    cases = 0
    own = 0.0
    for i in rows:
        cases = cases + int(y[0, i])
        own = own + y[0, i] * eta[0, i]
    for k in range(cases + 1):
        ways[k] = _LOG_ZERO if k else 0.0
        reached[0, k] = 1.0 * (k == cases)
    for j in range(len(rows) - 1, -1, -1):
        for k in range(cases, 0, -1):
            taken = ways[k - 1] + eta[0, rows[j]]
            left = ways[k]
            small = math.exp(-abs(taken - left)) if left > _LOG_ZERO / 2 else 0.0
            picks[j, k] = (1.0 if taken >= left else small) / (1.0 + small)
            ways[k] = max(taken, left) + log1p(small)
    for j in range(len(rows)):
        for k in range(cases + 1):
            above = reached[j, k + 1] * picks[j, k + 1] if k < cases else 0.0
            reached[j + 1, k] = reached[j, k] * (1.0 - picks[j, k]) + above
    return cases, own - ways[cases]


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    order = layout[: len(w)]
    starts = layout[len(w) :]
    total = 0.0
    tables = _tables(y, order, starts)
    for s in range(len(starts) - 1):
        rows = order[starts[s] : starts[s + 1]]
        cases, loglik = _one_set(y, eta, rows, tables)
        total -= 2.0 * w[rows[0]] * loglik
        for j in range(len(rows)):
            chance = 0.0
            for k in range(1, cases + 1):
                chance += tables[_PICKS, j, k] * tables[_REACHED, j, k]
            gradient[0, rows[j]] = w[rows[0]] * (y[0, rows[j]] - chance)
    return max(total, 0.0)


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    """Multiply each vector by the Hessian, which is the covariance of the rows' case indicators.

    Row j's entry is the covariance of its indicator with the vector's sum over the cases. With k
    cases still to place, `after[j, k]` is the mean of that sum from row j on. `before[k]` is the
    mean of the sum so far, times the chance of that state.
    """
    order = layout[: len(w)]
    starts = layout[len(w) :]
    tables = _tables(y, order, starts)
    picks = tables[_PICKS]
    reached = tables[_REACHED]
    before = tables[_VECTORS, _BEFORE]
    after = tables[_AFTER]
    for s in range(len(starts) - 1):
        rows = order[starts[s] : starts[s + 1]]
        cases = _one_set(y, eta, rows, tables)[0]
        size = len(rows)
        for m in range(len(vectors)):
            for k in range(cases + 1):
                after[size, k] = 0.0
                before[k] = 0.0
            for j in range(size - 1, -1, -1):
                for k in range(1, cases + 1):
                    taken = vectors[m, rows[j]] + after[j + 1, k - 1]
                    after[j, k] = after[j + 1, k] + picks[j, k] * (taken - after[j + 1, k])
            for j in range(size):
                covariance = 0.0
                for k in range(1, cases + 1):
                    moved = picks[j, k] * (before[k] + reached[j, k] * vectors[m, rows[j]])
                    rest = after[j + 1, k - 1] - after[0, cases]
                    covariance += moved + picks[j, k] * reached[j, k] * rest
                    before[k - 1] += moved
                    before[k] *= 1.0 - picks[j, k]
                out[m, rows[j]] = w[rows[0]] * covariance
    return 0.0


class Matched(Binomial):
    functions = (_deviance, _hessian)
    has_intercept = False
    whole_sets = True
    arguments: ClassVar = {"matched": "each row's matched set"}
    score_name = "log odds ratio of {name} = {classes[1]}"
    sets_note = "Cases are compared with the controls of their own {count} matched sets."

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        codes, levels = group_codes(extras["matched"])
        return replace(super().read(name, endog, {}), extras={"matched": codes}, levels=levels)

    @cached_property
    def sets(self) -> np.ndarray:
        return np.unique(self.extras["matched"], return_inverse=True)[1]

    def informative(self) -> tuple[np.ndarray, str]:
        by_set = pd.Series(self.values).groupby(self.sets)
        mixed = (by_set.min() < by_set.max()).to_numpy()
        count = f"{np.sum(~mixed)} of {len(mixed)} matched sets"
        return mixed[self.sets], f"{count} have no case or no control"

    def check(self) -> None:
        super().check()
        if (count := self.sets.max() + 1) < _FEWEST_SETS:
            raise InputError(
                f"A matched fit needs at least {_FEWEST_SETS} sets with a case and a control, not "
                f"{count}. For a few large batches, use strata=."
            )
        own = np.bincount(self.sets, self.weights) / np.bincount(self.sets)
        if len(uneven := np.flatnonzero(~np.isclose(own[self.sets], self.weights))):
            raise InputError(
                "The rows of a matched set must have one weight, but those of "
                f"{self.levels[int(self.extras['matched'][uneven[0]])]!r} differ."
            )

    def balance(self) -> tuple[None, dict[Any, int]]:
        return None, {}

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.sets, kind="stable")
        starts = np.bincount(self.sets).cumsum()
        return np.array([self.values]), np.concatenate([order, [0], starts], dtype="i8")

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take the Hessian as a weighted variance within each set.

        That is exact with one case or one control. Otherwise it is Hájek's approximation, and the
        gradient is still exact.
        """
        sets = self.sets
        chances = self.values - gradient[0] / self.weights
        cases = np.bincount(sets, self.values)[sets]
        sizes = np.bincount(sets)[sets]
        shares = np.select(
            [cases == 1, cases == sizes - 1],
            [chances, 1 - chances],
            chances * (1 - chances) * sizes / np.maximum(sizes - 1, 1),
        )
        shares = np.maximum(shares, SMALLEST_VARIANCE) * self.weights
        _, layout = self.arrays
        order, starts = np.split(layout[:-1], [len(sets)])
        means = np.add.reduceat((rows * shares)[:, order], starts, 1) / np.bincount(sets, shares)
        return (rows - means[:, sets]) * np.sqrt(shares), gradient[0] / np.sqrt(shares)

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores)

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        if means.min() < 0:
            raise InputError("its predictions are negative, so not odds ratios.")
        return np.log(np.maximum(means[-1:], np.finfo(float).tiny))

    def predict(self, scores: np.ndarray, which: str) -> tuple[np.ndarray, Any]:
        if which != "mean":
            raise InputError(
                f"which={which!r} needs the chance of being a case, which matching has fixed. A "
                "matched fit predicts odds ratios, against the average row."
            )
        return self.mean(scores)[0], None

    def chances(self, scores: np.ndarray) -> np.ndarray:
        own = self.values - self.residuals(scores)[0]
        return np.array([1 - own, own])

    def ranking(self, scores: np.ndarray) -> dict[str, float]:
        """The share of the pairs of a case and its control in which the case scores higher."""
        ranks = pd.Series(scores[0]).groupby(self.sets).rank().to_numpy()
        cases = np.bincount(self.sets, self.values)
        sizes = np.bincount(self.sets)
        higher = ranks @ self.values - cases @ (cases + 1) / 2
        return {"concordance": float(higher / (cases @ (sizes - cases)))}

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        own = [("Matched sets", int(self.sets.max() + 1))]
        return [*super().facts(scores), *own, ("Concordance", self.ranking(scores)["concordance"])]

    def for_glmnet(self) -> dict[str, Any]:
        y = np.array([2 - self.values, self.values])
        return {"family": "cox", "y": y, "strata": self.sets}

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        sets = np.arange(len(score)) % (len(score) // _SIMULATED_SIZE)
        keys = pd.Series(score + rng.gumbel(size=len(score)))
        cases = keys == keys.groupby(sets).transform("max")
        return cases.to_numpy(int), {"family": cls.family, "matched": sets}
