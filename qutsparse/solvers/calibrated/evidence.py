"""Check what the search found by measures that outliers and dependent rows cannot inflate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betainc, chdtrc, gammaln, ndtri

from .charges import Charges
from .climb import prune
from .haystack import Haystack
from .model import Fit, Model, refit
from .outliers import resistant
from .removals import neuron_cut, shrunk

# Whether a group's statistic on a gradient passes a threshold simulated from that gradient.
Passes = Callable[[int, np.ndarray], bool]
Kind = Literal["line", "needle", "bend"]

# A model with no linear trace is reported only at this share of alpha.
_WHOLE_MODEL_SHARE = 0.1
# Ranks lose some of a true bend's gain, so a neuron need show only this share of its charge.
_NEURON_SHARE = 0.7
_WEIGHT_BANDS = 5
# Where the moment generating function of tied scores is compared with the Gaussian one.
_TILTS = np.outer([-1, 1], [0.5, 1, 1.5, 2, 2.5, 3, 4, 6]).ravel()
_LEVEL_CUTS = (0.1, 0.25, 0.5, 0.75, 0.9)
# A change is also tried with its far values pulled in to this many sd, as the ranks' are.
_CHANGE_LIMIT = 1.5
# Ranks would magnify the flat part of a lopsided change, so they must correlate this well with it.
_LEAST_LIKENESS = 0.95


@dataclass(frozen=True)
class Evidence:
    """What a part of a fit gains and is charged, in chi-square.

    `robust` is the gain on ranks, and `gradient` is that of the `reduced` fit, less one row.
    """

    gain: float
    robust: float
    charge: float
    reduced: Model
    gradient: np.ndarray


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
    if hay.weighted:
        weights = hay.target.weights
        cuts = np.quantile(weights, 1 - 0.5 ** np.arange(1, _WEIGHT_BANDS))
        bands.append(np.searchsorted(cuts, weights))
    squares = [np.square(values).sum(axis=0) for values in (left, right)]
    for band in bands:
        counts = np.bincount(band)
        pooled = np.where(counts < _WEIGHT_BANDS, len(counts), np.arange(len(counts)))[band]
        one, other = (np.bincount(pooled, values) for values in squares)
        effect *= inflation(one, other, np.bincount(pooled))
    if hay.clusters is not None:
        sizes, parts = np.bincount(hay.clusters), []
        for values, total in zip((left, right), squares, strict=True):
            between = sum(np.bincount(hay.clusters, row) ** 2 @ (1 / sizes) for row in values)
            parts.append(np.array([between, max(total.sum() - between, 0)]))
        effect *= inflation(parts[0], parts[1], np.array([len(sizes), hay.n - len(sizes)]))
    return effect


def _robust_fit(
    hay: Haystack,
    charges: Charges,
    gradient: np.ndarray,
    jacobian: np.ndarray,
    change: np.ndarray,
    kind: Kind = "line",
) -> tuple[float, float]:
    """The rows that the data are worth here, and the share of the ranks that `change` explains.

    `gradient` and `jacobian` are those of the fit without the change. Only neurons can gather a
    change where the noise is high, so the noise at each level is judged for a "needle" beside them
    and for a "bend". A bend follows the fitted values, and is taken out first.
    """
    root = np.sqrt(hay.target.weights)
    change = root * (change - (change @ hay.target.weights / hay.n)[:, None])
    residual, share, levels = gradient / root, 0.0, None
    if hay.gaussian:
        if kind != "line":
            levels = _levels(hay.target.y[0] - gradient[0] / hay.target.weights)
        residual = normal_scores(resistant(residual[0], jacobian * root))[None]
        tries = _forms_of(change[0])
        change = tries[(tries @ residual[0]).argmax()][None]
        correlation = max(float(change[0] @ residual[0]), 0.0)
        share = correlation**2
        if kind == "bend":
            residual = residual - correlation * change
    effect = design_effect(hay, residual, change, levels)
    return min(charges.rows, hay.n / effect), min(share, 1 - 1e-15)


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


def weigh(
    hay: Haystack, charges: Charges, fit: Fit, groups: tuple[int, ...], cut: np.ndarray
) -> Evidence:
    """The evidence for `groups` and the weights in `cut`, given the rest of the fit."""
    model, state = fit.model, fit.state
    if hay.gaussian and not model.neurons:
        reduced, loss = shrunk(hay, fit, groups, cut)
        own = len(hay.zt) + np.flatnonzero(hay.group_of[model.columns] == groups[0])
        shift = np.linalg.solve(fit.covariance[np.ix_(own, own)], fit.theta[own])
        change = (fit.covariance[:, own] @ shift @ state.jacobian)[None]
        deviance, gradient = fit.deviance + loss, state.gradient + hay.target.weights * change
        jacobian = np.delete(state.jacobian, own, axis=0)
    else:
        other = refit(hay, model.without(hay, groups, cut), steps=6, tolerance=0.5)
        reduced, deviance, jacobian = other.model, other.deviance, other.state.jacobian
        change, gradient = state.eta - other.state.eta, other.state.gradient
    unit = charges.unit(model)
    kind: Kind = "line" if not model.neurons else "needle" if groups else "bend"
    charge = unit * (charges.score(model, deviance) - charges.score(reduced, deviance))
    rows, share = _robust_fit(hay, charges, gradient, jacobian, change, kind)
    if hay.gaussian:
        gain = unit * math.log(deviance / fit.deviance)
        robust = -max(unit - (charges.rows - rows), 0) * math.log1p(-share)
    else:
        gain, robust = ((deviance - fit.deviance) * size / hay.n for size in (charges.rows, rows))
    return Evidence(
        gain, robust, max(charge, 1e-9), reduced, _without_best_row(hay, gradient, change)
    )


def _without_best_row(hay: Haystack, gradient: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The gradient without the row that most favours `change`, so that no one row is evidence."""
    weights, gradient = hay.target.weights, gradient.copy()
    change = change - (change @ weights / hay.n)[:, None]
    row = (gradient * change).sum(axis=0).argmax()
    weights = weights * (np.arange(hay.n) != row)
    gradient[:, row] = 0
    return gradient - gradient.sum(axis=1, keepdims=True) * weights / weights.sum()


