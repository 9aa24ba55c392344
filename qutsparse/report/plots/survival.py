"""Survival in thirds of the predicted risk: as observed, and as the fit predicts it."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import style
from .style import BLUE, GREEN, GREY, VERMILION

_COLOURS = {"Low risk": BLUE, "High risk": VERMILION}


def plot_survival(fit: Any) -> Figure:
    figure, [panel] = style.new_figure(height=4.4)
    entries = {}
    for group in fit.about_rows.risk_groups:
        colour = _COLOURS.get(group.name, GREEN)
        [steps] = panel.step(group.times, group.observed, where="post", color=colour)
        entries[f"{group.name}: {group.events} events in {group.rows}"] = steps
        panel.plot(group.times, group.predicted, "--", color=colour, linewidth=0.9)
    entries["Predicted"] = Line2D([], [], linestyle="--", color=GREY, linewidth=0.9)
    panel.set(xlabel=style.label(fit.response.name), ylabel="Share without an event")
    panel.set_ylim(0, 1.02)
    panel.set_xlim(left=0)
    panel.set_title("Survival by predicted risk, in the rows of the fit", loc="left")
    style.add_legend(figure, entries)
    return figure
