"""The rank test of a change in the fit: its R-squared, and its effective sample size."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ..thresholds.draws import LIGHTEST
from .charges import Charges
from .haystack import Haystack
from .model import Fit

_SMALLEST_BAND = 5  # smaller batches give no estimate of their noise, and are pooled
# Where the moment generating function of tied scores is compared with the Gaussian one.
_TILTS = np.outer([-1, 1], [0.5, 1, 1.5, 2, 2.5, 3, 4, 6]).ravel()
_CHANGE_LIMIT = 1.5  # in sd; a skewed feature's far values would otherwise outrun any ranks
# Ranks would magnify the flat part of a lopsided change, so they must correlate this well with it.
_LEAST_RANK_CORRELATION = 0.95
# A feature rests on few rows if n / kurtosis is below this. For a rare variant, that ratio is about
# the number of its carriers.
_FEW_ROWS = 15


def rank_fit(
    charges: Charges, fit: Fit, reduced: Fit, groups: tuple[int, ...], *, bent: bool
) -> tuple[float, float]:
    """The effective sample size and the R-squared of the rank test of `fit` against `reduced`.

    The test correlates the normal scores of `reduced`'s residuals with the change in the fitted
    scores, adjusted for the terms of `reduced`. `groups` is the needle by which the fits differ, if
    any. Neurons can gather a change where the noise is high, so for a `bent` fit the noise is
    judged in each band of the fitted values.
    """
    hay = charges.hay
    state = reduced.state
    root = np.sqrt(charges.hay.weights)
    change = fit.state.eta - state.eta
    known = state.jacobian
    rows = hay.n
    if (variances := hay.response.variances(state.eta)) is not None:
        root = root * np.sqrt(np.maximum(variances / variances.mean(), LIGHTEST))
    if (sets := hay.response.sets) is not None:  # each has a baseline of its own
        change = _within(change, sets)
        known = _within(known, sets)
        if not hay.design.fits_batches:
            rows -= len(np.unique(sets)) - 1
    known = known * root
    # A likelihood rescales the terms already in, and class scores can all shift. Neither is new.
    change = root * (change - change.mean(axis=0) * (len(change) > 1))
    change = replace(reduced.jacobian, rows=known).unexplained(change)
    for group in groups:
        change = root * _on_carriers(hay, group, change / root)
    residual = _normal_scores(hay.response.resistant(state.gradient / root, known).ravel())
    forms = _forms_of(change.ravel())
    correlations = forms @ residual
    best = correlations.argmax()
    bands = hay.response.noise_bands(state.gradient) if bent else None
    effect = _design_effect(hay, residual.reshape(-1, hay.n), forms[best].reshape(-1, hay.n), bands)
    r_squared = min(max(correlations[best], 0) ** 2, 1 - 1e-15)
    return min(charges.rows, rows / effect), r_squared


def _within(values: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Each row of `values` less its mean within each set."""
    sizes = np.bincount(sets)[sets]
    return values - np.array([np.bincount(sets, row)[sets] for row in values]) / sizes


def _normal_scores(values: np.ndarray) -> np.ndarray:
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


def _forms_of(change: np.ndarray) -> np.ndarray:
    """The change as it is, clipped and on ranks, each centred and of length 1."""
    limit = _CHANGE_LIMIT * change.std()
    forms = np.array([change, np.clip(change, -limit, limit), _normal_scores(change)])
    forms -= forms.mean(axis=1, keepdims=True)
    forms /= np.linalg.norm(forms, axis=1, keepdims=True) + 1e-300
    plain, _, ranked = forms
    return forms if plain @ ranked > _LEAST_RANK_CORRELATION else forms[:-1]


def _on_carriers(hay: Haystack, group: int, change: np.ndarray) -> np.ndarray:
    """The change, made constant on the non-carriers of a rare feature. Others leave it as it is.

    The non-carriers are the rows where the feature is at its median. There the change holds only
    the other needles' adjustment. Tied noise lets that tiny part set the ranks, and every row would
    then count as evidence for a feature that touches two or three.
    """
    columns = hay.matrix[hay.columns(group)]
    squares = np.square(columns).sum(axis=0)
    usual = (columns == np.median(columns, axis=1, keepdims=True)).all(axis=0)
    if not usual.any() or squares.sum() ** 2 > _FEW_ROWS * (squares @ squares):
        return change
    return np.where(usual, change[:, usual].mean(axis=1, keepdims=True), change)


def _design_effect(
    hay: Haystack, left: np.ndarray, right: np.ndarray, bands: np.ndarray | None
) -> float:
    """The factor by which the design inflates the variance of the product of two centred vectors.

    The vectors are taken to be unrelated. The factor is above 1 if both are large in the same
    batches or `bands`, or if both vary more between clusters than within them.
    """

    def inflation(one: np.ndarray, other: np.ndarray, counts: np.ndarray) -> float:
        """`one` and `other` are the sums of squares in parts with `counts` dimensions each."""
        plain = one.sum() * other.sum() / counts.sum()
        return max(float((one * other / np.maximum(counts, 1)).sum() / (plain or 1.0)), 1.0)

    effect = 1.0
    strata = hay.design.rows.strata
    clusters = hay.design.rows.clusters
    squares = [np.square(values).sum(axis=0) for values in (left, right)]
    for band in (band for band in (strata, bands) if band is not None):
        counts = np.bincount(band)
        pooled = np.where(counts < _SMALLEST_BAND, len(counts), np.arange(len(counts)))[band]
        one, other = (np.bincount(pooled, values) for values in squares)
        effect *= inflation(one, other, np.bincount(pooled))
    if clusters is not None:
        sizes = np.bincount(clusters)
        parts = []
        for values, total in zip((left, right), squares, strict=True):
            between = sum(np.bincount(clusters, row) ** 2 @ (1 / sizes) for row in values)
            parts.append(np.array([between, max(total.sum() - between, 0)]))
        effect *= inflation(parts[0], parts[1], np.array([len(sizes), hay.n - len(sizes)]))
    return effect
