"""Each needle's effect, and surfaces for the pairs that act together.

The rows are drawn too, if the fit has them.
"""

from typing import Any

import matplotlib.axis
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...fitted.dependence import Axis, Curve, sweep, thinned
from . import style
from .style import BLACK, dots, label, part_of

_MOST_LEVELS_NAMED = 20
_MOST_DOTS_ON_SURFACE = 500
_VISIBLE = 0.05  # a share of a curve's height


def plot_effects(res: Any) -> Figure:
    """Curves of partial dependence, centred on zero and on one scale."""
    title = "Each needle's effect"
    curves = res.about_rows.curves
    if not curves:
        return style.message(title, style.NO_NEEDLES)
    across = 3 if len(curves) <= 12 else 4
    figure, panels = style.panel_grid(len(curves), across, 2.0, sharey=True)
    entries: dict[str, Any] = {}
    for panel, curve in zip(panels, curves, strict=True):
        drawn = {} if res.rows is None else _draw_rows(panel, res, curve)
        drawn |= _draw_curve(panel, res, curve) | _draw_band(panel, res, curve)
        if not entries or curve.axis.levels is None:
            entries = drawn
    figure.suptitle(title + part_of(len(curves), len(res.selection), "needles"))
    figure.supylabel(f"Effect on {style.score_name(res.response)}", fontsize=10)
    style.add_legend(figure, entries)
    return figure


def _draw_rows(panel: Axes, res: Any, curve: Curve) -> dict[str, Any]:
    rows = thinned(res.nobs)
    x = _places_of(res, curve.axis, rows)
    if (residuals := res.response.score_residuals(res.residuals_within)) is not None:
        observed = sweep(res, curve.axis.needle).observed
        partial = np.interp(observed, curve.axis.places, curve.values[0]) + residuals
        return {"effect plus residual": dots(panel, x, partial[rows])}
    rug = {"marker": "|", "linewidths": 0.8, "s": 40, "transform": panel.get_xaxis_transform()}
    panel.margins(y=0.12)
    return {"observed values": dots(panel, x, np.full(len(x), 0.03), **rug)}


def _draw_curve(panel: Axes, res: Any, curve: Curve) -> dict[str, Any]:
    outputs = len(curve.values)
    entries = {}
    for code, values in enumerate(curve.values):
        look: dict[str, Any] = {
            "color": style.COLOURS[code % len(style.COLOURS)],
            "linestyle": style.LINES[code % len(style.LINES)],
        }
        places = curve.axis.places
        if curve.axis.levels:
            look = style.class_look(code) | {"linestyle": "none", "markersize": 7}
            places = places + 0.6 * ((code + 0.5) / outputs - 0.5)
            panel.set_xlim(-0.5, len(places) - 0.5)
        name = label(res.response.classes[code]) if outputs > 1 else "fitted effect"
        entries[name] = panel.plot(places, values, linewidth=2, **look)[0]
    panel.axhline(0, color=BLACK, linewidth=0.5)
    _mark(panel.xaxis, curve.axis)
    return entries


def _draw_band(panel: Axes, res: Any, curve: Curve) -> dict[str, Any]:
    """The refit's band, for one score along a numeric needle."""
    if len(curve.values) > 1 or not res.answers.has("modules"):
        return {}
    band = res.answers.get("estimates").curves.get(curve.axis.needle)
    if band is None or band["value"].dtype.kind not in "iuf" or band["low"].isna().any():
        return {}
    look: dict[str, Any] = {"color": style.BLUE, "alpha": 0.2}
    if curve.axis.levels:
        drawn = panel.vlines(curve.axis.places, band["low"], band["high"], linewidth=8, **look)
        return {"95% band": drawn}
    filled = panel.fill_between(band["value"], band["low"], band["high"], linewidth=0, **look)
    own = np.interp(band["value"], curve.axis.places, curve.values[0])
    if np.ptp(band["estimate"] - own) <= _VISIBLE * np.ptp(band["estimate"]):
        return {"95% band": filled}
    [refitted] = panel.plot(band["value"], band["estimate"], "--", color=style.BLUE, linewidth=1)
    return {"refit without shrinkage": refitted, "95% band": filled}


def _places_of(res: Any, axis: Axis, rows: np.ndarray) -> np.ndarray:
    """Where to draw the rows. Those of one level are spread out, so that they can be seen."""
    along = sweep(res, axis.needle)
    jitter = np.random.default_rng(along.own).uniform(-0.25, 0.25, len(rows)) if axis.levels else 0
    return along.observed[rows] + jitter


def _mark(side: matplotlib.axis.Axis, axis: Axis) -> None:
    title = f"{label(axis.needle, 20)}, percentile of effect" if axis.ranked else label(axis.needle)
    side.set_label_text(title, fontsize=10)
    if axis.levels is None:
        side.set_major_locator(MaxNLocator(4))
        return
    names = [label(level, 14) for level in axis.levels]
    step = -(-len(names) // _MOST_LEVELS_NAMED)
    crowded = isinstance(side, matplotlib.axis.XAxis) and sum(map(len, names)) > 18
    side.set_ticks(axis.places[::step], names[::step], rotation=90 if crowded else 0)


def plot_surfaces(res: Any) -> Figure:
    """Joint partial dependence."""
    title = "Needles that act together"
    surfaces = res.about_rows.surfaces
    if not surfaces:
        return style.message(title, "No two needles act together in this fit.")
    figure, panels = style.panel_grid(len(surfaces), 3, 2.5)
    meshes = []
    for panel, surface in zip(panels, surfaces, strict=True):
        across = surface.across
        up = surface.up
        values = surface.values
        if len(res.slopes) > 1:
            panel.set_title(f"class {label(res.response.classes[surface.output])}", fontsize=9)
        look: dict[str, Any] = {"cmap": style.SEQUENTIAL, "shading": "nearest", "rasterized": True}
        meshes.append(panel.pcolormesh(across.places, up.places, values, **look))
        if not (across.levels or up.levels) and np.ptp(values) > 0:
            contours: dict[str, Any] = {"colors": "white", "linewidths": 0.6, "linestyles": "solid"}
            panel.contour(across.places, up.places, values, 6, **contours)
        if res.rows is not None:
            rows = thinned(res.nobs, _MOST_DOTS_ON_SURFACE)
            white = {"color": "white", "s": 7, "edgecolors": BLACK, "linewidths": 0.3}
            dots(panel, _places_of(res, across, rows), _places_of(res, up, rows), **white)
        _mark(panel.xaxis, across)
        _mark(panel.yaxis, up)
    limits = np.array([mesh.get_clim() for mesh in meshes])
    for mesh in meshes:
        mesh.set_clim(limits.min(), limits.max())
    words = f"Effect on {style.score_name(res.response)}"
    figure.colorbar(meshes[0], ax=panels, label=words, aspect=10 * figure.get_figheight() / 2)
    figure.suptitle(title + part_of(len(panels), len(res.about_rows.pairs), "pairs"))
    data = "Far from the data" if res.rows is None else "Dots are the data. Far from them"
    figure.supxlabel(f"{data} the surface is a guess.", fontsize=9)
    return figure
