"""What a fit leaves unexplained, on the rows that it was fitted to."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from ...fitted.dependence import thinned
from . import style
from .style import BLACK, BLUE, dots, label

_MOST_BINS = 10
_BIN_ROWS = 15


def plot_residuals(res: Any) -> Figure:
    """Residuals against the fit, beside a check that suits the family."""
    res.rows_for("A plot of residuals")
    figure, (left, right) = style.new_figure(1, 2, width=8, height=3.9)
    response = res.response
    rows = thinned(res.nobs)
    weights = res.rows.weights
    if response.classes:
        entries = _draw_classes(left, right, res)
    else:
        fitted = res.scores_within[0]
        residuals = res.residuals_within[0]
        entries = {"rows": dots(left, fitted[rows], residuals[rows])}
        means = _binned(fitted, residuals, weights)
        entries["mean of similar rows"] = left.plot(*means, "o-", color=BLUE, markersize=4)[0]
        plain, normal = response.residual_names
        left.set(xlabel=f"Fitted {style.score_name(response)}", ylabel=plain)
        _draw_quantiles(
            right, response.normal_residuals(res.scores_within) * np.sqrt(weights), normal
        )
        left.axhline(0, color=BLACK, linewidth=0.5)
        left.set_title("Residuals against the fit")
    style.add_legend(figure, entries)
    return figure


def _draw_quantiles(panel: Axes, residuals: np.ndarray, kind: str) -> None:
    ordered = np.sort(residuals)
    normal = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    # Evenly spaced on the normal scale, so that thinning keeps the tails.
    spaced = np.searchsorted(normal, np.linspace(normal[0], normal[-1], 2000))
    shown = np.union1d(spaced, thinned(len(ordered), 500))
    dots(panel, normal[shown], ordered[shown])
    ends = normal[[0, -1]]
    panel.plot(ends, ordered.mean() + ordered.std() * ends, color=BLACK, linewidth=0.8)
    panel.set(xlabel="Normal quantile", ylabel=kind, title="Against a normal law")


def _draw_classes(left: Axes, right: Axes, res: Any) -> dict[str, Any]:
    response = res.response
    chances = res.response.chances(res.scores_within)
    entries = {}
    rows = thinned(res.nobs)
    two = len(chances) == 2
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, res.nobs)
    style.name_rows(left, response.classes)
    for code, name in enumerate(response.classes):
        own = response.values == code
        look = style.class_look(code)
        shown = rows[own[rows]]
        asked = 1 if two else code
        entries[label(name)] = dots(left, chances[asked, shown], code + jitter[shown], **look)
        if code == asked:
            right.plot(*_binned(chances[code], own, res.rows.weights), clip_on=False, **look)
    whose = label(response.classes[1], 20) if two else "the class"
    left.set(xlim=(-0.03, 1.03), ylabel="Observed class", title="The fit of each row")
    left.set_xlabel(f"Fitted probability of {whose if two else 'its own class'}")
    right.plot([0, 1], [0, 1], color=BLACK, linewidth=0.8)
    right.set(xlabel=f"Fitted probability of {whose}", ylabel="Observed share", title="Calibration")
    return entries


def _binned(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means of x and y in bins of about equal counts. Rows that tie in x share a bin."""
    count = int(np.clip(len(x) // _BIN_ROWS, 1, _MOST_BINS))
    cuts = np.quantile(x, np.arange(1, count) / count)
    bins = np.unique(np.searchsorted(cuts, x), return_inverse=True)[1]
    totals = np.bincount(bins, weights)
    return np.bincount(bins, weights * x) / totals, np.bincount(bins, weights * y) / totals
