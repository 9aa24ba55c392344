"""Successes out of trials. The score is the log odds of a success.

If a row's m trials have the correlation r, which `parameters` holds, their effective number is m /
(1 + (m - 1) r) (Williams 1982). The rows of `y` are the share of successes, that effective number,
and the log-likelihood of one trial in the saturated model.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import entr, expit, logit, rel_entr

from ..errors import InputError
from ..kernels.decay import decayed, log1p
from ..values import refuse_rows
from .base import Response
from .counts import check_counts
from .likelihood import SMALLEST_VARIANCE

_ALTERNATIONS = 3  # the correlation hardly moves the fit
_SIMULATED_TRIALS = (1, 9)  # from the first up to but not including the second
_SHARE, _EFFECTIVE_TRIALS, _SATURATED = range(3)  # the rows of `y`


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total = 0.0
    for i in range(len(w)):
        score = eta[0, i]
        weight = w[i] * y[_EFFECTIVE_TRIALS, i]
        small = decayed(-abs(score))
        other = 1.0 - y[_SHARE, i] if score > 0 else y[_SHARE, i]
        total += 2.0 * weight * (log1p(small) + other * abs(score) + y[_SATURATED, i])
        gradient[0, i] = (weight if score > 0 else -weight) * (small / (1.0 + small) - other)
    return max(total, 0.0)


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    variances = np.empty(len(w))
    for i in range(len(w)):
        small = decayed(-abs(eta[0, i]))
        variances[i] = w[i] * y[_EFFECTIVE_TRIALS, i] * small / ((1.0 + small) * (1.0 + small))
    for m in range(len(vectors)):
        for i in range(len(w)):
            out[m, i] = variances[i] * vectors[m, i]
    return 0.0


class Trials(Response):
    family = "binomial"
    functions = (_deviance, _hessian)
    weight_power = 0.5
    arguments: ClassVar = {"trials": "the number of trials in each row"}
    score_name = "log-odds of {name}"
    ratio_name = "odds ratio"
    residual_names = ("Share less its fit", "Deviance residual")
    overdispersion_remedy = "Give each row a label of its own in clusters= to allow for that."

    @property
    def trials(self) -> np.ndarray:
        return self.extras["trials"]

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        response = super().read(name, endog, extras)
        index = endog.index
        successes = response.values
        remedy = " Multiply a share by its trials."
        check_counts(response.trials, "trials", index)
        check_counts(successes, f"The response {name!r}", index, remedy)
        fault = f"The successes in {name!r} cannot be above the trials"
        pairs = zip(successes, response.trials, strict=True)
        refuse_rows(
            successes > response.trials, fault, (f"{y:g} of {m:g}" for y, m in pairs), index
        )
        return response

    def informative(self) -> tuple[np.ndarray, str]:
        return self.trials > 0, f"{np.sum(self.trials == 0)} rows have no trials"

    def check(self) -> None:
        if not np.ptp(shares := self.values / self.trials):
            raise InputError(
                f"The share of successes in {self.name!r} is {shares[0]:g} in every row, so there "
                "is nothing to explain."
            )

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        shares = self.values / self.trials
        correlation = sum(self.parameters)  # 0 until it is estimated
        effective_trials = self.trials / (1 + (self.trials - 1) * correlation)
        saturated = -entr(shares) - entr(1 - shares)
        return np.array([shares, effective_trials, saturated]), np.zeros(0, np.int64)

    def variances(self, eta: np.ndarray) -> np.ndarray:
        y, _ = self.arrays
        return y[_EFFECTIVE_TRIALS] * expit(eta[0]) * expit(-eta[0])

    def working(self, columns: np.ndarray) -> Self:
        """The response with the correlation at which Pearson's statistic equals its expectation."""
        from scipy.optimize import brentq

        response = self
        y, _ = self.arrays
        spare = len(self.values) - 1 - len(columns)
        for _ in range(_ALTERNATIONS):
            chances = expit(response.fit(columns, self.ridge).scores(columns)[0])
            squares = self.weights * self.trials * (y[_SHARE] - chances) ** 2
            squares /= np.maximum(chances * (1 - chances), SMALLEST_VARIANCE)

            def excess(correlation: float, squares: np.ndarray = squares) -> float:
                return squares @ (1 / (1 + (self.trials - 1) * correlation)) - spare

            if excess(0) <= 0:
                found = 0.0
            elif excess(1) >= 0:
                found = 1.0
            else:
                found = brentq(excess, 0, 1)
            response = replace(self, parameters=(found,))
        return response

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        if means.min() < 0 or means.max() > 1:
            raise InputError("its predictions are not between 0 and 1, so not probabilities.")
        return logit(means.clip(1e-15, 1 - 1e-15))

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        return self.values / self.trials - expit(scores)

    def normal_residuals(self, scores: np.ndarray) -> np.ndarray:
        shares = self.values / self.trials
        chances = expit(scores[0].clip(-30, 30))
        divergence = rel_entr(shares, chances) + rel_entr(1 - shares, 1 - chances)
        return np.sign(shares - chances) * np.sqrt(2 * self.trials * divergence.clip(0))

    def for_glmnet(self) -> dict[str, Any]:
        return {"family": "binomial", "y": np.array([self.trials - self.values, self.values])}

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        trials = rng.integers(*_SIMULATED_TRIALS, len(score))
        return rng.binomial(trials, expit(score)), {"family": cls.family, "trials": trials}

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        return expit(score)
