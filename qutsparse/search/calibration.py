"""Simulate the threshold, and turn it into charges and an effective sample size."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from ..options import FitOptions
from ..thresholds.draws import PRECISIONS, NullDraws
from ..thresholds.nulls import LATER_SHARE, null_draws
from ..thresholds.quantile import TIE, default_draws, simulate
from .charges import Charges
from .haystack import Haystack
from .model import Candidate, Fit, polish, refit

# Effective sample sizes whose logs are this close are equal to within the simulation's error.
_SAME_ROWS = 0.1
# The review takes out this many times more needles each time, so that it needs few simulations.
_REVIEW_GROWTH = 1.5


class Calibrator:
    """The threshold of one design, and the charges that follow from it.

    Attributes:
        gradient: The gradient of the loss at the fit with no features, g in docs/method.md.
        noise: The vector that the null draws rearrange. By default it is `gradient`.
        dependent: Whether the rows share batches, clusters or hidden factors.
        lam: The threshold, or the value given in its place.
        free_rows: The degrees of freedom of the first needle's test among independent rows, m - 1.
        union_bound: Bonferroni's critical chi-square for one column, Q(K, alpha / p).
    """

    def __init__(self, hay: Haystack, options: FitOptions, noise: np.ndarray | None = None) -> None:
        design = hay.design
        self.hay = hay
        self.options = options
        self.gradient = hay.response.null_gradient(design.nuisance)
        self.norm = hay.norm(options.alpha)
        self.noise = self.gradient if noise is None else noise
        self.threshold = None
        shared = design.rows.strata, design.rows.clusters, design.hidden
        self.dependent = any(kind is not None for kind in shared)
        if options.lam is None:
            self.null = null_draws(design, self.noise, options.null)
            # With dependent or weighted rows, the threshold sets the effective sample size too.
            plain = not (self.dependent or design.rows.weighted)
            self.threshold = simulate(
                hay.adjusted, self.null, self.norm, options, self.gradient, only_first=plain
            )
        self.lam = float(self.threshold or options.lam or 0.0)
        self.null_fit = polish(hay, Candidate.empty(hay))
        self.free_rows = hay.n - len(hay.fixed) - 1.5
        self.union_bound = float(chdtri(hay.free_outputs, options.alpha / hay.width))

    def leader(self) -> tuple[int, float]:
        """The group with the largest statistic, and that statistic divided by the threshold."""
        observed = self.norm.lengths(self.hay.adjusted, self.gradient)
        return int(observed.argmax()), float(observed.max() / max(self.lam * (1 + TIE), 1e-9))

    def passes(self, group: int, gradient: np.ndarray) -> bool:
        """Whether a group's statistic on a fit's gradient passes a threshold simulated from it."""
        if not gradient.any():
            return False
        hay = self.hay
        lam = self.lam
        alpha = LATER_SHARE * self.options.alpha
        gradient = gradient * (np.linalg.norm(self.gradient) / np.linalg.norm(gradient))
        if self.threshold is not None:
            lam = self._rough_threshold(null_draws(hay.design, gradient, self.options.null), alpha)
        return bool(self.norm.lengths(hay.adjusted, gradient)[group] > lam)

    def charges(self) -> Charges:
        """The charges that the threshold sets, or that a given `lam` does."""
        if self.threshold is not None:
            return self._with_inflation(self._inflation(self.null, self.lam))
        # A given penalty below the threshold lowers the union bound in proportion.
        first = self.free_rows * self._gain(self.noise, self.lam)
        union = first
        if first < self.union_bound:
            share = first / (self.free_rows * self._plain_gain or math.inf)
            union = max(first, min(share, 1) * self.union_bound)
        return self._charges(first, union, self.hay.n)

    def review(self, charges: Charges, fit: Fit, strengths: dict[int, float]) -> Charges | None:
        """Higher charges if the fit's residuals show a smaller effective sample size, or else None.

        A strong needle can hide how the noise depends on clusters, batches or covariates.
        """
        design = self.hay.design
        structured = self.dependent or len(design.covariate_values)
        if not (self.threshold and structured and strengths and fit.state.gradient.any()):
            return None
        nulls = (null_draws(design, g, self.options.null) for g in self._residuals(fit, strengths))
        revised = self._with_inflation(max(map(self._inflation, nulls)))
        return revised if math.log(charges.rows / revised.rows) > _SAME_ROWS else None

    def _residuals(self, fit: Fit, strengths: dict[int, float]) -> Iterator[np.ndarray]:
        """The gradient after the strongest 1, 2, 3, 5, 8, ... needles, and after all.

        False needles take up the noise that rows share, so the whole fit's residuals hide it.
        """
        hay = self.hay
        groups = sorted(strengths, key=lambda group: -strengths[group])
        count = 1
        while count < len(groups):
            strongest = fit.model.without(hay, tuple(groups[count:]), None)
            yield refit(hay, strongest).state.gradient
            count = math.ceil(_REVIEW_GROWTH * count)
        yield fit.state.gradient

    def _charges(self, first: float, union: float, rows: float) -> Charges:
        return Charges.at(self.hay, self.null_fit.deviance, self.options.alpha, first, union, rows)

    def _with_inflation(self, inflation: float) -> Charges:
        """The charges when the design divides the degrees of freedom by `inflation`.

        Heavy tails can push the threshold above the union bound. The search then uses the bound,
        and `evidence.verify` removes the needles that outliers let in.
        """
        free = self.free_rows / inflation
        first = min(free * self._gain(self.noise, self.lam), self.union_bound)
        effective_rows = self.hay.n - self.free_rows + free
        return self._charges(first, self.union_bound, effective_rows)

    def _inflation(self, null: NullDraws, lam: float | None = None) -> float:
        """The design effect, which is at least 1.

        It is the threshold's chi-square under `null`, over that for independent normal rows. `lam`
        is the threshold under `null`, if that is already known.
        """
        lams = []
        weighted = self.hay.design.rows.weighted
        if self.dependent or (weighted and null.trend is None):
            lams.append(lam or self._rough_threshold(null))
        if weighted or null.trend is not None:
            # Heavy tails raise the permutation threshold too, and they cost no rows.
            lams.append(self._rough_threshold(null.gaussian()))
        if not lams or not self._plain_gain:
            return 1.0
        return max(self._gain(null.gradient, max(lams)) / self._plain_gain, 1.0)

    @cached_property
    def _plain_gain(self) -> float:
        """The `_gain` at the threshold for independent normal rows whose weights are precisions."""
        null = NullDraws.normal(self.noise, self.hay.weights, self.hay.design.nuisance, PRECISIONS)
        return self._gain(self.noise, self._rough_threshold(null))

    def _gain(self, gradient: np.ndarray, lam: float) -> float:
        """The chi-square per degree of freedom of a column whose statistic on `gradient` is `lam`.

        It is -K log(1 - R^2), where R^2 = lam^2 / ((n - 1) |g|^2).
        """
        r_squared = lam**2 / float(np.sum(gradient**2 / self.hay.weights)) / (self.hay.n - 1)
        return -self.hay.free_outputs * math.log1p(-min(r_squared, 1 - 1e-16))

    def _rough_threshold(self, null: NullDraws, alpha: float | None = None) -> float:
        """The threshold under `null`, from the fewest draws that `alpha` allows."""
        alpha = alpha or self.options.alpha
        options = replace(self.options, alpha=alpha, draws=default_draws(alpha, math.inf))
        return simulate(self.hay.adjusted, null, self.norm, options).lam
