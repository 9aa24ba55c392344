"""Counts with variance m + m^2 / theta about their mean m, and theta by maximum likelihood."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import digamma

from .counts import Counts

_LEAST_THETA = 1e-4
# Beyond this many times the mean, theta adds nothing to Poisson's variance and counts as infinite.
_LARGEST_THETA = 1e4
# The slopes and theta are fitted in turn, until theta changes by less than the share `_SETTLED`.
_ALTERNATIONS = 25
_SETTLED = 1e-7
_SIMULATED_THETA = 3.0


class NegativeBinomial(Counts):
    family = "negative_binomial"

    def at(self, scores: np.ndarray) -> Self:
        from scipy.optimize import brentq

        y = self.values
        means = self.means(scores)

        def slope(log_theta: float) -> float:
            theta = math.exp(log_theta)
            each = digamma(y + theta) - digamma(theta) - np.log1p(means / theta)
            return theta * self.weights @ (each + (means - y) / (means + theta))

        low = math.log(_LEAST_THETA)
        high = math.log(_LARGEST_THETA * max(y.mean(), 1))
        if slope(high) >= 0:
            return replace(self, parameters=(0.0,))
        log_theta = brentq(slope, low, high) if slope(low) > 0 else low
        return replace(self, parameters=(math.exp(-log_theta),))

    def estimated(self, columns: np.ndarray) -> Self:
        response = self
        for _ in range(_ALTERNATIONS):
            before = response.excess
            response = response.at(response.fit(columns).scores(columns))
            if abs(response.excess - before) <= _SETTLED * before:
                break
        return response

    def working(self, columns: np.ndarray) -> Self:
        """The response with its estimated overdispersion times n / (n - 1 - the columns).

        Maximum likelihood ignores the degrees of freedom that the fit uses, as it does for a
        variance.
        """
        response = self.estimated(columns)
        n = len(self.values)
        return replace(response, parameters=(response.excess * n / max(n - 1 - len(columns), 1),))

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        return [("Theta", 1 / self.excess if self.excess else math.inf)]

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        means = np.exp(score) * rng.gamma(_SIMULATED_THETA, 1 / _SIMULATED_THETA, len(score))
        return rng.poisson(means), {"family": cls.family}
