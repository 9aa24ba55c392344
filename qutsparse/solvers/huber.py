"""Residuals with the pull of outliers taken out, after Huber."""

import numpy as np

# Residuals count in full up to this many robust sd, and are outliers beyond the second.
HUBER, _OUTLIER = 1.5, 3.5
_SD_PER_MEDIAN = 1.4826
_REWEIGHTINGS = 6
# On a response of unit variance, a spread below this is rounding error.
NO_SPREAD = 1e-5


def about_median(residual: np.ndarray) -> tuple[np.ndarray, float]:
    """The residuals about their median, and their robust sd."""
    middle = len(residual) // 2
    residual = residual - np.partition(residual, middle)[middle]
    return residual, _SD_PER_MEDIAN * float(np.partition(np.abs(residual), middle)[middle])


def resistant(residual: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
    """The residuals that a fit with this Jacobian would have, had outliers not dragged it."""
    for done in range(_REWEIGHTINGS):
        centred, spread = about_median(residual)
        if spread < NO_SPREAD or (not done and np.abs(centred).max() < _OUTLIER * spread):
            break
        weighted = jacobian / np.maximum(np.abs(centred) / (HUBER * spread), 1)
        gram = weighted @ jacobian.T
        gram += np.diag(1e-9 * gram.diagonal() + 1e-12)
        residual = residual - np.linalg.solve(gram, weighted @ residual) @ jacobian
    return residual
