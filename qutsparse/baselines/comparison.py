"""What a comparison reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..families import FAMILIES

OURS = "qutsparse"
AVERAGED = "qutsparse_averaged"
_MOST_ROWS_SHOWN = 40


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A fit, labelled "qutsparse", beside its baselines.

    Attributes:
        table: For each method, `n_needles`, how many are `shared` with the fit, and `seconds`.
            Folds add the held-out `error`, and `auc` or `concordance`, each with its `_se`.
        needles: The names that each method selects, strongest first.
        notes: What each method is, and why any is missing.
        folds: The held-out fold of each row, from 0, or None.
    """

    table: pd.DataFrame
    needles: dict[str, list[Any]]
    notes: list[str]
    family: str
    folds: np.ndarray | None

    @property
    def selected(self) -> pd.DataFrame:
        """Whether each method (column) selects each feature (row).

        The fit's own needles come first, and then those that most methods select.
        """
        names = pd.Index(list(dict.fromkeys(n for own in self.needles.values() for n in own)))
        frame = pd.DataFrame({label: names.isin(own) for label, own in self.needles.items()}, names)
        votes = np.where(frame[OURS], np.inf, frame.sum(axis=1))
        return frame.iloc[np.argsort(-votes, kind="stable")].rename_axis("needle")

    def summary(self) -> Any:
        """A statsmodels `Summary`: the methods, then the needles that each selects."""
        from ..results.summary import FitSummary

        selected = self.selected
        notes = list(self.notes)
        marks = selected.head(_MOST_ROWS_SHOWN).map(lambda chosen: "x" if chosen else "")
        if len(selected) > len(marks):
            notes.append(
                f"{len(marks)} of {len(selected)} needles are shown; see selected for all."
            )
        if self.folds is not None:
            notes.append(
                f"error is the {FAMILIES[self.family].error_name} of held-out rows, over "
                f"{self.folds.max() + 1} shared folds. Each method's scaling, tuning and "
                "selection were redone in each."
            )
        facts = [("Family", self.family), ("No. Methods", len(self.table))]
        table = self.table.round({"seconds": 3})
        return FitSummary("Comparison with Baselines", facts, [table, marks], notes)

    def plot(self) -> Any:
        """A matplotlib figure of the needles by method, and of any held-out errors."""
        from ..results.plots.comparison import plot_comparison

        selected = self.selected.drop(columns=AVERAGED, errors="ignore")  # it uses every feature
        return plot_comparison(self.table, selected, FAMILIES[self.family].error_name)

    def __repr__(self) -> str:
        return "\n".join([self.table.to_string(), *self.notes])
