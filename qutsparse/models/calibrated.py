"""The calibrated fit, which the default network and the concave linear model share."""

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
from .bars import Bar, first_bar, given_bar, reviewed_bar
from .refitting import with_best_lam
from .selecting import SelectingModel, null_draws

# Cross-validation chooses among these multiples of the threshold.
_MULTIPLES = np.array([1.3, 1.15, 1.0, 0.9, 0.8, 0.7])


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
        chance = null_draws(design, gradient, options.null)
        threshold = simulate(hay.screen, chance, norm, options)
        if options.lam == "cv":
            options, threshold = with_best_lam(model, options, threshold.lam * _MULTIPLES), None
    lam = float(threshold or options.lam or 0.0)

    def statistics(gradient: np.ndarray) -> np.ndarray:
        return np.sqrt(hay.pulls(gradient)) / norm.weights

    def passes(group: int, gradient: np.ndarray) -> bool:
        if not gradient.any():
            return False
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

    def search(bar: Bar, given: Model | None) -> Finding:
        alpha = None if threshold is None else options.alpha
        return find_needles(
            *(hay, Charges.at(hay, null.deviance, bar.share, alpha, alike=bar.alike), null),
            leader=leader,
            alpha=options.alpha,
            passes=passes,
            starts=starts,
            given=given,
        )

    if threshold is None:
        return Calibrated(hay, search(given_bar(hay, gradient, lam), given), lam, None)
    bar = first_bar(hay, chance, options, lam)
    finding = search(bar, given)
    if (other := reviewed_bar(hay, design, options, bar, finding)) is not None:
        finding = search(other, finding.fit.model)
    return Calibrated(hay, finding, lam, threshold)
