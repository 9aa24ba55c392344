"""Two classes. The score is the log odds of the second, which is the positive one."""

from typing import Any

import numpy as np
from scipy.special import expit

from ..errors import InputError
from ..kernels.decay import decayed, log1p
from ..wording import listed
from .classes import Classes


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    """The deviance 2 sum w log(1 + exp(-margin)), where the margin is (2 y - 1) eta."""
    total = 0.0
    for i in range(len(w)):
        sign = 2.0 * y[0, i] - 1.0
        margin = sign * eta[0, i]
        small = decayed(-abs(margin))
        total += 2.0 * w[i] * (log1p(small) + (0.0 if margin > 0 else -margin))
        gradient[0, i] = w[i] * sign * (small if margin > 0 else 1.0) / (1.0 + small)
    return total


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    """Multiply each vector by the diagonal Hessian, w p (1 - p)."""
    variances = np.empty(len(w))
    for i in range(len(w)):
        small = decayed(-abs(eta[0, i]))
        variances[i] = w[i] * small / ((1.0 + small) * (1.0 + small))
    for m in range(len(vectors)):
        for i in range(len(w)):
            out[m, i] = variances[i] * vectors[m, i]
    return 0.0


class Binomial(Classes):
    family = "binomial"
    functions = (_deviance, _hessian)
    score_name = "log-odds of {name} = {classes[1]}"

    def check(self) -> None:
        if len(self.classes) > 2:
            raise InputError(
                f"family='binomial' needs two classes, but the response has {len(self.classes)}: "
                f"{listed(self.classes)}. Use family='multinomial' for several classes, or "
                "family='gaussian' for a measurement."
            )
        super().check()

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return expit(np.vstack([-scores, scores]))

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        both = np.vstack([1 - means, means]) if len(means) == 1 else means
        return np.diff(super().scores_of(both), axis=0)

    def predict(self, scores: np.ndarray, which: str) -> tuple[np.ndarray, Any]:
        values = super().predict(scores, which)[0]
        return (values[1], self.classes[1]) if which == "mean" else (values, None)

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        return [("Positive class", str(self.classes[1]))]

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        return rng.binomial(1, expit(score)), {"family": cls.family}

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        return expit(score)
