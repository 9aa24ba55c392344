"""Residuals and responses with the pull of outliers taken out, after Huber."""

import numpy as np

from .haystack import Haystack
from .model import Fit, refit

# Residuals count in full up to this many robust sd, and are outliers beyond the second.
_HUBER, _OUTLIER = 1.5, 3.5
_SD_PER_MEDIAN = 1.4826
# A response is calmed only if that is worth this many times as many rows.
_LEAST_EFFICIENCY = 1.25
_REWEIGHTINGS, _CALMINGS = 6, 2
# On a response of unit variance, a spread below this is rounding error.
_NO_SPREAD = 1e-5


def _centred(residual: np.ndarray) -> tuple[np.ndarray, float]:
    """The residuals about their median, and their robust sd."""
    middle = len(residual) // 2
    residual = residual - np.partition(residual, middle)[middle]
    return residual, _SD_PER_MEDIAN * float(np.partition(np.abs(residual), middle)[middle])


def resistant(residual: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
    """The residuals that a fit with this Jacobian would have, had outliers not dragged it."""
    for done in range(_REWEIGHTINGS):
        centred, spread = _centred(residual)
        if spread < _NO_SPREAD or (not done and np.abs(centred).max() < _OUTLIER * spread):
            break
        weighted = jacobian / np.maximum(np.abs(centred) / (_HUBER * spread), 1)
        gram = weighted @ jacobian.T
        gram += np.diag(1e-9 * gram.diagonal() + 1e-12)
        residual = residual - np.linalg.solve(gram, weighted @ residual) @ jacobian
    return residual


def calmed(hay: Haystack, fit: Fit) -> Haystack | None:
    """The data with the outliers about this fit pulled in, or None if the tails are light."""
    root, calm = np.sqrt(hay.target.weights), None
    for _ in range(_CALMINGS if hay.gaussian else 0):
        residual, spread = _centred((hay.target.y - fit.state.eta)[0] * root)
        if spread < _NO_SPREAD:
            break
        limit = _HUBER * spread
        clipped = np.clip(residual, -limit, limit) / np.mean(np.abs(residual) < limit)
        if calm is None and residual.var() < _LEAST_EFFICIENCY * clipped.var():
            break
        calm = hay.with_response(fit.state.eta + clipped / root)
        fit = refit(calm, fit.model)
    return calm
