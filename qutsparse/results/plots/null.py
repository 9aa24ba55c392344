"""The null distribution, with the threshold and the observed statistic."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...thresholds.quantile import Threshold
from .style import BLACK, SKY, VERMILION, add_legend, new_figure

_BINS = 60
# An observed statistic this many times the largest draw would squash the histogram.
_FAR = 4


def plot_null(threshold: Threshold, found: bool = False) -> Figure:
    """Draw a histogram of the null statistics. `found` says that the fit has needles."""
    draws = threshold.draws.astype(float)
    lam = threshold.lam
    observed = threshold.observed
    figure, (panel,) = new_figure(height=3.8)
    spread = max(np.ptp(draws), 0.01 * abs(lam)) or 1.0
    edges = draws.min() + spread * np.linspace(-0.01, 1.01, _BINS + 1)
    entries: dict[str, Any] = {}
    counts = np.histogram(draws, edges)[0]
    entries[f"{len(draws):,} null draws"] = panel.stairs(counts, edges, fill=True, color=SKY)
    entries[f"threshold {lam:.4g}"] = panel.axvline(lam, color=BLACK, linestyle="--")
    title = "The largest signal that noise alone gives"
    if observed is not None:
        words = f"observed {observed:.4g}"
        if observed > _FAR * draws.max():
            arrow = panel.plot([1], [0.5], ">", color=VERMILION, transform=panel.transAxes)[0]
            arrow.set(clip_on=False, markersize=10)
            entries[f"{words}, off the scale"] = arrow
        else:
            entries[words] = panel.axvline(observed, color=VERMILION, linewidth=2.5)
        title = f"The data {'exceed' if observed > lam else 'do not exceed'} the threshold"
        if observed <= lam and found:  # such as a pair with no effect apart
            title = "No needle passes this first test alone"
    panel.set(title=f"{title} (alpha = {threshold.alpha:g})", ylabel="Draws")
    panel.set_xlabel(f"Largest signal of any feature, under the {threshold.null} null")
    add_legend(figure, entries)
    return figure
