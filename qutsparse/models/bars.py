"""What the threshold means for the charges, given how the noise follows the design."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from ..design.design import Design
from ..options import FitOptions
from ..solvers.calibrated.charges import Calibration
from ..solvers.calibrated.haystack import Haystack
from ..solvers.calibrated.model import refit
from ..solvers.calibrated.search import Finding
from ..thresholds.draws import NullDraws
from ..thresholds.quantile import default_draws, simulate
from .nulls import null_draws

# Counts of rows whose logs are this close are not worth another search.
_SAME_ROWS = 0.1


@dataclass(frozen=True)
class Calibrator:
    """`noise` is the gradient that the threshold `lam` was simulated from, or given for."""

    hay: Haystack
    design: Design
    options: FitOptions
    noise: np.ndarray
    lam: float

    def given(self) -> Calibration:
        """A `lam` below the threshold lowers the union bound in proportion."""
        first = union = self._free_rows * self._gain(self.noise, self.lam)
        if first < self._bound:
            share = first / (self._free_rows * self._plain_gain or math.inf)
            union = max(first, min(share, 1) * self._bound)
        return Calibration(first, union, self.hay.n)

    def simulated(self, null: NullDraws) -> Calibration:
        return self._with_inflation(self._inflation(null, self.lam))

    def reviewed(self, calibration: Calibration, finding: Finding) -> Calibration | None:
        """Fewer rows, if the needles hid how the noise follows clusters, batches or covariates."""
        hay, design = self.hay, self.design
        follows = self._dependent or (hay.gaussian and len(design.covariate_values))
        if not (follows and finding.strengths and finding.fit.state.gradient.any()):
            return None
        nulls = (null_draws(design, g, self.options.null) for g in _residuals(hay, finding))
        other = self._with_inflation(max(self._inflation(null) for null in nulls))
        return other if math.log(calibration.rows / other.rows) > _SAME_ROWS else None

    def _with_inflation(self, inflation: float) -> Calibration:
        """Heavy tails can push the threshold above the union bound. The search then uses the
        bound, and `evidence` weeds out what outliers let in.
        """
        free = self._free_rows / inflation
        first = min(free * self._gain(self.noise, self.lam), self._bound)
        return Calibration(first, self._bound, self.hay.n - self._free_rows + free)

    def _inflation(self, null: NullDraws, lam: float | None = None) -> float:
        """How many times more chance offers under `null` than among independent, equal rows."""
        lams = []
        if self._dependent or (self.hay.weighted and null.trend is None):
            lams.append(lam or self._rough_threshold(null))
        if self.hay.weighted or null.trend is not None:
            # Heavy tails raise the permutation threshold too, and they cost no rows.
            lams.append(self._rough_threshold(null.gaussian()))
        if not lams or not self._plain_gain:
            return 1.0
        return max(self._gain(null.gradient, max(lams)) / self._plain_gain, 1.0)

    @cached_property
    def _plain_gain(self) -> float:
        null = NullDraws.plain(self.noise, self.hay.target.weights, self.design.zt)
        return self._gain(self.noise, self._rough_threshold(null))

    def _gain(self, gradient: np.ndarray, lam: float) -> float:
        """The chi-square, for each free row, of a column whose statistic on `gradient` is `lam`."""
        hay = self.hay
        share = lam**2 / float(np.sum(gradient**2 / hay.target.weights)) / (hay.n - 1)
        return -hay.free_outputs * math.log1p(-min(share, 1 - 1e-16))

    def _rough_threshold(self, null: NullDraws) -> float:
        options = replace(self.options, draws=default_draws(self.options.alpha, math.inf))
        return simulate(self.hay.screen, null, self.hay.norm(options.alpha), options).lam

    @property
    def _free_rows(self) -> float:
        return self.hay.n - len(self.hay.zt) - 1.5

    @property
    def _bound(self) -> float:
        return float(chdtri(self.hay.free_outputs, self.options.alpha / self.hay.width))

    @property
    def _dependent(self) -> bool:
        return self.hay.strata is not None or self.hay.clusters is not None


def _residuals(hay: Haystack, finding: Finding) -> Iterator[np.ndarray]:
    """The gradient after the strongest 1, 2, 3, 5, 8, ... needles, and after all.

    False needles take up the noise that rows share, so the whole fit's residuals look too tame.
    """
    groups, count = sorted(finding.strengths, key=lambda group: -finding.strengths[group]), 1
    while count < len(groups):
        yield refit(hay, finding.fit.model.without(hay, tuple(groups[count:]), None)).state.gradient
        count = math.ceil(1.5 * count)
    yield finding.fit.state.gradient
