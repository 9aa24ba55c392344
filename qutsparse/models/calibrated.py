"""The calibrated fit, which the default network and the concave linear model share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..design.design import Design
from ..kernels.losses import Target
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..solvers.calibrated.charges import LATER_SHARE, Calibration, Charges
from ..solvers.calibrated.haystack import Haystack
from ..solvers.calibrated.model import Model, polish
from ..solvers.calibrated.search import Finding, Search
from ..solvers.glm import null_gradient
from ..thresholds.quantile import TIE, Threshold, default_draws, simulate
from .bars import Calibrator
from .nulls import noise_gradient, null_draws
from .refitting import with_best_lam
from .selecting import SelectingModel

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
    design = model.design

    def pilot(other: Design, options: FitOptions) -> np.ndarray:
        target = model.assemble(other, model.spec)._unit_target
        own = haystack_of(other, target, hay.most_neurons, hay.relu)
        fit = _fit(other, own, options, null_gradient(target, other.zt), None, None).finding.fit
        return fit.state.jacobian[len(own.zt) :]

    if isinstance(options.lam, float):
        noise = null_gradient(hay.target, design.zt)
    else:
        noise = noise_gradient(design, options, pilot)
    if options.lam == "cv":
        null = null_draws(design, noise, options.null)
        lam = simulate(hay.screen, null, hay.norm(options.alpha), options).lam
        options = with_best_lam(model, options, lam * _MULTIPLES)
    return _fit(design, hay, options, noise, starts, given)


def _fit(
    design: Design,
    hay: Haystack,
    options: FitOptions,
    noise: np.ndarray,
    starts: int | None,
    given: Model | None,
) -> Calibrated:
    hay = replace(hay, threads=thread_count(options.n_jobs))
    gradient, norm, threshold = null_gradient(hay.target, design.zt), hay.norm(options.alpha), None
    if options.lam is None:
        chance = null_draws(design, noise, options.null)
        threshold = simulate(hay.screen, chance, norm, options, gradient)
    lam, length = float(threshold or options.lam or 0.0), float(np.linalg.norm(gradient))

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
    leader = int(observed.argmax()), float(observed.max() / max(lam * (1 + TIE), 1e-9))

    def findings(calibration: Calibration, given: Model | None) -> Iterator[Finding]:
        charges = Charges.at(hay, null.deviance, calibration)
        return Search(hay, charges, null, leader, options.alpha, passes).findings(starts, given)

    calibrator = Calibrator(hay, design, options, noise, lam)
    calibration = calibrator.given() if threshold is None else calibrator.simulated(chance)
    found = findings(calibration, given)
    first = next(found)
    if threshold is not None and (other := calibrator.reviewed(calibration, first)):
        found = findings(other, first.fit.model)
    return Calibrated(hay, [first, *found][-1], lam, threshold)
