"""The calibrated fit, which the default network and the concave linear model share."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..design.design import Design
from ..kernels.losses import Target
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..solvers.calibrated.charges import LATER_SHARE, Charges
from ..solvers.calibrated.haystack import Haystack
from ..solvers.calibrated.model import Model, polish
from ..solvers.calibrated.search import Finding, find_needles
from ..solvers.glm import null_gradient
from ..thresholds.quantile import Threshold, default_draws, simulate
from .refitting import with_best_lam
from .selecting import SelectingModel, null_draws

# Cross-validation chooses among these multiples of the threshold.
_MULTIPLES = np.array([1.3, 1.15, 1.0, 0.9, 0.8, 0.7])
_SAME_SHARE = 0.1  # on the log scale
_LIGHT_TAILS = 2.3  # a kurtosis; the Gaussian's is 3 and the uniform's 1.8


def haystack_of(design: Design, target: Target, most_neurons: int, relu: bool = False) -> Haystack:
    zt, rows = np.vstack([np.ones(design.nobs), design.zt]), design.rows
    return Haystack(
        design.xt, zt, design.starts, target, rows.strata, rows.clusters, most_neurons, relu
    )


@dataclass(frozen=True)
class Calibrated:
    hay: Haystack
    finding: Finding
    lam: float
    threshold: Threshold | None

    def details(self, design: Design) -> dict[str, dict[int, Any]]:
        """The table's columns `strength`, `shape` and `acts_with`, by position in `exog`."""
        model, names = self.finding.fit.model, design.coding.names
        features = design.features[model.columns]
        partners: dict[int, dict[int, None]] = {}
        for row in model.weights:
            together = features[row != 0].tolist()
            for feature in together:
                partners.setdefault(feature, {}).update(dict.fromkeys(together))
        groups = dict(zip(features.tolist(), design.group_of[model.columns].tolist(), strict=True))
        return {
            "strength": {f: self.finding.strengths[g] for f, g in groups.items()},
            "shape": {f: "nonlinear" if f in partners else "linear" for f in groups},
            "acts_with": {f: [names[j] for j in partners.get(f, ()) if j != f] for f in groups},
        }


def _may_be_lowered(hay: Haystack) -> bool:
    """Pairing, weights, or light tails in y beside skewed columns can lower the threshold.

    They do not lower what chance offers once a needle is in, so the charges then follow the
    Gaussian threshold if that is higher.
    """
    y = hay.target.y
    light = not hay.gaussian or np.mean(y**4) < _LIGHT_TAILS or 2 * len(np.unique(y)) < hay.n
    return bool(light or hay.weighted or hay.strata is not None or hay.clusters is not None)


def fit_calibrated(
    model: SelectingModel,
    hay: Haystack,
    options: FitOptions,
    starts: int | None = None,
    given: Model | None = None,
) -> Calibrated:
    """Fit at the threshold, at `options.lam`, or at the multiple of the threshold that is best."""
    design, hay = model.design, replace(hay, threads=thread_count(options.n_jobs))
    gradient, norm = null_gradient(hay.target, design.zt), hay.norm(options.alpha)
    length, threshold = float(np.linalg.norm(gradient)), None
    if not isinstance(options.lam, float):
        threshold = simulate(hay.screen, null_draws(design, gradient, options.null), norm, options)
        if options.lam == "cv":
            options, threshold = with_best_lam(model, options, threshold.lam * _MULTIPLES), None
    lam = float(threshold or options.lam or 0.0)

    def statistics(gradient: np.ndarray) -> np.ndarray:
        return np.sqrt(hay.pulls(gradient)) / norm.weights

    def passes(group: int, gradient: np.ndarray) -> bool:
        gradient = gradient * (length / np.linalg.norm(gradient))
        observed, bar = statistics(gradient)[group], lam
        if threshold is not None:
            alpha = LATER_SHARE * options.alpha
            draws = default_draws(alpha, 4 * hay.xt.size * len(gradient))
            draw = null_draws(design, gradient, options.null)
            bar = simulate(hay.screen, draw, norm, replace(options, alpha=alpha, draws=draws)).lam
        return bool(observed > bar)

    null, observed = polish(hay, Model.empty(hay)), statistics(gradient)
    # A tie with the threshold, which discrete data make likely, must not pass by rounding.
    leader = int(observed.argmax()), float(observed.max() / max(lam * (1 + 1e-5), 1e-9))

    def search(share: float, given: Model | None) -> Finding:
        alpha = None if threshold is None else options.alpha
        return find_needles(
            *(hay, Charges.at(hay, null.deviance, share, alpha), null),
            leader=leader,
            alpha=options.alpha,
            passes=passes,
            starts=starts,
            given=given,
        )

    def share_at(bar: float, gradient: np.ndarray) -> float:
        """The share of the weighted `gradient` that a column explains if its statistic is `bar`."""
        if threshold is not None and options.null == "permutation" and _may_be_lowered(hay):
            free = null_draws(design, gradient, options.null).gaussian()
            draws = default_draws(options.alpha, math.inf)
            bar = max(bar, simulate(hay.screen, free, norm, replace(options, draws=draws)).lam)
        return bar**2 / float(np.sum(gradient**2 / design.weights)) / (design.nobs - 1)

    share = share_at(lam, gradient)
    finding = search(share, given)
    left = finding.fit.state.gradient
    if hay.weighted and threshold is not None and finding.fit.model.groups and left.any():
        # The signal set the threshold, and the noise may follow the weights in another way.
        again = simulate(hay.screen, null_draws(design, left, options.null), norm, options)
        if abs(math.log((other := share_at(again.lam, left)) / share)) > _SAME_SHARE:
            finding = search(other, finding.fit.model)
    return Calibrated(hay, finding, lam, threshold)
