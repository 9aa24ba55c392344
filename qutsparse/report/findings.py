"""How sure a fit is, in the words of its summary."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..results.confidence import LEVEL, UNSETTLED, Confidence
from ..results.selection import SelectedFit
from .summary import cell

_MOST_NAMED = 5  # needles in one sentence
_MOST_FINDINGS = 20
_NEAREST_MISSES = 3
_SURVIVES = 0.5  # a finding that is less likely than not, given the background, is called out


def chance(probability: float, error: float = 0.0) -> str:
    """Sampling never shows certainty. If the chains disagree, a range of two standard errors."""
    if error > UNSETTLED:
        return f"{max(probability - 2 * error, 0):.1f} to {min(probability + 2 * error, 1):.1f}"
    return (
        ">0.99" if probability > 0.99 else "<0.01" if probability < 0.01 else f"{probability:.2f}"
    )


def needle_chances(fit: SelectedFit) -> pd.DataFrame:
    """Each needle's probability as text, and the number of the finding that holds it."""
    confidence: Confidence = fit.answers.get("confidence")
    places = confidence.of_feature[pd.Index(fit.inputs.coding.names).get_indexer(fit.needles)]
    numbers = {name: k for k, names in enumerate(fit.findings["members"], 1) for name in names}
    columns = {
        "probability": [chance(confidence.probability[j], confidence.errors[j]) for j in places],
        "finding": [numbers.get(confidence.names[j], "none") for j in places],
    }
    return pd.DataFrame(columns, fit.table.index)


def lead(fit: SelectedFit) -> Iterator[str]:
    """What a scientist can act on, a sentence or two at a time."""
    confidence, findings = fit.answers.get("confidence"), fit.findings
    for number, row in enumerate(findings.head(_MOST_FINDINGS).itertuples(), 1):
        who = row.members[0] if len(row.members) == 1 else f"at least one of {cell(row.members)}"
        yield f"Finding {number}: {who} matters (probability {chance(row.probability)})."
    if len(findings) > _MOST_FINDINGS:
        yield f"See findings for all {len(findings)}."
    if not len(findings):
        yield (
            f"No finding: no feature or set of correlated features has probability {LEVEL}."
            + _nearest_misses(confidence)
        )
    needles = needle_chances(fit)
    if lone := [str(name) for name in needles.index[needles["finding"] == "none"]]:
        more = f" and {len(lone) - _MOST_NAMED} more" * (len(lone) > _MOST_NAMED)
        yield (f"Needles in no finding, so not established: {', '.join(lone[:_MOST_NAMED])}{more}.")
    left = findings.get("probability_given_background", ())
    if lost := [f"{k} ({chance(p)})" for k, p in enumerate(left, 1) if p < _SURVIVES]:
        yield (
            f"Hidden batches or relatedness could explain finding {', '.join(lost)}, which has "
            "only that probability once they are allowed for: fit again with background=True."
        )
    if confidence.caution:
        yield confidence.caution


def _nearest_misses(confidence: Confidence) -> str:
    best = np.argsort(-confidence.probability, kind="stable")[:_NEAREST_MISSES]
    misses = [
        f"{confidence.names[j]} ({chance(confidence.probability[j], confidence.errors[j])})"
        for j in best
        if confidence.probability[j] > 0
    ]
    return f" The nearest misses are {', '.join(misses)}." if misses else ""
