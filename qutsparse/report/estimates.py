"""The table of effects, as a reader sees it."""

from ..answer.intervals import CURVED
from ..results.selection import SelectedFit
from .summary import FitSummary

_MOST_ROWS_SHOWN = 100
_RATIOS = ["ratio", "ratio_low", "ratio_high"]


def summarise_effects(fit: SelectedFit) -> FitSummary | None:
    """None if the fit has neither needles nor covariates, or was saved before effects existed."""
    answers = fit.answers
    if not (answers.pending or answers.estimates) or answers.get("estimates").table.empty:
        return None
    table, name = answers.get("estimates").table, fit.response.ratio_name
    notes = [
        *answers.get("estimates").cautions,
        f"Each {name or 'estimate'} is for one unit, or for a level against the first, with its "
        "95% interval. All are refitted without shrinkage.",
    ]
    if "class" in table:
        notes.append(f"Each class is compared with {fit.response.classes[0]}.")
    if (table["role"] == "needle").any():
        notes.append(
            "A needle's interval allows for its having been selected. Its estimate does not, and "
            "is too large on average if it only just passed."
        )
    if (table["note"] == CURVED).any():
        notes.append("No one number describes a curved or interacting needle. See its plot.")
    if len(table) > _MOST_ROWS_SHOWN:
        notes.append(f"{_MOST_ROWS_SHOWN} of {len(table)} rows are shown; see effects() for all.")
    if name:
        table = table.drop(columns=["estimate", "low", "high"])
        table = table.rename(columns=dict(zip(_RATIOS, (name, "low", "high"), strict=True)))
    shown = table if any(table["note"]) else table.drop(columns="note")
    return FitSummary("Effects", [], [shown.head(_MOST_ROWS_SHOWN)], notes)
