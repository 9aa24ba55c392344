"""How much of the residuals' ranks a change in the fit explains, and what the rows are worth."""

import math

import numpy as np
from scipy.special import ndtri

from ..huber import resistant
from .charges import Charges
from .haystack import Haystack

_SMALLEST_BAND = 5
# Where the moment generating function of tied scores is compared with the Gaussian one.
_TILTS = np.outer([-1, 1], [0.5, 1, 1.5, 2, 2.5, 3, 4, 6]).ravel()
_LEVEL_CUTS = (0.1, 0.25, 0.5, 0.75, 0.9)
# A change is also tried with its far values pulled in to this many sd, as the ranks' are.
_CHANGE_LIMIT = 1.5
# Ranks would magnify the flat part of a lopsided change, so they must correlate this well with it.
_LEAST_LIKENESS = 0.95
# A feature rests on few rows if their number over its kurtosis is below this.
_FEW_ROWS = 15


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The Gaussian quantiles of the ranks, centred and of length 1. Ties share their mean rank.

    Lopsided ties would let a few rows count as many, so the length is then cut until the tails are
    no heavier than a Gaussian's: the moment generating function stays below the Gaussian one.
    """
    _, where, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = counts / len(values)
    scores = ndtri(shares.cumsum() - shares / 2)
    scores -= scores @ shares
    variance = scores**2 @ shares
    if counts.max() > 1:
        bound = 2 * np.log(np.exp(np.outer(_TILTS, scores)) @ shares) / _TILTS**2
        variance = max(variance, bound.max())
    return scores[where] / math.sqrt(len(values) * variance or 1.0)


def design_effect(
    hay: Haystack, left: np.ndarray, right: np.ndarray, levels: np.ndarray | None
) -> float:
    """How much the design inflates the variance of the product of two unrelated centred vectors."""

    def inflation(one: np.ndarray, other: np.ndarray, counts: np.ndarray) -> float:
        plain = one.sum() * other.sum() / counts.sum()
        return max(float((one * other / np.maximum(counts, 1)).sum() / (plain or 1.0)), 1.0)

    effect, bands = 1.0, [band for band in (hay.strata, levels) if band is not None]
    squares = [np.square(values).sum(axis=0) for values in (left, right)]
    for band in bands:
        counts = np.bincount(band)
        pooled = np.where(counts < _SMALLEST_BAND, len(counts), np.arange(len(counts)))[band]
        one, other = (np.bincount(pooled, values) for values in squares)
        effect *= inflation(one, other, np.bincount(pooled))
    if hay.clusters is not None:
        sizes, parts = np.bincount(hay.clusters), []
        for values, total in zip((left, right), squares, strict=True):
            between = sum(np.bincount(hay.clusters, row) ** 2 @ (1 / sizes) for row in values)
            parts.append(np.array([between, max(total.sum() - between, 0)]))
        effect *= inflation(parts[0], parts[1], np.array([len(sizes), hay.n - len(sizes)]))
    return effect


def robust_fit(
    hay: Haystack,
    charges: Charges,
    gradient: np.ndarray,
    jacobian: np.ndarray,
    change: np.ndarray,
    bent: bool = False,
) -> tuple[float, float]:
    """The rows that the data are worth here, and the share of the ranks that `change` explains.

    `gradient` and `jacobian` are those of the fit without the change. Only neurons can gather a
    change where the noise is high, so the noise at each level is judged if the fit is `bent`.
    """
    root = np.sqrt(hay.target.weights)
    change = root * (change - (change @ hay.target.weights / hay.n)[:, None])
    residual, levels = gradient / root, None
    if hay.gaussian:
        if bent:
            levels = _levels(hay.target.y[0] - gradient[0] / hay.target.weights)
        residual = resistant(residual[0], jacobian * root)[None]
    else:
        change = _beyond(change, jacobian * np.tile(root, len(change)))
    residual = normal_scores(residual.ravel()).reshape(residual.shape)
    tries = _forms_of(change.ravel())
    change = tries[(tries @ residual.ravel()).argmax()].reshape(change.shape)
    correlation = max(float(np.vdot(change, residual)), 0.0)
    share = correlation**2
    effect = design_effect(hay, residual, change, levels)
    return min(charges.rows, hay.n / effect), min(share, 1 - 1e-15)


def _beyond(change: np.ndarray, known: np.ndarray) -> np.ndarray:
    """What is new in a change of likelihood scores, which also rescales the terms already in."""
    flat = (change - change.mean(axis=0) * (len(change) > 1)).ravel()
    gram = known @ known.T
    gram += np.diag(1e-9 * gram.diagonal() + 1e-12)
    return (flat - np.linalg.solve(gram, known @ flat) @ known).reshape(change.shape)


def _forms_of(change: np.ndarray) -> np.ndarray:
    """The change as it is, clipped and on ranks, each centred and of length 1."""
    limit = _CHANGE_LIMIT * change.std()
    forms = np.array([change, np.clip(change, -limit, limit), normal_scores(change)])
    forms -= forms.mean(axis=1, keepdims=True)
    forms /= np.linalg.norm(forms, axis=1, keepdims=True) + 1e-300
    return forms if forms[0] @ forms[2] > _LEAST_LIKENESS else forms[:2]


def _levels(fitted: np.ndarray) -> np.ndarray:
    """Bands of the fitted values, narrower toward both ends. The noise may differ between them."""
    fitted = fitted.round(6)
    cuts = np.quantile(fitted, _LEVEL_CUTS)
    return np.searchsorted(cuts, fitted) + np.searchsorted(cuts, fitted, side="right")


def levelled(hay: Haystack, group: int, change: np.ndarray) -> np.ndarray:
    """The change, made equal on the rows where a feature that rests on few rows is at its median.

    There it holds only the other needles' adjustment. Tied noise lets that tiny part set the ranks,
    and every row would then count as evidence for a feature that touches two or three.
    """
    columns = hay.xt[hay.columns(group)]
    squares = np.square(columns).sum(axis=0)
    usual = (columns == np.median(columns, axis=1, keepdims=True)).all(axis=0)
    if not usual.any() or squares.sum() ** 2 > _FEW_ROWS * (squares @ squares):
        return change
    return np.where(usual, change[:, usual].mean(), change)
