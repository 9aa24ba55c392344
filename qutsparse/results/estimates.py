"""The table of effects, as a reader sees it."""

from ..fitted.estimates import ENDS, RATIOS
from ..fitted.selection import SelectedFit
from .summary import FitSummary

_MOST_ROWS_SHOWN = 100


def summarise_effects(fit: SelectedFit) -> FitSummary | None:
    """The table of effects with its notes.

    It is None if the fit has neither needles nor covariates, or was saved without its effects.
    """
    answers = fit.answers
    if not (answers.pending or answers.estimates) or answers.get("estimates").table.empty:
        return None
    table = answers.get("estimates").readable()
    name = fit.response.ratio_name
    if (table["per"] == "unit").all():
        table = table.drop(columns="per")
    step = "the amount in the column 'per'" if "per" in table else "one unit"
    notes = [
        *answers.get("estimates").cautions,
        f"Each {name or 'estimate'} is for {step}, or for a level against the first, with its 95% "
        "interval. All are refitted without shrinkage.",
    ]
    if "class" in table:
        notes.append(f"Each class is compared with {fit.response.classes[0]}.")
    if (table["role"] == "needle").any():
        notes.append(
            "The interval of a needle that leads no finding allows for its having been selected. "
            "An estimate does not, and is too large on average if its needle only just passed."
        )
    if (table["role"] == "modifier").any():
        notes.append("A modifier has its slope in each arm of the treatment.")
    if any(note.startswith("curved") for note in table["note"]):
        if "per" in table and (table["per"] == "step").any():
            notes.append("A step is that between the two values which the note names.")
        notes.append("A mean slope says only a part of what a curved needle does. See its plot.")
    if len(table) > _MOST_ROWS_SHOWN:
        notes.append(f"{_MOST_ROWS_SHOWN} of {len(table)} rows are shown; see effects() for all.")
    if name:
        table = table.drop(columns=ENDS)
        table = table.rename(columns=dict(zip(RATIOS, (name, "low", "high"), strict=True)))
    shown = table if any(table["note"]) else table.drop(columns="note")
    return FitSummary("Effects", [], [shown.head(_MOST_ROWS_SHOWN)], notes)
