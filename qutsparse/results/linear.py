"""The results of a linear model."""

import math
from dataclasses import dataclass
from typing import Any

from ..records import record
from .path import Path
from .selection import SelectionResults


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PenalisedResults(SelectionResults):
    """What the linear and additive models add to a selection.

    Attributes:
        loss: "sqrt", "squared" or "likelihood".
        gap: The duality gap: `objective` is at most this far above its minimum. It is NaN for a
            penalty that is not convex, and at `lam=0`.
        path: The cross-validated path that the fit was chosen from, or None.
    """

    penalty: str
    loss: str
    gap: float
    path: Path | None = None

    def _own_facts(self) -> list[tuple[str, Any]]:
        facts = [("Penalty", self.penalty), ("Loss", self.loss)]
        return facts if math.isnan(self.gap) else [*facts, ("Duality gap", f"{self.gap:.1e}")]

    def _own_notes(self) -> list[str]:
        if self.path is None:
            return []
        note = "The fit is the one with the least cross-validated error."
        if self.options.lam is None:
            note = f"The {self.penalty} penalty has no threshold. {note}"
        return [note]


@record("linear_results")
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LinearResults(PenalisedResults):
    """For best subset, `size` is the limit on the needles or groups and `exact` says whether the
    subset is proved to be the best. Both are None for the other penalties.
    """

    size: int | None = None
    exact: bool | None = None

    def _title(self) -> str:
        return "Sparse Linear Model Results"

    def _facts(self) -> list[tuple[str, Any]]:
        facts = super()._facts()
        if self.size is None:
            return facts
        facts = [fact for fact in facts if fact[0] not in ("Penalty (lam)", "Chosen")]
        chosen = "given" if self.path is None else "cross-validated"
        return [*facts, ("Size", self.size), ("Chosen", chosen), ("Exact", self.exact)]

    def _own_notes(self) -> list[str]:
        notes = super()._own_notes()
        if self.exact is False:
            notes.append(
                "The subset is heuristic: there are too many to rule out, so it is the best that "
                "forward steps and swaps found."
            )
        if self.penalty == "lhalf":
            notes.append("The l(1/2) penalty is not convex, so this is a local minimum.")
        if self.penalty == "ridge":
            notes.append("Ridge selects nothing: every feature that varies is listed.")
        return notes
