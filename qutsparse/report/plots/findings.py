"""Each feature's probability in its order, with the findings marked."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..findings import chance
from .style import COLOURS, GREY, MARKERS, add_legend, label, new_figure

_MOST_IN_LEGEND, _MOST_NAMED_TICKS = 8, 25
_VISIBLE = 0.003  # a lower stem is thinner than the axis


def plot_findings(fit: Any) -> Figure:
    confidence, findings = fit.answers.get("confidence"), fit.findings
    names, probability = confidence.names, confidence.probability
    place = {name: j for j, name in enumerate(names)}
    figure, [panel] = new_figure(height=3.6 + 0.1 * min(len(findings), _MOST_IN_LEGEND))
    shown = np.flatnonzero(probability > _VISIBLE)
    panel.vlines(shown + 1, 0, probability[shown], color=GREY, linewidth=0.8)
    entries: dict[str, Any] = {}
    for k, row in enumerate(findings.itertuples()):
        own = np.array([place[name] for name in row.members])
        look: dict[str, Any] = {"color": COLOURS[k % len(COLOURS)], "clip_on": False, "zorder": 3}
        points = panel.scatter(own + 1, probability[own], 26, marker=MARKERS[k % 8], **look)
        if k < _MOST_IN_LEGEND:
            others = f" +{len(own) - 1}" * (len(own) > 1)
            entries[f"{k + 1}: {label(row.Index, 20)}{others} ({chance(row.probability)})"] = points
    ring: dict[str, Any] = {"marker": "o", "markersize": 10, "fillstyle": "none", "linestyle": ""}
    needles = np.unique(confidence.of_feature[fit.support])
    if len(needles):
        panel.plot(needles + 1, probability[needles], color=GREY, clip_on=False, **ring)
        entries["Needle"] = Line2D([], [], color=GREY, **ring)
    if len(names) <= _MOST_NAMED_TICKS:
        panel.set_xticks(np.arange(len(names)) + 1, [label(n, 14) for n in names], rotation=90)
    else:
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.set_xlabel(f"{'Group' if 'group' in fit.table else 'Feature'}, in the order given")
    margin = 0.5 + len(names) / 100
    panel.set(xlim=(1 - margin, len(names) + margin), ylim=(0, 1.04))
    panel.set_ylabel("Probability that it matters")
    count = len(findings)
    title = f"{count} finding{'s' * (count > 1)}" if count else "No finding"
    panel.set_title(title + ", given the background" * fit.background, loc="left")
    if entries:
        add_legend(figure, entries)
    return figure
