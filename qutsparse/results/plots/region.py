"""A fine-mapped region: each variant's association and probability, with the sets marked."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import log_ndtr

from ...fitted.finemapped import FineMapped
from ..chances import chance
from .style import BLACK, GREY, add_legend, class_look, dots, label, new_figure

_MOST_IN_LEGEND = 8


def _minus_log_p(z: Any) -> Any:
    return -(np.log(2) + log_ndtr(-np.abs(z))) / np.log(10)


def plot_region(fit: FineMapped) -> Figure:
    confidence = fit.confidence
    figure, panels = new_figure(2, height=5.2, sharex=True)
    x = np.arange(1.0, len(fit.z) + 1)
    title = f"{confidence.found or 'No'} finding{'s' * (confidence.found > 1)}"
    panels[1].set_xlabel("Variant, in the order given")
    if fit.sites is not None and fit.sites["chromosome"].nunique() == 1:
        x = fit.sites["position"].to_numpy(float) / 1e6
        panels[1].set_xlabel(f"Position on chromosome {label(fit.sites['chromosome'].iloc[0])}, Mb")

    entries = {}
    for panel, heights in zip(panels, (_minus_log_p(fit.z), confidence.probability), strict=True):
        dots(panel, x[fit.consistent], heights[fit.consistent])
        for k, row in enumerate(fit.findings.itertuples()):
            own = confidence.sets[k]
            points = panel.scatter(x[own], heights[own], 26, clip_on=False, **class_look(k))
            if k < _MOST_IN_LEGEND:
                others = f" +{len(own) - 1}" * (len(own) > 1)
                words = f"{k + 1}: {label(row.Index, 20)}{others} ({chance(row.probability)})"
                entries[words] = points
    if not fit.consistent.all():
        odd = ~fit.consistent
        entries["Left out"] = panels[0].scatter(
            x[odd], _minus_log_p(fit.z[odd]), 30, BLACK, marker="x"
        )
    panels[0].axhline(_minus_log_p(fit.threshold.lam), color=GREY, linestyle="--", linewidth=0.8)
    panels[0].set(ylabel="-log10 p, alone", ylim=(0, None))
    panels[0].set_title(title, loc="left")
    panels[1].set(ylabel="Probability that it matters", ylim=(0, 1.04))
    if entries:
        add_legend(figure, entries)
    return figure
