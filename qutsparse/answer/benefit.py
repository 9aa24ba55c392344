"""The modifiers' leading features, refitted: the slope in each arm, and the benefit along each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..design.design import Design
from ..design.inputs import Inputs
from ..design.treatment import centred_arms, indicators
from ..fitted.effects import LinearEffect, shapes_of
from ..fitted.estimates import MOST_LEVELS
from ..fitted.predictor import ByArm, Predictor
from .chosen import Chosen
from .intervals import TAIL
from .refits import Refit, refit

_POINTS = 25
_SHOWN = (0.025, 0.975)  # the quantiles between which a benefit is drawn


@dataclass(frozen=True)
class Leading:
    """The columns `used` of the modifiers' leaders, among the `candidates` of a `design`."""

    design: Design
    candidates: Design
    used: np.ndarray

    @property
    def columns(self) -> np.ndarray:
        """The leaders' places among the coded columns."""
        return self.candidates.columns[self.used]

    @property
    def values(self) -> np.ndarray:
        return self.candidates.matrix[self.used]

    @property
    def products(self) -> np.ndarray:
        """The leaders' values times each centred arm in turn."""
        return (centred_arms(self.design)[:, None] * self.values).reshape(-1, self.design.nobs)


def arm_inputs(design: Design, candidates: Design) -> Inputs:
    """The `Inputs` that read the centred arms of new rows."""
    shares = np.average(indicators(design), 1, design.weights)
    nothing = candidates.inputs(np.zeros(0, int))
    return replace(
        nothing,
        columns=design.coding.arm_columns,
        center=shares,
        scale=np.ones(len(shares)),
        fills=None if nothing.fills is None else shares,
    )


def modified(leading: Leading, scores: np.ndarray) -> tuple[ByArm, np.ndarray]:
    """Fit the modifiers with the needles' `scores` as an offset.

    Returns what they add to a prediction, and the new scores, which include any batches.
    """
    design = leading.design
    response, center, scale = design.response.standardised()
    columns = np.vstack([design.nuisance, leading.values, leading.products])
    fit = response.fit(columns, response.ridge + 1e-8, (scores - center) / scale)
    first = len(design.nuisance)
    gamma, mains, products = np.hsplit(scale * fit.coef, [first, first + len(leading.used)])

    inputs = leading.candidates.inputs(leading.used)
    by_arm = np.vstack(np.hsplit(products, len(design.coding.arm_columns)))
    no_offset = np.zeros(len(by_arm))
    change = Predictor(inputs, LinearEffect(by_arm), no_offset, np.zeros((len(by_arm), 0)))
    adjusted = design.inputs(np.zeros(0, int))
    with_covariates = replace(
        inputs,
        covariates=adjusted.covariates,
        fills=None if adjusted.fills is None else np.append(inputs.center, adjusted.fills),
    )
    shared = Predictor(
        with_covariates, LinearEffect(mains), scale * fit.intercept, design.covariate_coef(gamma)
    )
    whole = scores + scale * fit.scores(columns)
    return ByArm(arm_inputs(design, leading.candidates), change, shared), whole


@dataclass(frozen=True)
class ArmFit:
    """The unshrunk fit of the centred arms, the `leading` columns and their products, in turn."""

    leading: Leading
    fit: Refit

    @classmethod
    def of(cls, leading: Leading, chosen: Chosen) -> "ArmFit":
        """It is adjusted for the other covariates and needles, and for curved main effects."""
        design = leading.design
        others = ~np.isin(design.covariate_columns, [*design.coding.arm_columns, *leading.columns])
        rest = replace(
            design,
            covariate_columns=design.covariate_columns[others],
            covariate_values=design.covariate_values[others],
        )
        needles = design.matrix[chosen.used]
        curves = np.vstack([chosen.effect.values(needles), shapes_of(leading.values)[:, 1]])
        few = 4 * len(needles) < design.nobs
        needles = needles[few & ~np.isin(design.columns[chosen.used], leading.columns)]
        curves = _beyond(curves, np.vstack([leading.values, needles]))
        columns = np.vstack([centred_arms(design), leading.values, leading.products])
        return cls(leading, refit(design, columns, np.vstack([rest.nuisance, needles, curves])))

    def _figures(self, weights: np.ndarray) -> np.ndarray:
        """Linear combinations of the coefficients, one for each row of `weights`.

        Returns the estimates and the ends of their intervals, as 3 x contrasts x combinations.
        """
        fit = self.fit
        contrasts = self.leading.design.response.free_outputs
        weights = np.kron(np.eye(contrasts), weights)
        widened = weights * np.sqrt(fit.cautious / np.maximum(fit.covariance.diagonal(), 1e-300))
        variances = np.einsum("ka,ab,kb->k", widened, fit.covariance, widened)
        half_width = stdtrit(fit.dof, 1 - TAIL) * np.sqrt(np.maximum(variances, 0))
        estimate = np.where((weights != 0) @ ~fit.bounded, np.nan, weights @ fit.coef)
        figures = np.array([estimate, estimate - half_width, estimate + half_width])
        return figures.reshape(3, contrasts, -1)

    def slopes(self, arm: int) -> np.ndarray:
        """Each column's slope per sd within one arm, with its interval: 3 x contrasts x columns."""
        design = self.leading.design
        shares = np.average(indicators(design), 1, design.weights)
        centred = np.eye(len(shares) + 1)[arm, 1:] - shares
        each = np.eye(len(self.leading.used))
        none = np.zeros((len(each), len(shares)))
        return self._figures(np.hstack([none, each, np.kron(centred, each)]))

    def curves(self) -> dict[Any, pd.DataFrame]:
        """The benefit along each column, with the other modifiers at their means."""
        leading = self.leading
        design = leading.design
        assert design.coding.arms is not None
        arms = design.coding.arms.levels[1:]
        curves = {}
        for place, (used, z) in enumerate(zip(leading.used, leading.values, strict=True)):
            points = np.unique(z)
            if len(points) > MOST_LEVELS:
                low, high = np.quantile(z, _SHOWN)
                points = np.linspace(low, high, _POINTS)
            along = np.outer(points, np.arange(len(leading.used)) == place)
            each_arm = np.eye(len(arms))
            on_arms = np.kron(each_arm, np.ones((len(points), 1)))
            on_main_effects = np.tile(0 * along, (len(arms), 1))
            on_products = np.kron(each_arm, along)
            figures = self._figures(np.hstack([on_arms, on_main_effects, on_products]))
            spread = leading.candidates.scale[used]
            values = leading.candidates.center[used] + spread * points
            levels = {"arm": arms, "value": values.round(10 - int(np.log10(spread)))}
            if design.response.outputs > 1:
                levels = {"class": design.response.classes[1:]} | levels
            index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
            frame = pd.DataFrame(figures.reshape(3, -1).T, index, ["estimate", "low", "high"])
            curves[design.coding.labels[leading.columns[place]]] = frame.reset_index()
        return curves


def _beyond(columns: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Uncorrelated columns with sd 1 that span what `columns` add to a constant and `known`."""
    n = columns.shape[1]
    known = np.vstack([np.ones(n), known])
    columns = columns / np.maximum(np.abs(columns).max(axis=1, keepdims=True), 1e-300)
    left = columns - np.linalg.lstsq(known.T, columns.T, rcond=None)[0].T @ known
    _, sizes, axes = np.linalg.svd(left / n**0.5, full_matrices=False)
    return axes[sizes > 1e-5] * n**0.5
