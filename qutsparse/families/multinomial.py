"""Any number of classes, with a score for each."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from ..kernels.jit import inner
from .base import SMALLEST_VARIANCE
from .classes import Classes


@inner
def _softmax(eta: np.ndarray, out: np.ndarray, i: int) -> float:
    """Row i's class probabilities into `out`. Returns the log of their normaliser."""
    top, total = eta[0, i], 0.0
    for k in range(len(eta)):
        top = max(top, eta[k, i])
    for k in range(len(eta)):
        out[k, i] = math.exp(eta[k, i] - top)
        total += out[k, i]
    for k in range(len(eta)):
        out[k, i] /= total
    return top + math.log(total)


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total = 0.0
    for i in range(len(w)):
        normaliser = _softmax(eta, gradient, i)
        for k in range(len(y)):
            total += 2.0 * w[i] * y[k, i] * (normaliser - eta[k, i])
            gradient[k, i] = w[i] * (y[k, i] - gradient[k, i])
    return total


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    chances, n = np.empty(eta.shape), len(w)
    for i in range(n):
        _softmax(eta, chances, i)
    for m in range(len(vectors)):
        for i in range(n):
            mean = 0.0
            for k in range(len(y)):
                mean += chances[k, i] * vectors[m, k * n + i]
            for k in range(len(y)):
                out[m, k * n + i] = w[i] * chances[k, i] * (vectors[m, k * n + i] - mean)
    return 0.0


class Multinomial(Classes):
    family, functions, score_name = "multinomial", (_deviance, _hessian), "class score"

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return 1.0 * (self.values == np.arange(len(self.classes))[:, None]), np.zeros(0, np.int64)

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        # For one row, diag(p) - pp' has the factor diag(sqrt(p)) (I - 1p').
        chances = np.maximum(self.arrays[0] - gradient / self.weights, SMALLEST_VARIANCE)
        chances /= chances.sum(axis=0)
        root = np.sqrt(chances * self.weights)
        factor = root * (np.eye(self.outputs)[:, :, None] - chances[:, None])
        return (factor[outputs] * rows[:, None]).reshape(len(rows), -1), (gradient / root).ravel()

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        return rng.multinomial(1, cls.truth(score)).argmax(axis=1), {"family": cls.family}

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        return softmax(np.outer(score, [-1.0, 0.0, 1.0]), axis=1)
