"""Survival in thirds of the predicted risk: as observed, and as the fit predicts it."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import style
from .style import BLUE, GREEN, GREY, VERMILION

_GROUPS = {"Low": BLUE, "Middle": GREEN, "High": VERMILION}
_MOST_TIMES, _MOST_ROWS = 300, 1000  # for the predicted curves


def kaplan_meier(response: Any) -> tuple[np.ndarray, np.ndarray]:
    """The times at which rows end, and the weighted estimate of survival past each."""
    times, where = np.unique(response.values, return_inverse=True)
    weights, entered = response.weights, np.searchsorted(times, response.entries, side="right")
    ending = np.bincount(where, weights)
    at_risk = np.bincount(entered, weights, len(times)).cumsum() - ending.cumsum() + ending
    events = np.bincount(where, weights * response.status)
    return times, np.cumprod(1 - (events / at_risk).clip(0, 1))


def plot_survival(fit: Any) -> Figure:
    response, scores = fit.response, fit.scores
    figure, [panel] = style.new_figure(height=4.4)
    cuts = np.quantile(scores[0].round(9), [1 / 3, 2 / 3])
    thirds = np.searchsorted(cuts, scores[0].round(9)) + np.searchsorted(
        cuts, scores[0].round(9), side="right"
    )
    groups, entries = np.array([0, 0, 1, 2, 2])[thirds], {}
    for group in np.unique(groups):
        (name, colour), rows = list(_GROUPS.items())[group], np.flatnonzero(groups == group)
        times, observed = kaplan_meier(own := response.take(rows))
        words = f"{name} risk" if len(rows) < fit.nobs else "All rows"
        entries[f"{words}: {int(own.status.sum())} events in {len(rows)}"] = panel.step(
            np.r_[0, times], np.r_[1, observed], where="post", color=colour
        )[0]
        marked = np.unique(own.values[own.status == 0])
        marked = marked[style.thinned(len(marked), _MOST_TIMES)]
        panel.plot(marked, observed[np.searchsorted(times, marked)], "|", color=colour, ms=4)
        grid = np.linspace(0, times[-1], _MOST_TIMES)
        rows = rows[style.thinned(len(rows), _MOST_ROWS)]
        strata = None if response.sets is None else response.sets[rows]
        predicted = response.survival(scores, scores[:, rows], strata, grid)
        mean = np.average(predicted, 0, response.weights[rows])
        panel.plot(grid, mean, "--", color=colour, linewidth=0.9)
    entries["Predicted"] = Line2D([], [], linestyle="--", color=GREY, linewidth=0.9)
    panel.set(xlabel=style.label(response.name), ylabel="Share without an event", ylim=(0, 1.02))
    panel.set_xlim(left=0)
    panel.set_title("Survival by predicted risk, in the rows of the fit", loc="left")
    style.add_legend(figure, entries)
    return figure
