"""Intervals that follow the likelihood, and allow for a needle's having been selected.

A needle is reported only if the size of its z value clears a hurdle, so z is a truncated normal.
Inverting that distribution gives an interval that covers in 95% of the samples which select the
needle (Zhong and Prentice 2008; Lee, Sun, Sun and Taylor 2016). It is joined with the usual
interval.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri, stdtr, stdtrit

from .refits import Refit

TAIL = 0.025
_NORMAL = -ndtri(TAIL)
_HALVINGS = 50


def usual_interval(fit: Refit) -> np.ndarray:
    """The estimates and the ends of Wald's intervals, as 3 x coefficients."""
    half_width = stdtrit(fit.dof, 1 - TAIL) * np.sqrt(fit.covariance.diagonal())
    return np.array([fit.coef, fit.coef - half_width, fit.coef + half_width])


@dataclass(frozen=True)
class Profile:
    """Approximate profile likelihoods, from the `estimate`, the curvature there and the value at 0.

    Attributes:
        wald: The size of the estimate over its standard `error`.
        z: The root of the likelihood ratio against zero. Where classes nearly separate it is far
            the larger, and the likelihood falls steeply toward zero but slowly away from it.
    """

    estimate: np.ndarray
    error: np.ndarray
    wald: np.ndarray
    z: np.ndarray

    @classmethod
    def of(cls, fit: Refit, variances: np.ndarray) -> "Profile":
        """The profiles with these `variances`. Errors are widened so that 95% matches the t's."""
        widening = stdtrit(fit.dof, 1 - TAIL) / _NORMAL
        error = np.sqrt(np.maximum(variances, 1e-300)) * widening
        wald = np.abs(fit.coef) / error
        return cls(fit.coef, error, wald, wald * fit.steepness)

    def p_values(self, dof: float) -> np.ndarray:
        """Two-sided, from the t distribution whose 95% the errors were widened to match."""
        return 2 * stdtr(dof, -self.z * stdtrit(dof, 1 - TAIL) / _NORMAL)

    def interval(self, hurdles: np.ndarray) -> np.ndarray:
        """The estimates and ends (3 x coefficients), given that each z cleared its hurdle."""
        near = np.minimum(mean_at(self.z, hurdles, TAIL), self.z - _NORMAL)
        far = np.maximum(mean_at(self.z, hurdles, 1 - TAIL), self.z + _NORMAL)
        signs = np.where(self.estimate < 0, -1, 1)
        ends = signs * np.array([self._size_at(near), self._size_at(far)])
        return np.array([self.estimate, *np.sort(ends, axis=0)])

    def _size_at(self, mean: np.ndarray) -> np.ndarray:
        """The effect's size at which z has this mean.

        At the root r of the likelihood ratio, it lies (1 - exp(-c r)) / c standard errors below
        the estimate, with the c that puts zero at r = z. Least squares has c = 0.
        """
        low = np.full(len(self.z), 1e-9)
        high = 1 / np.maximum(self.wald, 1e-9)
        for _ in range(_HALVINGS):
            c = (low + high) / 2
            too_flat = -np.expm1(-c * self.z) / c > self.wald
            low = np.where(too_flat, c, low)
            high = np.where(too_flat, high, c)
        with np.errstate(over="ignore"):
            return self.error * (self.wald + np.expm1(-low * (self.z - mean)) / low)


def mean_at(z: np.ndarray, hurdles: np.ndarray, tail: float) -> np.ndarray:
    """The mu at which P(Z > z | |Z| > hurdle) = `tail`, for Z ~ N(mu, 1).

    That probability rises with mu, so it is found by bisection.
    """
    low = np.full(len(z), -4.0)
    high = z + 4
    for _ in range(_HALVINGS + int(np.log2(high.max()))):
        mean = (low + high) / 2
        selected = np.logaddexp(log_ndtr(mean - hurdles), log_ndtr(-mean - hurdles))
        above = log_ndtr(mean - z) - selected > np.log(tail)
        low = np.where(above, low, mean)
        high = np.where(above, mean, high)
    return low
