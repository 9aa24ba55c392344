"""What a selecting fit's summary, figures and predictions need to know of its rows.

`FromRows` works each part out when it is asked for. A `Digest` holds them all, and no value for
any one row, so that a fit can be saved without its rows.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from . import dependence, survival
from .dependence import Curve, Surface
from .effects import row_squares
from .survival import LifeTable, RiskGroup

_MOST_CHECKED = 100  # needles whose effect is traced to the rows that give it
# An effect rests on few rows if its effective number of rows, 1 / sum(share^2), is below both
# `_FEW_ROWS` and `_FEW_SHARE` of all the rows.
_FEW_ROWS = 10
_FEW_SHARE = 0.2


@dataclass(frozen=True)
class Baseline:
    """What turns a score into a prediction: the family's cutpoints, or a life table."""

    parameters: tuple[float, ...]
    life_table: LifeTable | None


@dataclass(frozen=True)
class Digest:
    """The fit on its rows, in sums and curves.

    Attributes:
        facts: The family's own entries in the summary.
        dispersion: Pearson's, if the family's law fixes the variance.
        on_one_row, on_few_rows: The needles whose effect comes mostly from those.
        baseline, averaged_baseline: Those of the needles' score, and of the averaged one.
        ranges: The least and the greatest standardised value of each column that is used.
        pairs: The needles that act together. The first few have `surfaces`.
        wiring: A network's standardised weights.
    """

    facts: list[tuple[str, Any]]
    dispersion: float | None
    on_one_row: list[Any]
    on_few_rows: list[Any]
    baseline: Baseline
    averaged_baseline: Baseline | None
    ranges: np.ndarray
    curves: list[Curve]
    pairs: list[tuple[Any, Any]]
    surfaces: list[Surface]
    wiring: list[np.ndarray]
    risk_groups: list[RiskGroup]


@dataclass(frozen=True)
class FromRows:
    """The attributes of a `Digest`, for a fit that has its rows."""

    fit: Any

    def digest(self) -> Digest:
        return Digest(**{own.name: getattr(self, own.name) for own in fields(Digest)})

    @property
    def facts(self) -> list[tuple[str, Any]]:
        return self.fit.response.facts(self.fit.scores)

    @property
    def dispersion(self) -> float | None:
        fit = self.fit
        if not fit.response.overdispersion_remedy:
            return None
        spare = fit.nobs - 1 - fit.effect.parameters - fit.covariate_coef.size
        return fit.response.pearson(fit.scores_within, spare)

    def row_shares(self, needle: Any) -> np.ndarray:
        """Each row's share of the variance of a needle's effect."""
        fit = self.fit
        own = fit.inputs.places(needle)
        squares = row_squares(fit.effect, fit.used_values, own, fit.rows.weights)
        return squares / squares.sum() if squares.any() else squares

    @property
    def on_one_row(self) -> list[Any]:
        needles = self.fit.needles[:_MOST_CHECKED]
        return [needle for needle in needles if self.row_shares(needle).max() > 0.5]

    @property
    def on_few_rows(self) -> list[Any]:
        few = min(_FEW_ROWS, _FEW_SHARE * self.fit.nobs)
        shares = {needle: self.row_shares(needle) for needle in self.fit.needles[:_MOST_CHECKED]}
        return [name for name, own in shares.items() if own.max() <= 0.5 and few * own @ own > 1]

    @property
    def baseline(self) -> Baseline:
        return _baseline(self.fit.response, self.fit.scores)

    @property
    def averaged_baseline(self) -> Baseline | None:
        if not self.fit.answers.available:
            return None
        scores = self.fit.answers.get("average").scores
        return _baseline(self.fit.response.at(scores), scores)

    @property
    def ranges(self) -> np.ndarray:
        values = self.fit.used_values
        return np.column_stack([values.min(axis=1), values.max(axis=1)])

    @property
    def curves(self) -> list[Curve]:
        needles = self.fit.needles[: dependence.MOST_CURVES]
        return [dependence.curve_of(self.fit, needle) for needle in needles]

    @property
    def pairs(self) -> list[tuple[Any, Any]]:
        return dependence.interacting_pairs(self.fit)

    @property
    def surfaces(self) -> list[Surface]:
        pairs = self.pairs[: dependence.MOST_SURFACES]
        return [dependence.surface_of(self.fit, pair) for pair in pairs]

    @property
    def wiring(self) -> list[np.ndarray]:
        return dependence.standardised_weights(self.fit)

    @property
    def risk_groups(self) -> list[RiskGroup]:
        response = self.fit.response
        return [] if response.status is None else survival.risk_groups(response, self.fit.scores)


def _baseline(response: Any, scores: np.ndarray) -> Baseline:
    table = None if response.status is None else survival.life_table(response, scores)
    return Baseline(response.parameters, table)
