"""The slopes along a path of penalties, and its cross-validated error."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ...fitted.path import Steps
from .style import BLACK, BLUE, COLOURS, GREY, LINES, add_legend, label, new_figure

_MOST_NAMED = 12
_MOST_LINES = 500


def plot_path(path: Steps, res: Any = None) -> Figure:
    """Plot the slopes along a path. With the fit `res`, mark its place and name its needles.

    Of several classes, each column shows the one in which its slope grows largest.
    """
    table = path.table
    inputs = path.inputs
    validated = "cv_error" in path.table
    by_size = "size" in table
    x = table["size" if by_size else "lam"].to_numpy(dtype=float)
    slopes = path.slopes[:, :, : len(inputs.columns)] * inputs.scale
    columns = np.arange(len(inputs.columns))
    outputs = np.abs(slopes).max(axis=0).argmax(axis=0)
    slopes = slopes[:, outputs, columns]
    first = path.selected.argmax(axis=0)
    rank = {} if res is None else {name: k for k, name in enumerate(res.needles)}
    owners = [inputs.coding.names[j] for j in inputs.features]
    ranks = [rank.get(name, len(rank)) for name in owners]
    order = np.lexsort([-np.abs(slopes).max(axis=0), first, ranks])[:_MOST_LINES]

    ratios = [3, 2] if validated else [1]
    height = 6.4 if validated else 4.8
    figure, panels = new_figure(len(ratios), height=height, sharex=True, height_ratios=ratios)
    top = panels[0]
    entries: dict[str, Any] = {}
    for k, column in enumerate(order[:_MOST_NAMED]):
        look: dict[str, Any] = {
            "color": COLOURS[k % 6],
            "linestyle": LINES[k // 6],
            "marker": "o" * (len(x) == 1),
        }
        name = label(inputs.coding.labels[inputs.columns[column]], 24)
        if path.slopes.shape[1] > 1:
            name += f" ({label(path.classes[outputs[column]], 12)})"
        entries[name] = top.plot(x, slopes[:, column], **look)[0]
    if len(rest := order[_MOST_NAMED:]):
        lines = [np.column_stack([x, slopes[:, column]]) for column in rest]
        others = LineCollection(lines, colors=GREY, linewidths=0.5, alpha=0.6, zorder=1)
        entries["other features"] = top.add_collection(others)
        top.autoscale_view()
    top.axhline(0, color=BLACK, linewidth=0.5)
    top.set(title="The path, from simple to complex", ylabel="Average slope per standard deviation")
    if validated:
        error = table["cv_error"]
        spread = table["cv_se"]
        panels[1].fill_between(
            x, error - spread, error + spread, color=BLUE, alpha=0.2, linewidth=0
        )
        panels[1].plot(x, error, ".-", color=BLUE)
        panels[1].set_ylabel("Held-out deviance\n± standard error")
    if res is not None and (place := res.details.size if by_size else res.lam) is not None:
        for panel in panels:
            entries["this fit"] = panel.axvline(place, color=BLACK, linestyle=":")
    panels[-1].set_xlabel("Size of the subset" if by_size else "Penalty (lam)")
    if by_size:
        top.locator_params(axis="x", integer=True)
    else:
        if x.min() > 0 and x.max() > 10 * x.min():
            top.set_xscale("log")
        top.invert_xaxis()
    if entries:
        add_legend(figure, entries)
    return figure
