"""The benefit of each arm along each modifier."""

from typing import Any

from matplotlib.figure import Figure

from ...fitted.estimates import MOST_LEVELS
from . import style
from .style import COLOURS, GREY, LINES, label

_MOST_PANELS = 9
_TITLE = "Who benefits"


def plot_benefit(fit: Any) -> Figure:
    arms = fit.inputs.coding.arms
    curves = list(fit.answers.get("modification").curves.items())
    if not curves:
        return style.message(_TITLE, f"No modifier of {label(arms.name)} was found.")
    shown = curves[:_MOST_PANELS]
    figure, panels = style.panel_grid(len(shown), 3, 2.6, sharey=True)
    entries = {}
    for panel, (name, curve) in zip(panels, shown, strict=True):
        keys = [key for key in ("arm", "class") if key in curve]
        for k, ((arm, *of_class), own) in enumerate(curve.groupby(keys, sort=False)):
            look: dict[str, Any] = {"color": COLOURS[k % len(COLOURS)]}
            look["linestyle"] = LINES[k % len(LINES)]
            if len(own) <= MOST_LEVELS:
                reach = [own["estimate"] - own["low"], own["high"] - own["estimate"]]
                line = panel.errorbar(own["value"], own["estimate"], reach, marker="o", **look)[0]
            else:
                [line] = panel.plot(own["value"], own["estimate"], **look)
                ends = own["value"], own["low"], own["high"]
                panel.fill_between(*ends, color=look["color"], alpha=0.15, linewidth=0)
            words = f"{label(arm)} against {label(arms.levels[0])}"
            entries[", ".join([words, *map(label, of_class)])] = line
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.set_xlabel(label(name))
    figure.supylabel(f"Change in {style.score_name(fit.response)}", fontsize=10)
    part = style.part_of(len(shown), len(curves), "modifiers")
    figure.suptitle(f"The effect of {label(arms.name)} along each modifier{part}")
    style.add_legend(figure, entries)
    return figure
