"""How the size of the noise varies with the rows' weights and covariates."""

import numpy as np
from scipy.special import chdtrc

# The gradient grows as the root of weights that are precisions, and as the weights themselves when
# all rows are equally noisy. With weights taken from the response it may not grow at all.
PRECISIONS, EQUAL_NOISE = 0.5, 1.0
_POWERS, _CAPS = np.linspace(0, 1, 21), 21
# A trend in the size of the noise is fitted if its ranks show one at this level.
_TREND_LEVEL = 0.2
_TREND_STEPS, _TREND_RIDGE, _LARGEST_TREND = 8, 1.0, 3.0


def fitted_power(gradient: np.ndarray, weights: np.ndarray) -> float:
    """The power of the weights that the size of the gradient follows best, by normal likelihood."""
    logs, squares = np.log(weights), np.square(gradient).sum(axis=0)
    logs -= logs.mean()
    return float(min(_POWERS, key=lambda power: squares @ np.exp(-2 * power * logs)))


def tempered(residual: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The precisions of residuals with variance a + b / weight, fitted by normal likelihood."""
    caps = np.quantile(weights, np.linspace(0, 1, _CAPS))[:, None]
    precisions = weights / (weights + caps)
    misfits = np.log(precisions @ residual**2) - np.log(precisions).mean(axis=1)
    return precisions[misfits.argmin()]


def fitted_trend(noise: np.ndarray, covariates: np.ndarray) -> np.ndarray | None:
    """Each row's scale of `noise`, log-linear in the covariates, or None if it seems constant."""
    n, sizes = len(noise), np.abs(noise) / np.abs(noise).mean()
    centred = covariates - covariates.mean(axis=1, keepdims=True)
    centred /= np.abs(centred).max(axis=1, keepdims=True) + 1e-300
    _, lengths, basis = np.linalg.svd(centred, full_matrices=False)
    basis = basis[lengths > 1e-6]
    # Sizes far below the mean are ties that a fit has tilted, and their order says nothing.
    _, where, counts = np.unique(
        np.maximum(sizes, 0.1).round(6), return_inverse=True, return_counts=True
    )
    ranks = (counts.cumsum() - counts / 2)[where] - n / 2
    statistic = n * np.square(basis @ ranks).sum() / (ranks @ ranks or 1.0)
    if not len(basis) or chdtrc(len(basis), statistic) > _TREND_LEVEL:
        return None
    basis, logs = basis * np.sqrt(n), np.zeros(n)
    slopes = np.zeros(len(basis))
    for _ in range(_TREND_STEPS):
        ratios = sizes * np.exp(-logs)
        ratios /= ratios.mean()
        curvature = (basis * ratios) @ basis.T + _TREND_RIDGE * np.eye(len(basis))
        slopes += np.linalg.solve(curvature, basis @ ratios - _TREND_RIDGE * slopes).clip(-0.5, 0.5)
        logs = (slopes @ basis).clip(-_LARGEST_TREND, _LARGEST_TREND)
    return np.exp(logs)
