"""Whether each finding, module and modifier is seen again in new rows, in the same direction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..answer.intervals import Profile
from ..answer.refits import refit
from ..design.design import Design
from ..families import FAMILIES
from ..fitted.selection import SelectedFit
from .cohort import Cohort

_LEVEL = 0.05
_ROWS_PER_FINDING = 5  # with fewer, the findings are not adjusted for one another
COLUMNS = ["feature", "estimate", "low", "high", "p_value", "replicated", "per"]
UNIT = "unit"
AS_FOUND = "the effect as found"
MODULE_SD = "sd of the module"


@dataclass(frozen=True)
class _Claim:
    """An effect to test: a `column` of the new rows, and the sign that the fit gave each contrast.

    A product with the arms is adjusted for its main effects, which are `beside` it.
    """

    label: str
    feature: object
    column: np.ndarray
    direction: np.ndarray
    per: str
    beside: np.ndarray | None = None


def no_replication() -> pd.DataFrame:
    return pd.DataFrame([], pd.Index([], name="signal", dtype=object), COLUMNS).astype(
        dict.fromkeys(COLUMNS[1:5], float) | {"replicated": bool}
    )


def replicate(fit: SelectedFit, cohort: Cohort) -> pd.DataFrame:
    """Test each finding, module and modifier in the new rows.

    Each is adjusted for the covariates and, if the rows allow, for the other findings.
    """
    findings = list(_findings(fit, cohort))
    claims = [*findings, *_modules(fit, cohort), *_modifiers(fit, cohort)]
    if not claims:
        return no_replication()
    design = cohort.design
    crowded = _ROWS_PER_FINDING * (len(findings) + len(design.nuisance)) > design.nobs
    rows = []
    for claim in claims:
        others = [own.column for own in findings if own is not claim and not crowded]
        if claim.beside is not None:
            others += list(claim.beside)
        others = [(own - own.mean()) / own.std() for own in others if _varies(own)]
        rows.append(_test(design, claim, np.vstack([design.nuisance, *others])))
    return pd.DataFrame(rows, pd.Index([claim.label for claim in claims], name="signal"), COLUMNS)


def _varies(column: np.ndarray) -> bool:
    return bool(np.ptp(column) > 1e-9 * np.abs(column).max())


def _findings(fit: SelectedFit, cohort: Cohort) -> Iterator[_Claim]:
    """A straight effect is tested as its slope, and any other as a multiple of its fitted shape."""
    inputs = fit.answers.get("average").predictor.inputs
    signals = fit.answers.get("estimates").signals
    for number, (feature, signal) in enumerate(zip(fit.findings.index, signals, strict=True), 1):
        label = f"finding {number}"
        values = cohort.features[signal.columns][:, cohort.places]
        if len(values) == 1 and not signal.curved:
            column = values[0] * inputs.scale[signal.columns[0]]
            yield _Claim(label, feature, column, signal.slopes[:, 0], UNIT)
            continue
        part = signal.slopes @ values
        if signal.curved:
            order = np.argsort(inputs.columns)
            used = order[np.searchsorted(inputs.columns, fit.inputs.columns, sorter=order)]
            needles = cohort.features[used][:, cohort.places]
            without = needles * ~np.isin(used, signal.columns)[:, None]
            part = _contrasts(fit.effect.values(needles) - fit.effect.values(without))
        yield _as_found(label, feature, part)


def _as_found(label: str, feature: object, part: np.ndarray) -> _Claim:
    """The claim for a fitted `part` of the score (contrasts x n): its first principal component."""
    direction = np.linalg.svd(part - part.mean(axis=1, keepdims=True), full_matrices=False)[0]
    direction = direction[:, 0] * np.sign(direction[0, 0] or 1)
    return _Claim(label, feature, direction @ part, direction, AS_FOUND)


def _modifiers(fit: SelectedFit, cohort: Cohort) -> Iterator[_Claim]:
    """Each modifier's part in the predicted benefit, and then all of that, times the arms."""
    if (by_arm := fit.predictor.by_arm) is None:
        return
    arms = by_arm.arms.read(cohort.exog)[0][:, cohort.places]
    arms -= arms.mean(axis=1, keepdims=True)
    inputs = by_arm.change.inputs
    values = inputs.read(cohort.exog)[0][:, cohort.places]

    def claim(label: str, feature: object, own: np.ndarray) -> _Claim:
        changes = by_arm.change.effect.values(values * own[:, None])
        part = np.einsum("ai,aoi->oi", arms, changes.reshape(len(arms), -1, len(cohort.places)))
        return replace(_as_found(label, feature, _contrasts(part)), beside=values[own])

    confidence = fit.answers.get("modification").confidence
    for k, feature in enumerate(fit.modifiers.index):
        own = confidence.of_feature[inputs.features] == confidence.sets[k][0]
        yield claim(f"modifier {k + 1}", feature, own)
    assert inputs.coding.arms is not None
    yield claim("predicted benefit", inputs.coding.arms.name, np.ones(len(values), bool))


def _modules(fit: SelectedFit, cohort: Cohort) -> Iterator[_Claim]:
    """A module is tested as the mean of its members, each with its sign, on the rank scale."""
    for number, module in enumerate(fit.answers.get("modules"), 1):
        ranked = fit.answers.get("average").predictor.effect.on_ranks.scale.on(cohort.features)
        mean = module.signs @ ranked[module.columns][:, cohort.places]
        column = mean / mean.std() if _varies(mean) else mean
        name = fit.answers.get("confidence").names[module.members[0]]
        yield _Claim(f"module {number}", name, column, _contrasts(module.direction), MODULE_SD)


def _contrasts(scores: np.ndarray) -> np.ndarray:
    return scores[1:] - scores[0] if len(scores) > 1 else scores


def _test(design: Design, claim: _Claim, others: np.ndarray) -> list[object]:
    """Refit the claim's column beside the `others`, and give its row of the table."""
    if not _varies(claim.column) or not claim.direction.any():
        return [claim.feature, *[np.nan] * 4, False, claim.per]
    column = claim.column
    direction = claim.direction
    if len(direction) > 1:
        design = _two_sides(design, direction)
        direction = np.ones(1)
    spread = column.std() or 1.0
    fit = refit(design, (column - column.mean())[None] / spread, others, profiled=True)
    profile = Profile.of(fit, fit.cautious if fit.bounded[0] else fit.modelled)
    estimate, low, high = profile.interval(np.zeros(1))[:, 0] / spread
    p_value = profile.p_values(fit.dof)[0]
    replicated = bool(p_value < _LEVEL and estimate * direction[0] > 0)
    if not fit.bounded[0]:  # the new rows are separated by it, or it repeats other columns
        estimate = np.copysign(np.inf, estimate) if p_value < _LEVEL else np.nan
        low = np.nan
        high = np.nan
    return [claim.feature, estimate, low, high, p_value, replicated, claim.per]


def _two_sides(design: Design, direction: np.ndarray) -> Design:
    """Several classes as two: those that the column raised most in the fit, and the rest."""
    response = design.response
    moves = np.append(0, direction)[np.array(response.classes, int)]
    order = np.sort(moves)
    raised = moves > order[np.diff(order).argmax()]
    sides = pd.Series(raised[response.values.astype(int)])
    binomial = FAMILIES["binomial"].read(response.name, sides, {})
    return design.but(response=binomial.take(slice(None), response.weights))
