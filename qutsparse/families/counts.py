"""What the two families of counts share. The score is the log of the mean, less any offset.

A count with mean m has variance m + a m^2. `parameters` holds the overdispersion a, which is 0 for
Poisson's law. Up to a constant, a count y has the log-likelihood

    y log m - (y + 1 / a) log(1 + a m),    or y log m - m if a = 0.

The rows of `y` are the count, the offset, a, and that log-likelihood at m = y.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp, xlogy

from ..errors import InputError
from ..kernels.decay import log1p
from ..values import refuse_rows
from .base import Response
from .newton import FAINT_RIDGE, GlmFit

_LARGEST_LOG = 200.0  # keeps the square of a mean finite
_COUNT, _OFFSET, _OVERDISPERSION, _SATURATED = range(4)  # the rows of `y`


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total = 0.0
    for i in range(len(w)):
        log_mean = min(eta[0, i] + y[_OFFSET, i], _LARGEST_LOG)
        a = y[_OVERDISPERSION, i]
        mean = math.exp(log_mean)
        rest = (y[_COUNT, i] + 1.0 / a) * log1p(a * mean) if a > 0 else mean
        total += 2.0 * w[i] * (y[_SATURATED, i] + rest - y[_COUNT, i] * log_mean)
        gradient[0, i] = w[i] * (y[_COUNT, i] - mean) / (1.0 + a * mean)
    return max(total, 0.0)


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    curvatures = np.empty(len(w))
    for i in range(len(w)):
        mean = math.exp(min(eta[0, i] + y[_OFFSET, i], _LARGEST_LOG))
        a = y[_OVERDISPERSION, i]
        curvatures[i] = (
            w[i] * mean * (1.0 + a * y[_COUNT, i]) / ((1.0 + a * mean) * (1.0 + a * mean))
        )
    for m in range(len(vectors)):
        for i in range(len(w)):
            out[m, i] = curvatures[i] * vectors[m, i]
    return 0.0


def check_counts(values: np.ndarray, what: str, index: pd.Index, remedy: str = "") -> None:
    refuse_rows(values < 0, f"{what} is a count, so it cannot be negative", values, index)
    fault = f"{what} is a count, so it must be a whole number"
    refuse_rows(np.abs(values - values.round()) > 1e-8, fault, values, index, remedy)


class Counts(Response):
    functions = (_deviance, _hessian)
    weight_power = 0.5
    options: ClassVar = ("offset",)
    score_name = "log mean of {name}"
    ratio_name = "rate ratio"
    residual_names = ("Residual", "Deviance residual")

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        response = super().read(name, endog, extras)
        remedy = " For a rate, give the count, with the log of the exposure as offset=."
        check_counts(response.values, f"The response {name!r}", endog.index, remedy)
        offset = response.offset
        fault = "offset is on the log scale, so it cannot be this large"
        large = np.isfinite(offset) & (np.abs(offset) > _LARGEST_LOG / 2)
        refuse_rows(large, fault, offset, endog.index, " Give the log of the exposure.")
        return response

    def check(self) -> None:
        if np.count_nonzero(self.values) < 2:
            raise InputError(
                f"The response {self.name!r} is above zero in {np.count_nonzero(self.values)} of "
                f"{len(self.values)} rows. A fit of counts needs at least 2."
            )
        if not np.ptp(self.values) and not np.ptp(self.offset):
            raise InputError(
                f"The response {self.name!r} is constant ({self.values[0]:g}), so there is "
                "nothing to explain."
            )

    def balance(self) -> tuple[np.ndarray, dict[Any, int]]:
        return self.values > 0, {"counts above zero": int(np.count_nonzero(self.values))}

    @property
    def offset(self) -> np.ndarray:
        return self.extras.get("offset", np.zeros(len(self.values)))

    @property
    def excess(self) -> float:
        """The overdispersion a = 1 / theta."""
        return self.parameters[0] if self.parameters else 0.0

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        y = self.values
        a = self.excess
        saturated = xlogy(y, y) - ((y + 1 / a) * np.log1p(a * y) if a else y)
        return np.array([y, self.offset, np.full(len(y), a), saturated]), np.zeros(0, np.int64)

    @cached_property
    def _log_rate(self) -> float:
        """The log of the total count over the total exposure."""
        total = max(self.weights @ self.values, self.weights.min())
        return float(math.log(total) - logsumexp(self.offset, b=self.weights))

    def less(self, center: float) -> Self:
        return replace(self, extras={"offset": self.offset + center})

    def standardised(self) -> tuple[Self, float, float]:
        return self.less(self._log_rate), self._log_rate, 1.0

    def fit(self, columns: np.ndarray, ridge: float = FAINT_RIDGE, offset: Any = 0.0) -> GlmFit:
        """Newton's method comes down an exponential slowly, so it starts at the overall rate."""
        scores = np.ravel(offset) + self.offset
        start = self._log_rate + logsumexp(self.offset, b=self.weights)
        start -= logsumexp(scores, b=self.weights)
        fit = super().fit(columns, ridge, offset + start)
        return replace(fit, intercept=fit.intercept + start)

    def means(self, eta: np.ndarray) -> np.ndarray:
        """The expected counts of the rows of the fit."""
        return np.exp(np.minimum(eta[0] + self.offset, _LARGEST_LOG))

    def variances(self, eta: np.ndarray) -> np.ndarray:
        means = self.means(eta)
        return means / (1 + self.excess * means)

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores)

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        if means.min() < 0:
            raise InputError("its predictions are negative, so not rates.")
        return np.log(np.maximum(means, np.finfo(float).tiny))

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        return (self.values - self.means(scores))[None]

    def normal_residuals(self, scores: np.ndarray) -> np.ndarray:
        """The deviance residuals."""
        y, _, _, saturated = self.arrays[0]
        means = self.means(scores)
        a = self.excess
        rest = (y + 1 / a) * np.log1p(a * means) if a else means
        return np.sign(y - means) * np.sqrt(2 * np.maximum(saturated + rest - xlogy(y, means), 0))

    def for_glmnet(self) -> dict[str, Any]:
        return {"family": "poisson", "y": self.values, "offset": self.offset}

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        return np.exp(score)
