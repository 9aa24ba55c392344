"""Ordered grades, by proportional odds: logit P(grade <= k) = cutpoint k - score.

The deviance is taken at the best cutpoints for the scores, so no solver has to know of them. `y` is
each row's place among the grades that occur, and `layout` holds their number.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..errors import InputError
from ..kernels.jit import inner, kernel
from ..values import label_codes
from ..wording import listed, plain
from .base import Response
from .classes import SMALLEST_CHANCE, Classes
from .jacobian import Jacobian
from .likelihood import SMALLEST_VARIANCE
from .ranks import somers_d

_REACH = 300.0  # the exponential of twice this is finite
# Newton's method for the cutpoints ends after this many steps, or at a step this small.
_STEPS = 100
_SETTLED = 1e-7
_UNSEEN = 1e-4  # a held-out row's weight in the cutpoints, which leaves every grade possible
_SIMULATED_CUTS = np.array([-1.5, 0.0, 1.5])
# The rows of the two arrays that `_profile` returns.
_LOWER, _HIGHER, _ODDS = range(3)
_CUTS, _DIAGONAL, _LINKS, _TOTALS, _STEP, _EDGES, _SPARE = range(7)


@inner
def _solve(diagonal: Any, links: Any, values: Any, spare: Any) -> None:
    """Solve a symmetric tridiagonal system in place. Its entry (k - 1, k) is `-links[k]`."""
    spare[0] = diagonal[0]
    for k in range(1, len(values)):
        spare[k] = max(diagonal[k] - links[k] * links[k] / spare[k - 1], 1e-100)
        values[k] += links[k] * values[k - 1] / spare[k - 1]
    values[-1] /= spare[len(values) - 1]
    for k in range(len(values) - 2, -1, -1):
        values[k] = (values[k] + links[k + 1] * values[k + 1]) / spare[k]


@inner
def _profile(y: Any, w: Any, layout: Any, eta: Any) -> tuple[float, np.ndarray, np.ndarray]:
    """Fit the cutpoints to these scores by Newton's method.

    Returns the deviance; an array with each row's chances of a lower and of a higher grade; and a
    table with the cutpoints, and the diagonal and links of their Hessian. A grade's chance is (1 -
    lower) (1 - higher) (1 - exp(-gap between its cutpoints)).
    """
    n = len(w)
    count = layout[0] - 1
    center = 0.0
    spread = 0.0
    own = np.empty((3, n))
    table = np.zeros((7, count + 2))
    lower = own[_LOWER]
    higher = own[_HIGHER]
    odds = own[_ODDS]
    cuts = table[_CUTS]
    diagonal = table[_DIAGONAL]
    links = table[_LINKS]
    totals = table[_TOTALS]
    step = table[_STEP]
    edges = table[_EDGES]
    spare = table[_SPARE]
    whole = 0.0
    for i in range(n):
        totals[int(y[0, i])] += w[i]
        center = center + w[i] * eta[0, i]
        whole = whole + w[i]
    center /= whole
    for i in range(n):
        score = min(max(eta[0, i] - center, -_REACH), _REACH)
        odds[i] = math.exp(score)
        spread = spread + w[i] * score * score / whole
    share = 0.0
    size = 1.0
    # Start at the marginal logits, widened for the scores' spread. A logistic variance is 1 / 0.3.
    for k in range(count):
        share += totals[k]
        cuts[k] = math.log(share / max(whole - share, 1e-100)) * math.sqrt(1 + 0.3 * spread)
    for done in range(_STEPS + 1):
        edges[0] = 1e-170
        for k in range(count + 1):
            edges[k + 1] = math.exp(min(max(cuts[k], -_REACH), _REACH)) if k < count else 1e170
            step[k] = 0.0
            diagonal[k] = 1e-100
        for i in range(n):
            k = int(y[0, i])
            lower[i] = edges[k] / (edges[k] + odds[i])
            higher[i] = odds[i] / (edges[k + 1] + odds[i])
            step[k] += w[i] * higher[i]
            diagonal[k] += w[i] * higher[i] * (1.0 - higher[i])
            step[k - 1] -= w[i] * lower[i]
            diagonal[k - 1] += w[i] * lower[i] * (1.0 - lower[i])
        for k in range(1, count):
            push = 1.0 / math.expm1(min(max(cuts[k] - cuts[k - 1], 1e-12), _REACH))
            links[k] = totals[k] * push * (1.0 + push)
            step[k], step[k - 1] = step[k] + totals[k] * push, step[k - 1] - totals[k] * push
            diagonal[k], diagonal[k - 1] = diagonal[k] + links[k], diagonal[k - 1] + links[k]
        if size < _SETTLED or done == _STEPS or not count:
            break
        _solve(diagonal, links, step[:count], spare)
        size = 1e-300
        for k in range(count):
            size = max(size, abs(step[k]))
        # A logistic loss falls on this share of Newton's step, and no gap may shrink by over half.
        share = min(math.log1p(size), 5.0) / size
        for k in range(1, count):
            if share * (step[k - 1] - step[k]) > (cuts[k] - cuts[k - 1]) / 2:
                share = (cuts[k] - cuts[k - 1]) / 2 / (step[k - 1] - step[k])
        for k in range(count):
            cuts[k] += share * step[k]
    loglik = 0.0
    for i in range(n):
        k = int(y[0, i])
        chance = odds[i] / (edges[k] + odds[i]) * (edges[k + 1] / (edges[k + 1] + odds[i]))
        loglik += w[i] * math.log(max(chance, 1e-300))
    for k in range(1, count):
        loglik += totals[k] * math.log(-math.expm1(min(cuts[k - 1] - cuts[k], -1e-12)))
    for k in range(count):
        cuts[k] += center
    return -2.0 * loglik, own, table


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total, own, _ = _profile(y, w, layout, eta)
    for i in range(len(w)):
        gradient[0, i] = w[i] * (own[_LOWER, i] - own[_HIGHER, i])
    return total


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    """Multiply each vector by the profile Hessian, in which the cutpoints follow the scores."""
    _, own, table = _profile(y, w, layout, eta)
    count = layout[0] - 1
    below = own[_LOWER]
    above = own[_HIGHER]
    moves = table[_STEP]
    for i in range(len(w)):
        below[i] = w[i] * below[i] * (1 - below[i])
        above[i] = w[i] * above[i] * (1 - above[i])
    for m in range(len(vectors)):
        for k in range(len(moves)):
            moves[k] = 0.0
        for i in range(len(w)):
            moves[int(y[0, i])] += above[i] * vectors[m, i]
            moves[int(y[0, i]) - 1] += below[i] * vectors[m, i]
        if count:
            _solve(table[_DIAGONAL], table[_LINKS], moves[:count], table[_SPARE])
        for i in range(len(w)):
            k = int(y[0, i])
            v = vectors[m, i]
            out[m, i] = above[i] * (v - moves[k]) + below[i] * (v - moves[k - 1])
    return 0.0


@kernel
def _parts(y: Any, w: Any, layout: Any, eta: Any) -> tuple[np.ndarray, np.ndarray]:
    return _profile(y, w, layout, eta)[1:]


class Ordinal(Classes):
    family = "ordinal"
    functions = (_deviance, _hessian)
    has_intercept = False
    score_name = "log-odds of a higher {name}"
    ratio_name = "odds ratio"

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        if isinstance(endog.dtype, pd.CategoricalDtype) and endog.cat.ordered:
            classes = tuple(map(plain, endog.cat.categories))
            return cls(name, label_codes(endog, classes), np.ones(len(endog)), classes)
        response = super().read(name, endog, extras)
        if words := [label for label in response.classes if isinstance(label, str)]:
            raise InputError(
                f"The grades of {name!r} have no order: {listed(words)}. Give them as numbers, or "
                "as an ordered categorical (in R an ordered factor, and in the shell with --order)."
            )
        return response

    def with_positive(self, positive: Any, endog: pd.Series) -> Self:
        return Response.with_positive(self, positive, endog)

    def check(self) -> None:
        if len(self.values) - np.bincount(self.values.astype(int)).max() < 2:
            raise InputError(
                f"All the rows of {self.name!r}, or all but one, have the same grade, so there is "
                "nothing to explain."
            )

    def balance(self) -> tuple[np.ndarray, dict[Any, int]]:
        return self.values, {}

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        present, places = np.unique(self.values, return_inverse=True)
        return np.array([places], dtype=float), np.array([len(present)])

    def _linearised(self, eta: np.ndarray) -> tuple[np.ndarray, ...]:
        """The derivatives of half the deviance that involve the cutpoints.

        They are the cutpoints' Hessian, their cross derivatives with the scores, and each row's
        part in their gradient. The last two have the sign of the log-likelihood's.
        """
        y, layout = self.arrays
        rows = np.arange(len(self.values))
        places = y[0].astype(int)
        (lower, higher, _), table = _parts(y, self.weights, layout, np.ascontiguousarray(eta))
        cuts, diagonal, links = table[: _LINKS + 1, : layout[0] - 1]
        push = np.r_[0, 1 / np.expm1(np.diff(cuts).clip(1e-12, _REACH)), 0][places]
        cross, own = np.zeros((2, len(cuts) + 2, len(rows)))
        cross[places, rows] = lower * (1 - lower)
        cross[places + 1, rows] = higher * (1 - higher)
        own[places, rows] = -lower - push
        own[places + 1, rows] = higher + push
        hessian = np.diag(diagonal + SMALLEST_VARIANCE) - np.diag(links[1:], 1)
        hessian -= np.diag(links[1:], -1)
        return hessian, cross[1:-1] * self.weights, own[1:-1] * self.weights

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The Hessian is a diagonal, shrunk along the few directions that the cutpoints follow."""
        hessian, cross, _ = self._linearised(eta)
        root = np.sqrt(np.maximum(cross.sum(axis=0), SMALLEST_VARIANCE * self.weights))
        followed = np.linalg.solve(np.linalg.cholesky(hessian), cross / root)
        _, sizes, axes = np.linalg.svd(followed, full_matrices=False)
        left = np.sqrt(np.maximum(1 - sizes**2, SMALLEST_VARIANCE))
        rows = (rows - np.average(rows, 1, root**2, keepdims=True)) * root
        left[0] = 1.0  # the first direction is that of the mean
        residual = gradient[0] / root
        rows = rows - (rows @ axes.T * (1 - left)) @ axes
        return rows, residual + (axes @ residual * (1 / left - 1)) @ axes

    def contributions(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        hessian, cross, own = self._linearised(eta)
        through_cuts = np.linalg.solve(hessian, cross @ jacobian.rows.T).T @ own
        return super().contributions(eta, jacobian) + through_cuts

    def at(self, scores: np.ndarray) -> Self:
        y, layout = self.arrays
        _, table = _parts(y, self.weights, layout, np.ascontiguousarray(scores))
        cuts = table[_CUTS, : layout[0] - 1]
        places = np.searchsorted(np.unique(self.values), np.arange(len(self.classes) - 1), "right")
        far = 2 * _REACH  # for a first or last grade that these rows lack
        return replace(self, parameters=tuple(np.r_[-far, cuts, far][places].tolist()))

    def mean(self, scores: np.ndarray) -> np.ndarray:
        cuts = self.parameters or self.at(np.zeros((1, len(self.values)))).parameters
        return np.diff(expit(np.c_[list(cuts)] - scores), axis=0, prepend=0, append=1)

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        if len(means) == 1 or means.min() < 0:
            raise InputError("its predictions are not a probability for each grade.")
        up_to = means.cumsum(axis=0)[:-1].clip(SMALLEST_CHANCE, 1 - SMALLEST_CHANCE)
        return -logit(up_to).mean(axis=0, keepdims=True)

    def held_out_deviance(self, scores: np.ndarray, held: np.ndarray) -> float:
        """The deviance of the `held` rows, at the cutpoints that the other rows give."""
        others = self.take(slice(None), self.weights * np.where(held, _UNSEEN, 1)).at(scores)
        own = np.take_along_axis(others.mean(scores), self.values.astype(int)[None], 0)[0]
        return float(-2 * self.weights[held] @ np.log(own[held].clip(SMALLEST_CHANCE)))

    def ranking(self, scores: np.ndarray) -> dict[str, float]:
        """The share of the pairs of different grades in which the higher scores higher."""
        return {"concordance": (1 + somers_d(self.values, scores[0])) / 2}

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        ends = f"{len(self.classes)}, {self.classes[0]} to {self.classes[-1]}"
        return [("Grades", ends), ("Concordance", self.ranking(scores)["concordance"])]

    def for_glmnet(self) -> dict[str, Any]:
        """Least squares on the grades' ranks, in the units of a Newton step from no effect."""
        ranks = self.residuals(np.zeros((1, len(self.values))))[0]
        return {"family": "gaussian", "y": ranks / np.average(ranks**2, weights=self.weights)}

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        grades = np.searchsorted(_SIMULATED_CUTS, score + rng.logistic(size=len(score)))
        return grades, {"family": cls.family}

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        return np.diff(expit(_SIMULATED_CUTS - score[:, None]), axis=1, prepend=0, append=1)
