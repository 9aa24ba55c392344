"""A numeric response, fitted by least squares. Its noise has an unknown size and law."""

import math
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..matrix.scaling import standardize
from . import noise as robust
from .base import Response
from .newton import FAINT_RIDGE, GlmFit

# Weights that raise the variance of the statistic by less than this need no pilot fit.
_LEAST_INFLATION = 1.1
# Bands of the fitted values are narrower toward both ends, where the noise differs most.
_BAND_CUTS = (0.1, 0.25, 0.5, 0.75, 0.9)
# Squares, summed over the rows, must stay within the range of a double.
_SMALLEST_SIZE = 1e-140
_LARGEST_SIZE = 1e140


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total = 0.0
    for i in range(len(w)):
        residual = y[0, i] - eta[0, i]
        gradient[0, i] = w[i] * residual
        total += w[i] * residual * residual
    return total


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    for m in range(len(vectors)):
        for i in range(len(w)):
            out[m, i] = w[i] * vectors[m, i]
    return 0.0


class Gaussian(Response):
    family = "gaussian"
    functions = (_deviance, _hessian)
    least_squares = True
    losses: ClassVar = {"sqrt": "sqrt", "squared": "squared"}
    ridge = 0.0
    rows_per_batch = 2
    weight_power = 0.5
    published_null = "gaussian"
    planted_by = "r_squared"
    score_name = "{name}"
    explained_name = "R-squared"
    error_name = "mean squared error"

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        try:
            return super().read(name, endog, extras)
        except InputError as error:
            hint = " For classes, use family='binomial' or 'multinomial'."
            few_values = endog.nunique() <= len(endog) / 2
            raise InputError(f"{error}{hint if few_values else ''}") from None

    def check(self) -> None:
        if np.ptp(self.values) <= 4 * np.finfo(float).eps * np.abs(self.values).max():
            raise InputError(
                f"The response {self.name!r} is constant ({self.values[0]:g}), so there is "
                "nothing to explain."
            )
        if not _SMALLEST_SIZE < (size := np.abs(self.values).max()) < _LARGEST_SIZE:
            raise InputError(
                f"The response {self.name!r} is on the scale of {size:.0e}, whose squares cannot "
                "be held as numbers. Give it in other units."
            )

    def fit(self, columns: np.ndarray, ridge: float = FAINT_RIDGE, offset: Any = 0.0) -> GlmFit:
        y = np.ravel(self.values - offset)
        basis = np.vstack([np.ones(len(self.values)), columns])
        mean = np.average(y, weights=self.weights)
        weighted = basis * self.weights
        penalty = np.diag(np.append(FAINT_RIDGE, np.full(len(columns), ridge)))
        coef = np.linalg.solve(weighted @ basis.T + penalty, weighted @ (y - mean))[None]
        coef[0, 0] += mean
        deviance, gradient = self.evaluate(coef @ basis + offset)
        return GlmFit(coef[:, 0], coef[:, 1:], gradient, deviance)

    def null_gradient(self, nuisance: np.ndarray) -> np.ndarray:
        standardised, _, _ = self.standardised()
        fit = standardised.fit(nuisance)
        if fit.deviance < 1e-16 * len(self.values):
            raise InputError(
                "The covariates and batches fit the response exactly; nothing is left."
            )
        return fit.gradient / self.loss(fit.deviance)

    def loss(self, deviance: float) -> float:
        return math.sqrt(deviance)

    def less(self, center: float) -> Self:
        return replace(self, values=self.values - center)

    def standardised(self) -> tuple[Self, float, float]:
        (center,), (scale,) = standardize(np.array([self.values]), self.weights)
        return replace(self, values=(self.values - center) / scale), float(center), float(scale)

    def misfit(self, deviance: float, reference: float, power: float = 1.0) -> float:
        """The log of the ratio of the sums of squares. The sample size enters by `misfit_unit`."""
        return math.log(max(deviance, 1e-300) / reference)

    def misfit_unit(self, spare: Any) -> Any:
        return spare

    def dispersion(self, deviance: float, spare: float) -> float:
        return deviance / spare

    def interval_dof(self, spare: float) -> float:
        return spare

    def resistant(self, residual: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
        return robust.huber_residuals(residual[0], jacobian)[None]

    def without_outliers(self, eta: np.ndarray) -> Self | None:
        root = np.sqrt(self.weights)
        residual = robust.winsorised((self.values - eta[0]) * root)
        return None if residual is None else replace(self, values=eta[0] + residual / root)

    def outlier_weights(self, columns: np.ndarray) -> np.ndarray:
        standardised, _, _ = self.standardised()
        return robust.outlier_weights(standardised.values, self.weights, columns)

    def noise_trend(self, noise: np.ndarray, covariates: np.ndarray) -> np.ndarray | None:
        return robust.fitted_trend(noise[0], covariates) if len(covariates) else None

    def noise_bands(self, gradient: np.ndarray) -> np.ndarray:
        fitted = (self.values - gradient[0] / self.weights).round(6)
        cuts = np.quantile(fitted, _BAND_CUTS)
        # Fitted values that are tied at a cut form a band of their own.
        return np.searchsorted(cuts, fitted) + np.searchsorted(cuts, fitted, side="right")

    def reweighted(self, gradient: np.ndarray) -> Self | None:
        # The squared length is about 1 for precisions, and more for any noisier heavy rows.
        if np.vdot(gradient, gradient) <= _LEAST_INFLATION:
            return None
        residual = gradient[0] / self.weights
        return replace(self, values=residual, weights=robust.precisions(residual, self.weights))

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        return means

    def score_residuals(self, residuals: np.ndarray) -> np.ndarray:
        return residuals[0]

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        return score + noise, {}
