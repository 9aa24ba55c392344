"""The effects of the needles, findings and covariates, refitted without shrinkage."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, chdtri

from ..design.coding import Categories
from ..design.design import Design
from ..fitted.confidence import Confidence
from ..fitted.effects import quartiles
from ..fitted.estimates import ENDS, RATIOS, Estimates, Signal
from ..matrix.scaling import standardize
from ..wording import listed
from .bends import bends_of
from .benefit import ArmFit
from .chosen import Chosen
from .curves import CurveFit, curve_frames
from .intervals import Profile, usual_interval
from .refits import Refit, refit

_OVERDISPERSED = 0.01  # the level of the test that warns of it
QUARTILES = "curved: mean slope between quartiles"
TWO_VALUES = "curved: mean slope between its two values"
WHOLE_RANGE = "curved: mean slope over its range"
UNBOUNDED = "not bounded by the data"
CROWDED = "too many needles"


@dataclass(frozen=True)
class _Rows:
    """Rows of the table, for standardised columns.

    Attributes:
        columns: Their places among the coded columns, each of which has the sd `spreads`.
        figures: The estimate and the ends of its interval, as 3 x contrasts x columns.
        within: What follows each column's label, if the figures are for some of the rows.
    """

    role: str
    columns: np.ndarray
    spreads: np.ndarray
    figures: np.ndarray
    notes: np.ndarray
    within: str = ""

    @classmethod
    def of(
        cls, role: str, columns: np.ndarray, spreads: np.ndarray, ends: np.ndarray, fit: Refit
    ) -> "_Rows":
        bounded = fit.bounded.reshape(-1, len(columns))
        notes = np.where(bounded, "", UNBOUNDED).astype(object)
        return cls(role, columns, spreads, ends.reshape(3, *notes.shape), notes)

    def take(self, places: np.ndarray) -> "_Rows":
        figures = self.figures[..., places]
        return _Rows(
            self.role, self.columns[places], self.spreads[places], figures, self.notes[:, places]
        )

    @property
    def shown(self) -> np.ndarray:
        """`figures`, with NaN where the data give none."""
        return np.where(np.isin(self.notes, [UNBOUNDED, CROWDED]), np.nan, self.figures)


def estimate(
    design: Design, chosen: Chosen, confidence: Confidence, by_arm: ArmFit | None
) -> Estimates:
    """Needles are adjusted for the covariates as the fit was. Covariates are refitted as lines."""
    used = chosen.used
    leaders = [confidence.sets[k][0] for k in range(confidence.found)]
    leading_columns = np.flatnonzero(np.isin(design.group_of, leaders))
    parts: list[_Rows] = []
    cautions: list[str] = []
    curves = {}
    curved = np.zeros(len(used), bool)

    if len(used) and 2 * len(used) + len(design.nuisance) >= design.nobs - 1:
        parts += _crowded(design, used)
        cautions.append(
            f"The {len(used)} columns of the needles are too many to refit without shrinkage on "
            f"{design.nobs} rows, so there are no estimates. See params."
        )
    else:
        values = design.matrix[used]
        curved, bends = bends_of(design, chosen, values)
        if len(used):
            needles = _needles(design, chosen, bends, np.isin(used, leading_columns))
            bent = CurveFit.of(design, chosen, curved) if curved.any() else None
            for place in np.flatnonzero(curved).tolist():
                assert bent is not None
                needles.figures[..., place] = bent.slope(place)
                needles.notes[:, place] = _curved_note(values[place])
            parts.append(needles)
            curves = curve_frames(design, chosen, needles.shown, bent)
        if len(design.covariate_values):
            covariates, fit = _covariates(design, np.vstack([values, bends]))
            parts.append(covariates)
            cautions += _overdispersion(design, fit)

    # A penalised model's needles need not hold the leading feature of each finding.
    signal_rows = parts[:1] if len(used) else []
    others = np.setdiff1d(leading_columns[design.scale[leading_columns] > 0], used)
    if len(others):
        signal_rows.append(
            _findings(design, leading_columns).take(np.searchsorted(leading_columns, others))
        )
        parts.insert(1, signal_rows[-1])
    if len(used):
        names = [design.coding.names[j] for j in design.features[used]]
        parts[0] = parts[0].take(np.argsort(chosen.table.index.get_indexer(names), kind="stable"))
    if by_arm:
        parts += _in_each_arm(by_arm)
    table, spreads = _frame(design, parts)
    unbounded = table.index[table["note"] == UNBOUNDED].unique()
    if len(unbounded):
        cautions.append(
            f"The data do not bound the effect of {listed(unbounded)}, so it has no estimate. "
            "Either there is separation, in which the outcome follows it without exception, or it "
            "repeats other columns, the batches or the matching."
        )
    signals = [_signal(design, leader, signal_rows, used[curved]) for leader in leaders]
    spans = {}
    for j in used[curved]:
        label = design.coding.labels[design.columns[j]]
        spans[label] = design.scale[j] * np.ptp(quartiles(design.matrix[[j]][0]))
    return Estimates(table, tuple(cautions), spreads, curves, signals, spans)


def _needles(design: Design, chosen: Chosen, bends: np.ndarray, leading: np.ndarray) -> _Rows:
    """The needles' estimates, with intervals that allow for their selection.

    The `leading` columns are those of findings, where the posterior has already allowed for
    selection and for outliers. So their intervals have no hurdle. If the sandwich, which rests on a
    few rows, would make such an interval include zero, the model's own variance is used.
    """
    used = chosen.used
    fit = refit(design, design.matrix[used], np.vstack([design.nuisance, bends]), profiled=True)
    leading = np.tile(leading, design.response.free_outputs)
    profile = Profile.of(fit, fit.cautious)
    hurdles = profile.z * np.sqrt(_needed_shares(design, chosen, fit)) * ~leading
    ends = profile.interval(hurdles)
    includes_zero = leading & (ends[1] * ends[2] <= 0)
    if includes_zero.any():
        by_model = Profile.of(fit, fit.modelled).interval(np.zeros(len(leading)))
        ends[:, includes_zero] = by_model[:, includes_zero]
    return _Rows.of("needle", design.columns[used], design.scale[used], ends, fit)


def _findings(design: Design, leading_columns: np.ndarray) -> _Rows:
    fit = refit(design, design.matrix[leading_columns], design.nuisance, profiled=True)
    ends = Profile.of(fit, fit.cautious).interval(np.zeros(len(fit.coef)))
    return _Rows.of(
        "finding", design.columns[leading_columns], design.scale[leading_columns], ends, fit
    )


def _covariates(design: Design, needles: np.ndarray) -> tuple[_Rows, Refit]:
    lines = design.covariate_values.copy()
    spreads = standardize(lines, design.weights)[1]
    fit = refit(design, lines, np.vstack([design.with_batches(lines[:0]), needles]))
    return _Rows.of("covariate", design.covariate_columns, spreads, usual_interval(fit), fit), fit


def _in_each_arm(by_arm: ArmFit) -> Iterator[_Rows]:
    leading = by_arm.leading
    arms = leading.design.coding.arms
    assert arms is not None
    spreads = leading.candidates.scale[leading.used]
    for place, arm in enumerate(arms.levels):
        figures = by_arm.slopes(place)
        notes = np.where(np.isnan(figures[0]), UNBOUNDED, "").astype(object)
        yield _Rows("modifier", leading.columns, spreads, figures, notes, f" | {arms.name} = {arm}")


def _crowded(design: Design, used: np.ndarray) -> Iterator[_Rows]:
    for role, columns in (
        ("needle", design.columns[used]),
        ("covariate", design.covariate_columns),
    ):
        shape = design.response.free_outputs, len(columns)
        notes = np.full(shape, CROWDED, object)
        yield _Rows(role, columns, np.ones(len(columns)), np.zeros((3, *shape)), notes)


def _curved_note(values: np.ndarray) -> str:
    if len(np.unique(values)) == 2:
        return TWO_VALUES
    return WHOLE_RANGE if np.ptp(quartiles(values)) == np.ptp(values) else QUARTILES


def _signal(design: Design, group: int, rows: list[_Rows], curved: np.ndarray) -> Signal:
    columns = np.arange(design.starts[group], design.starts[group + 1])
    slopes = np.zeros((design.response.free_outputs, len(columns)))
    for own in rows:
        places, among = np.nonzero(design.columns[columns, None] == own.columns)
        slopes[:, places] = own.figures[0][:, among]
    return Signal(columns, slopes, bool(np.isin(columns, curved).any()))


def _needed_shares(design: Design, chosen: Chosen, fit: Refit) -> np.ndarray:
    """The share of each coefficient's chi-square that its needle needed in order to be selected.

    A group had to pass the union bound, and the search's charge or the penalty's shrinkage. Each of
    its coefficients needed only what the others did not supply.
    """
    used = chosen.used
    count = len(design.starts) - 1
    shares = np.zeros(len(fit.coef))
    groups = np.tile(design.group_of[used], len(fit.coef) // len(used))
    if not chosen.by_threshold and len(np.unique(groups)) == count:
        return shares
    slopes = chosen.effect.slopes(design.matrix[used], design.weights)
    slopes = (slopes[1:] - slopes[0] if len(slopes) > 1 else slopes).ravel()
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        precision = np.linalg.pinv(fit.covariance[np.ix_(own, own)])
        coef = fit.coef[own]
        steepness = fit.steepness[own].max() ** 2
        precision *= steepness
        chi_square = max(coef @ precision @ coef, 1e-300)
        if "strength" in chosen.table:
            name = design.coding.names[design.features[used[own[0]]]]
            needed_share_of_z = 1 / max(chosen.table["strength"].loc[[name]].item(), 1)
        else:
            needed_share_of_z = np.clip(1 - slopes[own] @ precision @ coef / chi_square, 0, 1)
        union_bound = chdtri(len(own), chosen.alpha / count)
        surplus = chi_square - max(needed_share_of_z**2 * chi_square, union_bound)
        variances = np.maximum(fit.covariance.diagonal()[own], 1e-300)
        alone = np.maximum(steepness * coef**2 / variances, 1e-300)
        shares[own] = np.clip(1 - surplus / alone, 0, 1)
    return shares


def _overdispersion(design: Design, fit: Refit) -> Iterator[str]:
    remedy = design.response.overdispersion_remedy
    rows = design.rows
    if not (remedy and fit.pearson) or rows.clusters is not None or rows.weighted:
        return
    if chdtrc(fit.spare, fit.pearson * fit.spare) < _OVERDISPERSED:
        yield (
            f"The response has {fit.pearson:.2g} times the variance that its family allows. "
            "The needles' intervals allow for that, but the covariates' are the family's own, "
            f"and too narrow. {remedy}"
        )


def _frame(design: Design, parts: list[_Rows]) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, with a row for each column and contrast, per unit of the column.

    It also returns each row's sd, which is 1 for a level of a factor.
    """
    coding = design.coding
    response = design.response
    contrasts = response.free_outputs
    columns = np.concatenate([np.zeros(0, int), *(own.columns for own in parts)]).repeat(contrasts)
    spreads = np.concatenate([[], *(own.spreads for own in parts)]).repeat(contrasts)
    spreads[spreads == 0] = 1
    figures = np.vstack([np.zeros((0, 3)), *(own.shown.T.reshape(-1, 3) for own in parts)])
    figures /= spreads[:, None]

    table = dict(zip(ENDS, figures.T, strict=True))
    if response.ratio_name:
        with np.errstate(over="ignore"):
            table |= dict(zip(RATIOS, np.exp(figures.T), strict=True))
    if response.outputs > 1:
        classes = np.array(response.classes[1:], object)
        table = {"class": np.tile(classes, len(columns) // contrasts)} | table
    table["role"] = np.array([own.role for own in parts for _ in range(own.notes.size)], str)
    table["note"] = np.array([note for own in parts for note in own.notes.T.ravel()], object)
    within = [own.within for own in parts for _ in range(own.notes.size)]
    labels = [coding.labels[j] for j in columns]
    terms = [f"{own}{arm}" if arm else own for own, arm in zip(labels, within, strict=True)]
    index = pd.Index(terms, name="term", dtype=object)
    factors = [j for j, kind in coding.special.items() if isinstance(kind, Categories)]
    is_level = np.isin(coding.feature_of[columns], factors)
    return pd.DataFrame(table, index), np.where(is_level, 1.0, spreads)
