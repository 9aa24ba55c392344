"""The answer in plain sentences: the signal, the findings, the modules and the rule."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..fitted.confidence import Confidence
from ..fitted.features import labels_of
from ..fitted.selection import SelectedFit
from . import clinical
from .chances import chance, likeliest
from .summary import cell

_MOST_NAMED = 5  # needles in one sentence
_MOST_FINDINGS = 20
_MOST_MODULES = 5


def needle_chances(fit: SelectedFit) -> pd.DataFrame:
    """What each needle stands for, and its own probability as text."""
    confidence: Confidence = fit.answers.get("confidence")
    places = pd.Index(fit.inputs.coding.names).get_indexer(fit.needles)
    modules = fit.answers.get("modules") if fit.answers.has("modules") else []
    groups = confidence.of_feature[places]
    columns = {
        "stands_for": labels_of(confidence, modules)[places],
        "probability": [chance(confidence.probability[j], confidence.errors[j]) for j in groups],
    }
    return pd.DataFrame(columns, fit.selection.index)


def lead(fit: SelectedFit) -> Iterator[str]:
    """The sentences that open a summary: the signal, the findings, the modules and the rule."""
    confidence = fit.answers.get("confidence")
    yield _signal(fit)
    yield from clinical.modifiers(fit)
    yield from _findings(fit)
    if fit.answers.has("modules"):
        yield from _modules(fit)
    modified = fit.predictor.by_arm is not None
    if not confidence.found and not modified and (misses := likeliest(confidence)):
        opening = "No one feature is established." if fit.needles else "Nothing is established."
        yield f"{opening} The likeliest, with their probabilities, are {misses}."
    yield from clinical.changing_hazards(fit)
    if fit.needles:
        yield _rule(fit)
    if confidence.caution:
        yield confidence.caution


def _signal(fit: SelectedFit) -> str:
    alpha = fit.options.alpha
    count = int(np.sum(fit.answers.get("association").p_adjusted <= alpha))
    total = len(fit.answers.get("confidence").names)
    things = "groups" if "group" in fit.selection else "features"
    name = fit.response.name
    if fit.needles and count:
        verb = "is" if count == 1 else "are"
        alone = "on its own" if count == 1 else "on their own"
        return (
            f"There is signal: {count:,} of the {total:,} {things} {verb} associated with {name} "
            f"{alone}, beyond what chance gives among so many (family-wise level {alpha:g})."
        )
    if fit.needles and (fit.threshold is not None or fit.answers.get("confidence").found):
        return (
            f"There is signal: the needles predict {name} together or through curves, though none "
            f"of the {total:,} {things} does so alone as a line."
        )
    if count:
        return f"Nothing was selected, though {count:,} of the {total:,} {things} follow {name}."
    if fit.predictor.by_arm is not None:
        return f"None of the {total:,} {things} is associated with {name} on average over the arms."
    return (
        f"No signal was found: none of the {total:,} {things} is associated with {name} beyond "
        f"what chance gives among so many (family-wise level {alpha:g})."
    )


def _findings(fit: SelectedFit) -> Iterator[str]:
    findings = fit.findings
    if not len(findings):
        return
    effects = fit.answers.get("estimates").readable() if fit.answers.has("estimates") else None
    for number, row in enumerate(findings.head(_MOST_FINDINGS).itertuples(), 1):
        alone = len(row.members) == 1
        who = row.members[0] if alone else f"at least one of {cell(row.members)}"
        sentence = f"Finding {number}: {who} matters (probability {chance(row.probability)})."
        if effects is not None and list(effects.index).count(row.Index) == 1:
            sentence += _effect(fit, effects.loc[row.Index], "it" if alone else row.Index)
        yield sentence
    if len(findings) > _MOST_FINDINGS:
        yield f"See findings for all {len(findings)}."


def _effect(fit: SelectedFit, row: Any, subject: Any) -> str:
    if np.isnan(row.estimate):
        return ""
    if row.note:
        return " Its effect is curved, or depends on another needle."
    if name := fit.response.ratio_name:
        ends = f"{row.ratio:.3g} ({row.ratio_low:.3g} to {row.ratio_high:.3g})"
        return f" The {name} for one {row.per} of {subject} is {ends}."
    ends = f"{row.estimate:+.3g} ({row.low:.3g} to {row.high:.3g})"
    return f" One {row.per} more of {subject} goes with {ends} in {fit.response.name}."


def _modules(fit: SelectedFit) -> Iterator[str]:
    modules = fit.modules
    for number, row in enumerate(modules.head(_MOST_MODULES).itertuples(), 1):
        leaders = ", ".join(map(str, row.members[:3]))
        yield (
            f"Module {number}: {len(row.members):,} features move together and follow "
            f"{fit.response.name} (family-wise p = {row.p_adjusted:.1g}), led by {leaders}."
        )
    if len(modules) > _MOST_MODULES:
        yield f"See modules for all {len(modules)}."
    if len(modules):
        yield (
            "The data cannot say which members of a module matter. What they share may be biology "
            "or a batch."
        )


def _rule(fit: SelectedFit) -> str:
    labels = needle_chances(fit)["stands_for"]
    named = ", ".join(f"{name} ({label})" for name, label in labels.head(_MOST_NAMED).items())
    more = f" and {len(labels) - _MOST_NAMED:,} more" * (len(labels) > _MOST_NAMED)
    candidates = " A candidate helps to predict these rows, but is not established."
    count = f"{len(labels):,} needle{'s' * (len(labels) > 1)}"
    modifiers = " It uses the modifiers too." * (fit.predictor.by_arm is not None)
    rule = f"The rule predicts from {count}: {named}{more}.{modifiers}"
    return rule + candidates * ("candidate" in set(labels))
