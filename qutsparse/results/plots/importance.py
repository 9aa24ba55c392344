"""The needles, by importance."""

from typing import Any

from matplotlib.figure import Figure

from . import style
from .style import BLUE, MOST_NAMES, VERMILION, part_of

_DIRECTIONS = {
    "+": ("raises it", BLUE, ""),
    "-": ("lowers it", VERMILION, "///"),
    "mixed": ("no one direction", "#BBBBBB", ""),
}


def plot_importance(res: Any) -> Figure:
    title = "Needles by importance"
    table = res.table.head(MOST_NAMES)
    if not len(table):
        return style.message(title, style.NO_NEEDLES)
    figure, (panel,) = style.new_figure(height=style.height_for(len(table)))
    places = style.name_rows(panel, table.index)
    entries = {}
    for direction, (words, colour, hatch) in _DIRECTIONS.items():
        if (own := (table["direction"] == direction).to_numpy()).any():
            sizes = table["importance"].to_numpy()[own]
            bars = panel.barh(places[own], sizes, 0.7, color=colour, hatch=hatch, edgecolor="white")
            panel.bar_label(bars, fmt="%.3g", padding=3, fontsize=8)
            entries[words] = bars
    panel.margins(x=0.1)
    panel.set_title(title + part_of(len(table), len(res.table), "needles"))
    panel.set_xlabel(f"Standard deviation of the effect on {style.score_name(res.response)}")
    style.add_legend(figure, entries)
    return figure