def verify(
    hay: Haystack, charges: Charges, fit: Fit, passes: Passes
) -> tuple[Fit, dict[int, float]]:
    """The fit without the parts that rest on a few rows, and the strength of each group left."""
    while True:
        model = fit.model
        failing = [
            evidence
            for k in range(model.neurons)
            if (evidence := weigh(hay, charges, fit, (), neuron_cut(model, k))).robust
            < _NEURON_SHARE * evidence.charge
        ]
        strengths = {}
        for group in () if failing else model.groups:
            evidence = weigh(hay, charges, fit, (group,), np.zeros(model.weights.shape, bool))
            strengths[group] = math.sqrt(max(evidence.gain, 0) / evidence.charge)
            if evidence.robust < evidence.charge and not passes(group, evidence.gradient):
                failing.append(evidence)
        if not failing:
            return fit, strengths
        worst = min(failing, key=lambda evidence: evidence.robust / evidence.charge)
        fit = prune(hay, charges, refit(hay, worst.reduced))


def stands_alone(hay: Haystack, charges: Charges, fit: Fit, null: Fit, alpha: float) -> bool:
    """Whether the whole fit is too good for chance, by a union bound over models of its size."""
    model, count = fit.model, len(fit.model.groups)
    change = fit.state.eta - null.state.eta
    rows, share = _robust_fit(hay, charges, null.state.gradient, null.state.jacobian, change)
    dofs = charges.parameters(model)
    if not hay.gaussian:
        tail = chdtrc(dofs, max(null.deviance - fit.deviance, 0) * rows / hay.n)
    elif (rest := rows - len(hay.zt) - dofs) > 0:
        # No fit is rarer than one arrangement of the response, and ties leave few of those.
        ties = np.unique(hay.target.y, return_counts=True)[1]
        arrangements = gammaln(hay.n + 1) - gammaln(ties + 1).sum()
        tail = max(betainc(rest / 2, dofs / 2, 1 - share), chdtrc(dofs, 2 * arrangements))
    else:
        return False
    models = math.log(math.comb(len(hay.dofs), count) * count * (count + 1))
    models += charges.choices(model) / 2
    return tail == 0 or math.log(tail) + models < math.log(_WHOLE_MODEL_SHARE * alpha)
