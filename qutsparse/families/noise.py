"""Numeric noise that has outliers, or whose size varies with the weights or the covariates."""

import numpy as np
from scipy.special import chdtrc

_HUBER = 1.5  # Huber's usual limit, in robust sd
_OUTLIER = 3.5  # reweighting starts only if a residual is beyond this many robust sd
_SD_PER_MEDIAN = 1.4826  # a normal sd over its median absolute deviation
_REWEIGHTINGS = 6
_NO_SPREAD = 1e-5  # of the response's sd; less is rounding error
# Outliers are pulled in only if the relative efficiency is this high. Normal noise stays as it is.
_LEAST_EFFICIENCY = 1.25
# A row beyond this many sd is weighted down. One row then gives a feature a chi-square of at most
# 9, and normal noise is hardly touched.
_FAR = 3.0
_OUTLIER_STEPS = 30
# A missed trend raises false alarms and a needless one costs little, so the level is generous.
_TREND_LEVEL = 0.2
_TREND_STEPS = 8
_TREND_RIDGE = 1.0
_LARGEST_TREND = 3.0  # the most by which the log of a row's scale may differ from the mean


def _about_median(residual: np.ndarray) -> tuple[np.ndarray, float]:
    """The residuals about their median, and their robust sd."""
    middle = len(residual) // 2
    residual = residual - np.partition(residual, middle)[middle]
    return residual, _SD_PER_MEDIAN * float(np.partition(np.abs(residual), middle)[middle])


def huber_residuals(residual: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
    """The residuals of Huber's regression on `jacobian`, by reweighted least squares."""
    for done in range(_REWEIGHTINGS):
        centred, spread = _about_median(residual)
        no_outlier = done == 0 and np.abs(centred).max() < _OUTLIER * spread
        if spread < _NO_SPREAD or no_outlier:
            break
        variances = np.maximum(np.abs(centred) / _HUBER / spread, 1)
        residual = unexplained(residual, jacobian, variances)
    return residual


def unexplained(values: np.ndarray, rows: np.ndarray, variances: np.ndarray | float) -> np.ndarray:
    """`values` less their least-squares fit on `rows`, which may be collinear."""
    weighted = rows / variances
    gram = weighted @ rows.T
    gram += np.diag(1e-9 * gram.diagonal() + 1e-12)
    return values - np.linalg.solve(gram, weighted @ values) @ rows


def winsorised(residual: np.ndarray) -> np.ndarray | None:
    """Huber's pseudo-residuals psi(r) / mean(psi'), or None if their variance is hardly lower."""
    residual, spread = _about_median(residual)
    if spread < _NO_SPREAD:
        return None
    limit = _HUBER * spread
    clipped = np.clip(residual, -limit, limit) / np.mean(np.abs(residual) < limit)
    return clipped if residual.var() >= _LEAST_EFFICIENCY * clipped.var() else None


def outlier_weights(y: np.ndarray, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Factors for the weights that leave every row within `_FAR` sd of what the others predict.

    A prediction stays within the others' range, or a row with a far feature would vouch for itself.
    """
    factors = np.ones(len(y))
    root = np.sqrt(weights)
    for _ in range(_OUTLIER_STEPS):
        weighted = columns * (weights * factors)
        gram = weighted @ columns.T
        solved = np.linalg.solve(gram + np.diag(1e-9 * gram.diagonal() + 1e-12), weighted)
        fitted = (solved @ y) @ columns
        leverage = np.einsum("ij,ij->j", solved, columns)
        left_out = y - (y - fitted) / np.maximum(1 - leverage, 1e-6)
        ends = np.sort(fitted)[[1, -2]]
        sizes = np.abs(y - np.clip(left_out, *ends)) * root
        # Where most values are tied, the spread is that of the others.
        untied = sizes[y != np.median(y)]
        limit = _FAR * _SD_PER_MEDIAN * max(np.median(sizes), np.median(untied), 1e-150)
        before = factors
        factors = np.maximum(limit / np.maximum(sizes, limit), 1e-6) ** 2
        if np.allclose(factors, before, rtol=0.05, atol=0):
            break
    return factors


def precisions(residual: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's precision, up to a factor, if the residuals have the variance a + b / weight.

    The ratio b / a is chosen among quantiles of the weights, by the normal profile likelihood.
    """
    candidates = weights / (weights + np.quantile(weights, np.linspace(0, 1, 21))[:, None])
    deviances = np.log(candidates @ residual**2) - np.log(candidates).mean(axis=1)
    return candidates[deviances.argmin()]


def fitted_trend(noise: np.ndarray, covariates: np.ndarray) -> np.ndarray | None:
    """Each row's scale of `noise`, log-linear in the covariates, or None if it seems constant.

    The test is n R^2 of the ranks of |noise| on the covariates. The fit is a gamma regression of
    |noise| with a light ridge.
    """
    n = len(noise)
    sizes = np.abs(noise) / np.abs(noise).mean()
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
    basis = basis * np.sqrt(n)
    logs = np.zeros(n)
    slopes = np.zeros(len(basis))
    for _ in range(_TREND_STEPS):
        ratios = sizes * np.exp(-logs)
        ratios /= ratios.mean()
        curvature = (basis * ratios) @ basis.T + _TREND_RIDGE * np.eye(len(basis))
        slopes += np.linalg.solve(curvature, basis @ ratios - _TREND_RIDGE * slopes).clip(-0.5, 0.5)
        logs = (slopes @ basis).clip(-_LARGEST_TREND, _LARGEST_TREND)
    return np.exp(logs)
