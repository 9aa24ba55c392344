"""The figures of a simulation study."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from .style import SEQUENTIAL, add_legend, class_look, label, name_rows, new_figure

_PANELS_ACROSS = 3


def plot_recovery(table: pd.DataFrame, measure: str, is_share: bool) -> Figure:
    """Scenarios by methods; or a map for each method, if the scenarios cross two settings.

    Scenarios that differ only in their rows give a line for each method instead.
    """
    parts = table["scenario"].str.extract(r"^(.*) n=(\d+)$")
    if parts[1].notna().all() and parts[0].nunique() == 1 < parts[1].nunique():
        return _against_rows(
            table.assign(rows=parts[1].astype(int)), measure, is_share, parts[0].iloc[0]
        )
    maps = _maps(table, measure)
    values = table[measure].to_numpy(dtype=float)
    values = values[np.isfinite(values)]
    scale = Normalize(0, 1)
    if not is_share and len(values):
        scale = Normalize(min(values.min(), 0), max(values.max(), 0) or 1)
    high, wide = next(iter(maps.values())).shape
    across = min(len(maps), _PANELS_ACROSS)
    down = -(-len(maps) // across)
    width = 3.6 + across * (0.75 * wide + 0.5)
    height = 1.4 + down * (0.38 * high + 0.7)
    figure, panels = new_figure(down, across, width=width, height=height)
    for spare in panels[len(maps) :]:
        spare.remove()
    for panel, (title, cells) in zip(panels, maps.items(), strict=False):
        image = _draw_map(panel, cells, scale, "{:.2f}" if is_share else "{:.3g}")
        panel.set_title(label(title), fontsize=10)
    words = label(measure.replace("_", " ").capitalize())
    figure.colorbar(image, ax=panels[: len(maps)], label=words, aspect=5 * height)
    finished = table["runs"] - table["failed"]
    runs = " to ".join(map(str, dict.fromkeys([finished.min(), finished.max()])))
    figure.suptitle(f"{words}, mean of {runs} run{'s' * (runs != '1')}")
    return figure


def _against_rows(table: pd.DataFrame, measure: str, is_share: bool, title: str) -> Figure:
    figure, [panel] = new_figure()
    entries = {}
    for k, (method, own) in enumerate(table.sort_values("rows").groupby("method", sort=False)):
        bars = panel.errorbar(own["rows"], own[measure], own[f"{measure}_se"], **class_look(k))
        entries[f"{label(method)}, with one standard error"] = bars[0]
    panel.set(xlabel="Rows", ylabel=label(measure.replace("_", " ").capitalize()))
    panel.set(xlim=(0, None), ylim=(0, 1.02) if is_share else None)
    panel.set_title(label(title, 60), loc="left")
    add_legend(figure, entries)
    return figure


def _maps(table: pd.DataFrame, measure: str) -> dict[str, pd.DataFrame]:
    def cells(part: pd.DataFrame, rows: str, columns: str) -> pd.DataFrame:
        wide = part.pivot(index=rows, columns=columns, values=measure)
        return wide.loc[part[rows].unique(), part[columns].unique()]

    crossing = _crossing(table["scenario"].unique().tolist())
    if crossing is not None:
        crossed = table.drop(columns="scenario").join(
            crossing.loc[table["scenario"]].set_axis(table.index)
        )
        methods = crossed.groupby("method", sort=False)
        return {str(name): cells(part, "scenario", "setting") for name, part in methods}
    return {"": cells(table, "scenario", "method")}


def _crossing(names: list[str]) -> pd.DataFrame | None:
    """Split names such as "L8 n=100" in two, if they hold every pair of two varying parts."""
    words = pd.DataFrame([name.split(" ") for name in names], names)
    if words.isna().to_numpy().any():
        return None
    varying = words.columns[words.nunique() > 1]
    if len(varying) < 2 or not words[varying[-1]].str.contains("=").all():
        return None
    setting = words.pop(varying[-1])
    parts = pd.DataFrame({"scenario": words.agg(" ".join, axis=1), "setting": setting})
    return parts if parts.nunique().prod() == len(names) else None


def _draw_map(panel: Axes, cells: pd.DataFrame, scale: Normalize, pattern: str) -> Any:
    values = cells.to_numpy(dtype=float)
    image = panel.imshow(values, cmap=SEQUENTIAL, norm=scale, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        known = np.isfinite(value)
        ink = "white" if known and scale(value) < 0.55 else "black"
        words = pattern.format(value) if known else "none"
        panel.text(column, row, words, ha="center", va="center", color=ink, fontsize=9)
    name_rows(panel, cells.index)
    names = [label(name) for name in cells.columns]
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if max(map(len, names)) > 8 else {}
    panel.set_xticks(range(len(names)), names, **slanted)
    panel.set(ylim=(len(cells) - 0.5, -0.5), xlabel=cells.columns.name, ylabel=cells.index.name)
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)
    return image
