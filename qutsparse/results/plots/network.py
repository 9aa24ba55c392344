"""The live part of a network: its needles, neurons and weights."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import style
from .style import BLACK, BLUE, MOST_NAMES, VERMILION, label, part_of

_SIGNS: dict[str, tuple[int, str, Any]] = {
    "positive weight": (1, BLUE, "solid"),
    "negative weight": (-1, VERMILION, "dashed"),
}
_THINNEST = 0.3
_THICKEST = 3.0


def plot_network(res: Any) -> Figure:
    """Draw the needles and the live neurons, with a line for each weight.

    A line's width is its weight with both ends standardised, relative to its layer's largest.
    """
    title = "The live network"
    if not res.needles:
        return style.message(title, style.NO_NEEDLES)
    columns = np.concatenate([res.inputs.places(name) for name in res.needles[:MOST_NAMES]])
    columns = columns[:MOST_NAMES]
    matrices = list(res.about_rows.wiring)
    # Columns that feed the same neuron are drawn together, so that few lines cross.
    home = np.abs(matrices[0][:, columns]).argmax(axis=0)
    first_seen = (home[:, None] == home).argmax(axis=1)
    columns = columns[np.argsort(first_seen, kind="stable")]
    matrices[0] = matrices[0][:, columns]

    tallest = min(max(len(columns), *map(len, matrices)), 2 * MOST_NAMES)
    figure, (panel,) = style.new_figure(height=style.height_for(tallest + 3))
    heights = [_evenly(len(columns))]
    for depth, weights in enumerate(matrices):
        places = _evenly(len(weights))
        if depth < len(matrices) - 1:
            level = weights**2 @ heights[-1] / np.maximum((weights**2).sum(axis=1), 1e-300)
            places = places[np.argsort(np.argsort(-level, kind="stable"))]
        _draw_weights(panel, depth, weights, heights[-1], places)
        heights.append(places)
    for depth, places in enumerate(heights):
        fill = "white" if 0 < depth < len(matrices) else BLACK
        panel.scatter(np.full(len(places), depth), places, 60, fill, edgecolors=BLACK, zorder=3)

    names = [res.inputs.coding.labels[column] for column in res.inputs.columns[columns]]
    panel.set_yticks(heights[0], [label(name) for name in names])
    outputs = res.response.classes if len(heights[-1]) > 1 else [res.response.name]
    for name, height in zip(outputs, heights[-1], strict=True):
        place = (len(matrices), height)
        panel.annotate(label(name, 20), place, (9, 0), textcoords="offset points", va="center")
    widths = [f"{len(weights)} neuron{'s' * (len(weights) != 1)}" for weights in matrices[:-1]]
    panel.set_xticks(range(len(heights)), ["needles", *widths, "score"])
    panel.set(ylim=(0, 1), title=title + part_of(len(columns), len(res.inputs.columns), "columns"))
    panel.margins(x=0.03)
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)
    keys = {name: Line2D([], [], color=c, linestyle=line) for name, (_, c, line) in _SIGNS.items()}
    style.add_legend(figure, keys)
    return figure


def _evenly(count: int) -> np.ndarray:
    """Heights between 0 and 1, from the top down."""
    return 1 - (np.arange(count) + 0.5) / count


def _draw_weights(
    panel: Axes, depth: int, weights: np.ndarray, left: np.ndarray, right: np.ndarray
) -> None:
    for sign, colour, line in _SIGNS.values():
        to, start = np.nonzero(sign * weights > 0)
        if len(to):
            ends = [
                [(depth, a), (depth + 1, b)] for a, b in zip(left[start], right[to], strict=True)
            ]
            widths = _THINNEST + _THICKEST * np.abs(weights[to, start]) / np.abs(weights).max()
            lines = LineCollection(
                ends, colors=colour, linestyles=line, linewidths=widths, alpha=0.8
            )
            panel.add_collection(lines)
