"""Each needle's effect over the data, and surfaces for the pairs that act together."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from . import style
from .dependence import Sweep, dependence, interaction, sweep
from .style import BLACK, MOST_NAMES, dots, label, part_of, thinned

_CURVE_POINTS, _SURFACE_POINTS = 80, 25
_MOST_SURFACES, _MOST_LEVELS_NAMED = 12, 20
# The paper's method does not say which needles act together. There a pair counts when its joint
# part is this share of the weaker needle's importance.
_JOINT_SHARE = 0.25


def plot_effects(res: Any) -> Figure:
    """Curves of partial dependence, centred on zero and on one scale."""
    title, needles = "Each needle's effect", res.needles[:MOST_NAMES]
    if not needles:
        return style.message(title, style.NO_NEEDLES)
    across = 3 if len(needles) <= 12 else 4
    figure, panels = style.panel_grid(len(needles), across, 2.0, sharey=True)
    entries: dict[str, Any] = {}
    for panel, needle in zip(panels, needles, strict=True):
        axis = sweep(res, needle, _CURVE_POINTS)
        drawn = _draw_effect(panel, res, axis)
        if not entries or axis.levels is None:
            entries = drawn
    figure.suptitle(title + part_of(len(needles), len(res.table), "needles"))
    figure.supylabel(f"Effect on {style.score_name(res.response)}", fontsize=10)
    style.add_legend(figure, entries)
    return figure


def _draw_effect(panel: Axes, res: Any, axis: Sweep) -> dict[str, Any]:
    curves = dependence(res, axis.own, axis.settings)
    at_rows = np.array([np.interp(axis.observed, axis.places, curve) for curve in curves])
    level = np.average(at_rows, axis=1, weights=res.rows.weights)[:, None]
    rows, entries = thinned(res.nobs), {}
    x = _spread(axis, rows)
    if (residuals := res.response.score_residuals(res.residuals_within)) is not None:
        partial = at_rows[0] - level[0] + residuals
        entries["effect plus residual"] = dots(panel, x, partial[rows])
    else:
        rug = {"marker": "|", "linewidths": 0.8, "s": 40, "transform": panel.get_xaxis_transform()}
        entries["observed values"] = dots(panel, x, np.full(len(x), 0.03), **rug)
        panel.margins(y=0.12)
    for code, curve in enumerate(curves - level):
        look: dict[str, Any] = {
            "color": style.COLOURS[code % len(style.COLOURS)],
            "linestyle": style.LINES[code % len(style.LINES)],
        }
        places = axis.places
        if axis.levels:
            look = style.class_look(code) | {"linestyle": "none", "markersize": 7}
            places = places + 0.6 * ((code + 0.5) / len(curves) - 0.5)
        name = label(res.response.classes[code]) if len(curves) > 1 else "fitted effect"
        entries[name] = panel.plot(places, curve, linewidth=2, **look)[0]
    panel.axhline(0, color=BLACK, linewidth=0.5)
    _mark(panel.xaxis, axis)
    return entries


def _spread(axis: Sweep, rows: np.ndarray) -> np.ndarray:
    """Where to draw the rows. Those of one level are spread out, so that they can be seen."""
    jitter = np.random.default_rng(axis.own).uniform(-0.25, 0.25, len(rows)) if axis.levels else 0
    return axis.observed[rows] + jitter


def _mark(side: Axis, axis: Sweep) -> None:
    side.set_label_text(axis.title, fontsize=10)
    if axis.levels is None:
        side.set_major_locator(MaxNLocator(4))
        return
    step = -(-len(axis.levels) // _MOST_LEVELS_NAMED)
    crowded = side.axis_name == "x" and sum(map(len, axis.levels)) > 18  # type: ignore[attr-defined]
    side.set_ticks(axis.places[::step], axis.levels[::step], rotation=90 if crowded else 0)


def interacting_pairs(res: Any) -> list[tuple[Any, Any]]:
    """The pairs of a network's needles that act together, the strongest first."""
    table = res.table.head(MOST_NAMES)
    own = {needle: res.inputs.places(needle) for needle in table.index}
    pairs = list(combinations(own, 2))
    declared = "acts_with" in table
    if declared:
        partners = dict(zip(own, table["acts_with"], strict=True))
        pairs = [(a, b) for a, b in pairs if b in partners[a] or a in partners[b]]
    sizes = {(a, b): interaction(res, own[a], own[b]) for a, b in pairs}
    if not declared:
        importance = dict(zip(own, table["importance"], strict=True))
        pairs = [pair for pair in pairs if sizes[pair] > _JOINT_SHARE * importance[pair[1]]]
    return sorted(pairs, key=lambda pair: -sizes[pair])


def plot_surfaces(res: Any) -> Figure:
    """Joint partial dependence. Of several classes, the one that varies most is drawn."""
    title, pairs = "Needles that act together", interacting_pairs(res)
    if not pairs:
        return style.message(title, "No two needles act together in this fit.")
    figure, panels = style.panel_grid(min(len(pairs), _MOST_SURFACES), 3, 2.5)
    rows, meshes = thinned(res.nobs, 500), []
    for panel, pair in zip(panels, pairs, strict=False):
        across, up = (sweep(res, needle, _SURFACE_POINTS) for needle in pair)
        wide, high = len(across.places), len(up.places)
        settings = np.vstack([np.tile(across.settings, high), up.settings.repeat(wide, axis=1)])
        values = dependence(res, np.concatenate([across.own, up.own]), settings)
        values -= res.effect.values(res.used_values).mean(axis=1)[:, None]
        output = np.ptp(values, axis=1).argmax()
        if len(values) > 1:
            panel.set_title(f"class {label(res.response.classes[output])}", fontsize=9)
        surface = values[output].reshape(high, wide)
        look: dict[str, Any] = {"cmap": style.SEQUENTIAL, "shading": "nearest", "rasterized": True}
        meshes.append(panel.pcolormesh(across.places, up.places, surface, **look))
        if not (across.levels or up.levels) and np.ptp(surface) > 0:
            contours: dict[str, Any] = {"colors": "white", "linewidths": 0.6, "linestyles": "solid"}
            panel.contour(across.places, up.places, surface, 6, **contours)
        white = {"color": "white", "s": 7, "edgecolors": BLACK, "linewidths": 0.3}
        dots(panel, _spread(across, rows), _spread(up, rows), **white)
        _mark(panel.xaxis, across)
        _mark(panel.yaxis, up)
    limits = np.array([mesh.get_clim() for mesh in meshes])
    for mesh in meshes:
        mesh.set_clim(limits.min(), limits.max())
    words = f"Effect on {style.score_name(res.response)}"
    figure.colorbar(meshes[0], ax=panels, label=words, aspect=10 * figure.get_figheight() / 2)
    figure.suptitle(title + part_of(len(panels), len(pairs), "pairs"))
    figure.supxlabel("Dots are the data. Far from them the surface is a guess.", fontsize=9)
    return figure
