"""Any number of classes, with a score for each."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf
from scipy.special import softmax

from ..kernels.decay import decayed, log1p
from ..kernels.jit import inner
from .classes import Classes
from .jacobian import Jacobian
from .likelihood import SMALLEST_VARIANCE

_LEAST_CURVATURE = 1e-14  # a smaller curvature for each row is rounding error


@inner
def _softmax(eta: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write the class probabilities into `out`, and return the log of each row's normaliser."""
    n = eta.shape[1]
    top = np.empty(n)
    total = np.zeros(n)
    for k in range(len(eta)):
        score = eta[k]
        for i in range(n):
            top[i] = score[i] if k == 0 or score[i] > top[i] else top[i]
    for k in range(len(eta)):
        score = eta[k]
        own = out[k]
        for i in range(n):
            own[i] = decayed(score[i] - top[i])
            total[i] += own[i]
    for k in range(len(eta)):
        own = out[k]
        for i in range(n):
            own[i] /= total[i]
    for i in range(n):
        top[i] += log1p(total[i] - 1.0)
    return top


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total = 0.0
    normaliser = _softmax(eta, gradient)
    for k in range(len(y)):
        marks = y[k]
        score = eta[k]
        own = gradient[k]
        for i in range(len(w)):
            total += 2.0 * w[i] * marks[i] * (normaliser[i] - score[i])
            own[i] = w[i] * (marks[i] - own[i])
    return total


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    chances = np.empty(eta.shape)
    mean = np.empty(len(w))
    n = len(w)
    _softmax(eta, chances)
    for m in range(len(vectors)):
        for k in range(len(y)):
            chance = chances[k]
            part = vectors[m, k * n :]
            for i in range(n):
                mean[i] = (mean[i] if k else 0.0) + chance[i] * part[i]
        for k in range(len(y)):
            chance = chances[k]
            part = vectors[m, k * n :]
            own = out[m, k * n :]
            for i in range(n):
                own[i] = w[i] * chance[i] * (part[i] - mean[i])
    return 0.0


class Multinomial(Classes):
    family = "multinomial"
    functions = (_deviance, _hessian)
    score_name = "class score"

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return 1.0 * (self.values == np.arange(len(self.classes))[:, None]), np.zeros(0, np.int64)

    # One row's Hessian is diag(p) - pp'. The first part is summed class by class. The second is the
    # product of two directions' means over the classes, which `_means` gives.

    def _means(self, chances: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        means = jacobian.mixing @ (chances * np.sqrt(self.weights))
        return np.multiply(means, jacobian.written, out=means)

    def gram(self, eta: np.ndarray, left: Jacobian, right: Jacobian) -> np.ndarray:
        return self._gram(softmax(eta, axis=0), left, right)

    def _gram(self, chances: np.ndarray, left: Jacobian, right: Jacobian) -> np.ndarray:
        means = self._means(chances, left)
        gram = -(means @ (means if right is left else self._means(chances, right)).T)
        for k, weights in enumerate(chances * self.weights):
            a, b = (np.flatnonzero(own.mixing[:, k]) for own in (left, right))
            products = left.rows[left.source[a]] @ (right.rows[right.source[b]] * weights).T
            gram[a[:, None], b] += products * np.outer(left.mixing[a, k], right.mixing[b, k])
        return gram

    def own_grams(self, eta: np.ndarray, terms: np.ndarray) -> np.ndarray:
        chances = softmax(eta, axis=0)
        count, each, n = terms.shape
        means = (chances[:, None] * np.sqrt(self.weights) * terms[:, None]).reshape(count, -1, n)
        grams = -(means @ means.swapaxes(1, 2))
        k = np.arange(self.outputs)
        within = (means * np.sqrt(self.weights)) @ terms.swapaxes(1, 2)
        blocks = grams.reshape(count, len(k), each, len(k), each)
        blocks[:, k, :, k] += within.reshape(count, len(k), each, each).swapaxes(0, 1)
        return grams

    def leverages(self, eta: np.ndarray, jacobian: Jacobian, inverse: np.ndarray) -> np.ndarray:
        chances = softmax(eta, axis=0)
        means = self._means(chances, jacobian)
        leverages = -np.einsum("ai,ai->i", inverse @ means, means)
        for k, weights in enumerate(chances * self.weights):
            own = np.flatnonzero(jacobian.mixing[:, k])
            rows = jacobian.written[own] * jacobian.mixing[own, k, None]
            leverages += weights * np.einsum("ai,ai->i", inverse[own[:, None], own] @ rows, rows)
        return leverages

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Use the Cholesky factor of the Hessian along `rows`, which is far shorter than they."""
        indicators, _ = self.arrays
        chances = np.maximum(indicators - gradient / self.weights, SMALLEST_VARIANCE)
        jacobian = Jacobian(rows, np.arange(len(rows)), np.eye(self.outputs)[outputs])
        gram = self._gram(chances / chances.sum(axis=0), jacobian, jacobian)
        factor, order, rank, _ = dpstrf(gram, _LEAST_CURVATURE * self.weights.sum(), lower=True)
        factor = np.tril(factor)[:, :rank]
        slopes = np.einsum("ai,ai->a", rows, gradient[outputs])
        residual = solve_triangular(factor[:rank], slopes[order[:rank] - 1], lower=True)
        return factor[np.argsort(order)], residual

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        return rng.multinomial(1, cls.truth(score)).argmax(axis=1), {"family": cls.family}

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        return softmax(np.outer(score, [-1.0, 0.0, 1.0]), axis=1)
