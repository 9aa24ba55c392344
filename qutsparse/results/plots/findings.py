"""Each feature's probability in its order or along the genome, with the findings marked."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..chances import chance
from .style import COLOURS, GREY, MARKERS, add_legend, label, new_figure

_MOST_IN_LEGEND = 8
_MOST_NAMED_TICKS = 25
_VISIBLE = 0.003  # a lower stem is thinner than the axis


def plot_findings(fit: Any) -> Figure:
    confidence = fit.answers.get("confidence")
    findings = fit.findings
    names = confidence.names
    probability = confidence.probability
    place = {name: j for j, name in enumerate(names)}
    sites = fit.inputs.coding.sites
    height = 3.6 + 0.1 * min(len(findings), _MOST_IN_LEGEND)
    if sites is None or "group" in fit.selection or not pd.Index(names).isin(sites.index).all():
        figure, [panel] = new_figure(height=height)
        top = panel
        x = _in_order(panel, fit, names)
    else:
        figure, [top, panel] = new_figure(2, height=height + 1.5, sharex=True)
        sites = sites.loc[list(names)]
        x = _along_genome(panel, sites)
        _draw_association(top, fit, x, sites["chromosome"])
    shown = np.flatnonzero(probability > _VISIBLE)
    panel.vlines(x[shown], 0, probability[shown], color=GREY, linewidth=0.8)
    entries: dict[str, Any] = {}
    for k, row in enumerate(findings.itertuples()):
        own = np.array([place[name] for name in row.members])
        look: dict[str, Any] = {"color": COLOURS[k % len(COLOURS)], "clip_on": False, "zorder": 3}
        points = panel.scatter(x[own], probability[own], 26, marker=MARKERS[k % 8], **look)
        if k < _MOST_IN_LEGEND:
            others = f" +{len(own) - 1}" * (len(own) > 1)
            entries[f"{k + 1}: {label(row.Index, 20)}{others} ({chance(row.probability)})"] = points
    ring: dict[str, Any] = {"marker": "o", "markersize": 10, "fillstyle": "none", "linestyle": ""}
    needles = np.unique(confidence.of_feature[fit.support])
    if len(needles):
        panel.plot(x[needles], probability[needles], color=GREY, clip_on=False, **ring)
        entries["Needle"] = Line2D([], [], color=GREY, **ring)
    panel.set(ylim=(0, 1.04), ylabel="Probability that it matters")
    count = len(findings)
    title = f"{count} finding{'s' * (count > 1)}" if count else "No finding"
    top.set_title(title + ", given the background" * fit.background, loc="left")
    if entries:
        add_legend(figure, entries)
    return figure


def _in_order(panel: Any, fit: Any, names: tuple[Any, ...]) -> np.ndarray:
    x = np.arange(len(names)) + 1
    if len(names) <= _MOST_NAMED_TICKS:
        panel.set_xticks(x, [label(n, 14) for n in names], rotation=90)
    else:
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.set_xlabel(
            f"{'Group' if 'group' in fit.selection else 'Feature'}, in the order given"
        )
    margin = 0.5 + len(names) / 100
    panel.set_xlim(1 - margin, len(names) + margin)
    return x


def _along_genome(panel: Any, sites: pd.DataFrame) -> np.ndarray:
    """The chromosomes end to end in the file's order, every other one shaded."""
    codes, chromosomes = pd.factorize(sites["chromosome"])
    positions = sites["position"].groupby(codes)
    lengths = (positions.max() - positions.min()).to_numpy(float)
    gap = max(lengths.sum() / 200, 1)
    edges = np.append(0, (lengths + gap).cumsum())
    for low, high in zip(edges[1::2], edges[2::2], strict=False):
        panel.axvspan(low, high, color=GREY, alpha=0.1, linewidth=0)
    named = np.flatnonzero(np.diff(edges) > edges[-1] / (3 * _MOST_NAMED_TICKS))
    middles = (edges[named] + edges[named + 1]) / 2
    panel.set_xticks(middles, [label(chromosomes[k], 6) for k in named], fontsize="x-small")
    panel.set(xlim=(0, edges[-1]), xlabel="Chromosome")
    return edges[codes] + gap / 2 + (sites["position"] - positions.transform("min")).to_numpy()


def _draw_association(panel: Any, fit: Any, x: np.ndarray, chromosomes: pd.Series) -> None:
    """Each variant's statistic on its own, under the threshold's line."""
    shades = np.array(to_rgba_array([GREY, COLOURS[0]]))[pd.factorize(chromosomes)[0] % 2]
    statistic = fit.answers.get("association").statistic
    panel.scatter(x, statistic, 3, shades, linewidths=0, rasterized=True)
    if fit.threshold is not None:
        panel.axhline(fit.lam, color=GREY, linestyle="--", linewidth=0.8)
    panel.set(ylabel="Statistic alone", ylim=(0, None))
