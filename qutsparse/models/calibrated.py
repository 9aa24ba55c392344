"""The calibrated fit, which the default network and the concave linear model share."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..design.design import Design
from ..kernels.losses import Target
from ..options import FitOptions
from ..solvers.calibrated.charges import LATER_SHARE, Charges
from ..solvers.calibrated.haystack import Haystack
from ..solvers.calibrated.model import Model, refit
from ..solvers.calibrated.search import FINAL_STEPS, FINAL_TOLERANCE, Finding, find_needles
from ..solvers.glm import null_gradient
from ..threshold.quantile import Threshold, default_draws, simulate
from .selecting import null_draws


def haystack_of(design: Design, target: Target, most_neurons: int, relu: bool) -> Haystack:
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
    design: Design,
    hay: Haystack,
    options: FitOptions,
    starts: int | None = None,
    given: Model | None = None,
) -> Calibrated:
    """Fit at `options.lam` if that is a number, and otherwise at the threshold."""
    gradient, norm = null_gradient(hay.target, design.zt), hay.norm(options.alpha)
    length, threshold = float(np.linalg.norm(gradient)), None
    if isinstance(options.lam, float):
        lam = options.lam
    else:
        threshold = simulate(hay.screen, null_draws(design, gradient, options.null), norm, options)
        lam = threshold.lam

    def statistics(gradient: np.ndarray) -> np.ndarray:
        return np.sqrt(hay.pulls(gradient * (length / np.linalg.norm(gradient)))) / norm.weights

    def passes(group: int, gradient: np.ndarray) -> bool:
        observed, bar = statistics(gradient)[group], lam
        if threshold is not None:
            alpha = LATER_SHARE * options.alpha
            draws = default_draws(alpha, 4 * hay.xt.size * len(gradient))
            draw = null_draws(design, gradient * (length / np.linalg.norm(gradient)), options.null)
            bar = simulate(hay.screen, draw, norm, replace(options, alpha=alpha, draws=draws)).lam
        return bool(observed > bar)

    null = refit(hay, Model.empty(hay), FINAL_STEPS, FINAL_TOLERANCE)
    share = (lam / length) ** 2 / (design.nobs - 1)
    charges = Charges.at(hay, null.deviance, share, None if threshold is None else options.alpha)
    observed = statistics(gradient)
    # A tie with the threshold, which discrete data make likely, must not pass by rounding.
    leader = int(observed.argmax()), float(observed.max() / max(lam * (1 + 1e-5), 1e-9))
    finding = find_needles(
        *(hay, charges, null),
        leader=leader,
        alpha=options.alpha,
        passes=passes,
        starts=starts,
        given=given,
    )
    return Calibrated(hay, finding, lam, threshold)
