"""Survival in thirds of the predicted risk: as observed, and as the fit predicts it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...fitted.dependence import thinned
from ...fitted.survival import kaplan_meier, rows_by_risk
from . import style
from .style import BLUE, GREEN, GREY, VERMILION

_COLOURS = {"Low risk": BLUE, "High risk": VERMILION}
_MOST_TICKS = 300


def plot_survival(fit: Any) -> Figure:
    figure, [panel] = style.new_figure(height=4.4)
    entries = {}
    for group in fit.about_rows.risk_groups:
        colour = _COLOURS.get(group.name, GREEN)
        if fit.rows is None:
            [steps] = panel.step(group.times, group.observed, where="post", color=colour)
        else:
            rows = rows_by_risk(fit.scores)[group.name]
            steps = _draw_rows(panel, fit.response.take(rows), colour)
        entries[f"{group.name}: {group.events} events in {group.rows}"] = steps
        panel.plot(group.times, group.predicted, "--", color=colour, linewidth=0.9)
    entries["Predicted"] = Line2D([], [], linestyle="--", color=GREY, linewidth=0.9)
    cause = fit.response.cause
    share = (
        "Share without an event"
        if cause is None
        else f"Free of {style.label(cause)}, other causes censored"
    )
    panel.set(xlabel=style.label(fit.response.name), ylabel=share)
    panel.set_ylim(0, 1.02)
    panel.set_xlim(left=0)
    panel.set_title("Survival by predicted risk, in the rows of the fit", loc="left")
    style.add_legend(figure, entries)
    return figure


def _draw_rows(panel: Axes, response: Any, colour: str) -> Line2D:
    """The Kaplan-Meier curve at the rows' own times, with a tick where one was censored."""
    times = np.unique(response.values)
    observed = kaplan_meier(response, times)
    [steps] = panel.step(np.append(0, times), np.append(1, observed), where="post", color=colour)
    censored = np.unique(response.values[response.status == 0])
    censored = censored[thinned(len(censored), _MOST_TICKS)]
    panel.plot(censored, kaplan_meier(response, censored), "|", color=colour, markersize=4)
    return steps
