"""The figure of a comparison."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .style import BLUE, GREY, add_legend, height_for, label, name_rows, new_figure

_MOST_NEEDLES = 25


def plot_comparison(table: pd.DataFrame, selected: pd.DataFrame, error_name: str) -> Figure:
    """Which method selects what, beside how many each selects and how well each predicts."""
    shown = selected.head(_MOST_NEEDLES)
    held_out = "error" in table
    rows = max(len(shown) + 2, (len(table) + 4) * (1 + held_out))
    figure, panels = new_figure(1 + held_out, 2, width=8.5, height=height_for(rows))
    grid, counts = panels[:2]
    if held_out:
        layout = grid.get_gridspec()
        assert layout is not None
        grid.set_subplotspec(layout[:, 0])
        panels[2].remove()

    selecting = table.loc[selected.columns]
    needles, methods = shown.to_numpy(dtype=bool).nonzero()
    ours = shown.iloc[:, 0].to_numpy()[needles]
    grid.scatter(methods, needles, c=[BLUE if own else GREY for own in ours], marker="s")
    name_rows(grid, shown.index)
    grid.set_xticks(range(len(selecting)), map(label, selecting.index), rotation=40, ha="right")
    grid.set_xlim(-0.5, len(selecting) - 0.5)
    grid.grid(color="0.92")
    part = f" ({len(shown)} of {len(selected)})" if len(shown) < len(selected) else ""
    grid.set_title(f"Needles by method{part}" if len(shown) else "No method selects a feature")

    places = name_rows(counts, selecting.index)
    shared = counts.barh(places, selecting["shared"], color=BLUE)
    others = counts.barh(
        places, selecting["n_needles"] - selecting["shared"], left=selecting["shared"], color=GREY
    )
    counts.bar_label(others, selecting["n_needles"].tolist(), padding=3, fontsize=9)
    counts.set_xlim(0, 1.15 * max(selecting["n_needles"].max(), 1))
    counts.xaxis.set_major_locator(MaxNLocator(integer=True))
    counts.set_xlabel("Number of needles")
    if held_out:
        errors = panels[3]
        places = name_rows(errors, table.index)
        errors.errorbar(table["error"], places, xerr=table["error_se"], fmt="o", color=BLUE)
        errors.set_xlabel(f"Held-out {error_name} ± 1 s.e.")
    add_legend(figure, {"Selected by the fit": shared, "Not selected by the fit": others})
    return figure
