"""What a study reports."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..options import check_choice
from .measures import SHARES

_KEYS = ["scenario", "method"]


@dataclass(frozen=True, eq=False)
class Study:
    """`runs` has a row per run, and `table` a row per scenario and method."""

    runs: pd.DataFrame
    findings: bool = False

    @property
    def table(self) -> pd.DataFrame:
        """Each measure's mean over the runs that finished, and its standard error (`_se`).

        The coverage of findings is pooled, as the share of all the runs' sets that hold a needle.
        """
        groups = self.runs.groupby(_KEYS, sort=False)
        columns = {"runs": groups.size(), "failed": groups["error"].count()}
        for measure in self.runs.columns.drop([*_KEYS, "repetition", "error"]):
            columns[measure] = groups[measure].mean()
            columns[f"{measure}_se"] = groups[measure].sem()
        if self.findings:
            pooled = groups[["coverage", "findings"]].apply(_pooled)
            columns["coverage"] = pooled["mean"]
            columns["coverage_se"] = pooled["error"]
        return pd.DataFrame(columns).reset_index()

    def plot(self, measure: str = "exact_recovery") -> Any:
        """A matplotlib figure of a measure's mean: a heat map, or a line against the rows."""
        from ..results.plots.recovery import plot_recovery

        table = self.table
        check_choice("measure", measure, _measures_in(table))
        return plot_recovery(table, measure, measure in (*SHARES, "coverage", "power"))

    def __repr__(self) -> str:
        table = self.table
        shown = table[[*_KEYS, "runs", "failed"]].copy()
        for measure in _measures_in(table):
            pairs = zip(table[measure], table[f"{measure}_se"], strict=True)
            shown[measure] = [_with_error(mean, error) for mean, error in pairs]
        blocks = [
            part.set_index("method").drop(columns="scenario").T.rename_axis(columns=name)
            for name, part in shown.groupby("scenario", sort=False)
        ]
        return "\n\n".join([*map(pd.DataFrame.to_string, blocks), "Standard errors in brackets."])


def _measures_in(table: pd.DataFrame) -> list[str]:
    """The names of the measures. They follow four leading columns, each with its `_se` after it."""
    return list(table.columns[4::2])


def _pooled(runs: pd.DataFrame) -> pd.Series:
    """The coverage of all the runs' findings together, with a standard error clustered by run."""
    shares = runs["findings"] / (runs["findings"].sum() or float("nan"))
    mean = (shares * runs["coverage"]).sum(min_count=1)
    variance = ((shares * (runs["coverage"] - mean)) ** 2).sum(min_count=1)
    return pd.Series({"mean": mean, "error": variance**0.5})


def _with_error(mean: float, error: float) -> str:
    if pd.isna(mean):
        return "-"
    return f"{mean:.3f}" if pd.isna(error) else f"{mean:.3f} ({error:.3f})"
