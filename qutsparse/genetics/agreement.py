"""How well z-scores agree with an LD matrix R, and which variants do not.

The z-scores are taken to be normal with the covariance (1 - s) R + s I, beside their signal. The
mismatch s is 0 for a sample's own LD, and grows as the panel shrinks (Zou et al. 2022).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ..errors import InputError

_MISMATCHES = np.geomspace(1e-9, 0.5, 70)
_NEGATIVE_SHARE = 0.05  # of the eigenvalues; LD from pairs of calls with gaps has a few below 0
_LEVEL = 0.001  # family-wise, at which a variant disagrees
# A panel's sampling error moves a variant's predicted z by less than `_GROSS_SHARE` of its size, or
# by less than `_GROSS`. A flipped allele moves it by twice its size.
_GROSS_SHARE = 0.75
_GROSS = 2.5
_FLIP_ODDS = 20.0  # the likelihood ratio at which a flipped sign beats a real effect
_MOST_LEFT_OUT = 0.2  # of the variants


@dataclass(frozen=True)
class Spectrum:
    """The `eigenvalues` of R, with its `axes` as columns."""

    eigenvalues: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, ld: np.ndarray) -> "Spectrum":
        eigenvalues, axes = np.linalg.eigh(ld)
        if -eigenvalues.clip(max=0).sum() > _NEGATIVE_SHARE * len(ld):
            raise InputError(
                "ld is no matrix of correlations: no genotypes could give it, since it has the "
                f"eigenvalue {eigenvalues[0]:.2g}. Does it hold r squared, or r without its sign?"
            )
        return cls(eigenvalues.clip(min=0), axes)

    def shrunk(self, mismatch: np.ndarray | float) -> np.ndarray:
        """The eigenvalues of (1 - s) R + s I, with a row for each s."""
        return np.multiply.outer(1 - mismatch, self.eigenvalues) + np.expand_dims(mismatch, -1)

    def mismatch(self, z: np.ndarray) -> float:
        """The maximum likelihood s on a grid.

        A signal R b adds a variance along each axis in proportion to the square of its eigenvalue.
        """
        variances = self.shrunk(_MISMATCHES)
        variances += variances**2 * np.mean(z**2) / np.mean(self.eigenvalues**2)
        costs = np.sum((z @ self.axes) ** 2 / variances + np.log(variances), axis=1)
        return float(_MISMATCHES[costs.argmin()])


def inconsistent(z: np.ndarray, spectrum: Spectrum) -> np.ndarray:
    """Flags for the variants whose z is far from what all the others predict.

    The worst goes first, since it drags its neighbours' predictions with it.
    """
    variances = spectrum.shrunk(_typical_mismatch(z, spectrum))
    precision = spectrum.axes / variances @ spectrum.axes.T
    flags = np.zeros(len(z), bool)
    limit = chdtri(1, _LEVEL / len(z))
    for _ in range(max(int(_MOST_LEFT_OUT * len(z)), len(z) > 2)):
        conditional_variances = 1 / np.where(flags, 1.0, precision.diagonal())
        residuals = precision @ z * conditional_variances * ~flags
        gross = _is_gross(z, residuals, conditional_variances, limit)
        chi_squares = residuals**2 / conditional_variances * gross
        worst = chi_squares.argmax()
        if chi_squares[worst] < limit:
            break
        flags[worst] = True
        precision -= np.outer(precision[worst], precision[worst] * conditional_variances[worst])
    return flags


def _is_gross(
    z: np.ndarray, residuals: np.ndarray, conditional_variances: np.ndarray, limit: float
) -> np.ndarray:
    """Whether a variant's residual is too large for the panel's error, and for a real effect.

    The residual is z less its prediction from the other variants. An effect b leaves b times the
    conditional variance, and b is seldom far above the largest z. That explanation fails if it
    needs a chi-square beyond the `limit`, or if a flipped sign fits far better.
    """
    predicted = z - residuals
    panel_error = np.maximum(_GROSS_SHARE * np.maximum(abs(z), abs(predicted)), _GROSS)
    beyond_panel = np.abs(residuals) > panel_error
    with_effect = conditional_variances + conditional_variances**2 * np.max(z**2)
    as_effect = residuals**2 / with_effect
    as_flip = (z + predicted) ** 2 / conditional_variances
    twice_log_odds = as_effect - as_flip + np.log(with_effect / conditional_variances)
    return beyond_panel & ((as_effect > limit) | (twice_log_odds > 2 * np.log(_FLIP_ODDS)))


def _typical_mismatch(z: np.ndarray, spectrum: Spectrum) -> float:
    """The least s at which the median squared standardised residual is at most a chi-square's.

    A median is not moved by the few variants that disagree.
    """
    inverses = 1 / spectrum.shrunk(_MISMATCHES).T
    residuals = spectrum.axes @ ((z @ spectrum.axes)[:, None] * inverses)
    medians = np.median(residuals**2 / (spectrum.axes**2 @ inverses), axis=0)
    enough = medians <= chdtri(1, 0.5)
    enough[-1] = True  # failing all the others, the largest s
    return float(_MISMATCHES[np.argmax(enough)])
