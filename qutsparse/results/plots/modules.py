"""The modules' leading members, and every feature's effect alone."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from . import style

_MOST_MODULES = 12
_MOST_MEMBERS = 12
_MOST_NAMED = 6


def plot_modules(fit: Any) -> Figure:
    """For each module, how strongly its leading members follow the response, and which way."""
    modules = fit.answers.get("modules")
    title = "Features that move together and follow the response"
    if not modules:
        return style.message(title, "This fit has no module.")
    names = fit.answers.get("confidence").names
    shown = modules[:_MOST_MODULES]
    rows = min(max(len(module.members) for module in shown), _MOST_MEMBERS)
    figure, panels = style.panel_grid(len(shown), 2, 1.0 + style.ROW_HEIGHT * rows)
    figure.set_figwidth(style.WIDTH * (1.3 if len(shown) > 1 else 1))
    for number, (panel, module) in enumerate(zip(panels, shown, strict=True), 1):
        likeliest = np.abs(module.direction).argmax()
        signs = module.signs[:rows] * np.sign(module.direction[likeliest])
        places = style.name_rows(panel, [names[j] for j in module.members[:rows]])
        colours = np.where(signs > 0, style.BLUE, style.VERMILION)
        panel.barh(places, signs * module.strengths[:rows], 0.7, color=colours)
        for side in np.unique(signs):
            panel.axvline(side, color=style.BLACK, linestyle="--", linewidth=0.8)
        panel.axvline(0, color=style.BLACK, linewidth=0.5)
        of_class = (
            f", for {style.label(fit.response.classes[likeliest], 14)}"
            if len(module.direction) > 1
            else ""
        )
        panel.set_title(f"Module {number}: {len(module.members):,} features{of_class}", fontsize=10)
    figure.suptitle(title + style.part_of(len(shown), len(modules), "modules"))
    figure.supxlabel(
        "Association over the threshold; to the right, it rises with the response", fontsize=9
    )
    return figure


def plot_volcano(fit: Any) -> Figure:
    """Plot each feature's marginal effect for one sd against its -log10 p-value."""
    marginal = fit.answers.get("marginal")
    confidence = fit.answers.get("confidence")
    x = marginal.estimate * marginal.spread
    y = -np.log10(np.maximum(marginal.p_value, 1e-300))
    known = np.isfinite(x) & np.isfinite(y)
    if not known.any():
        return style.message("Each feature alone", "No feature has a single estimate.")
    # A feature that separates the classes has no finite estimate, and is drawn at the edge.
    standard_errors = marginal.std_error * marginal.spread
    bounded = known & (standard_errors < 10 * np.nanmedian(standard_errors))
    edge = 1.1 * np.abs(x[bounded]).max(initial=0) or 1.0
    x = x.clip(-edge, edge)

    def among(groups: list[np.ndarray]) -> np.ndarray:
        return known & np.isin(confidence.of_feature, np.concatenate([[], *groups]))

    in_finding = among([confidence.sets[k] for k in range(confidence.found)])
    in_module = among([module.members for module in fit.answers.get("modules")])
    figure, [panel] = style.new_figure(height=4.6)
    rest = known & ~in_finding & ~in_module
    entries = {"Other": style.dots(panel, x[rest], y[rest])}
    for words, own, code in (("In a module", in_module, 0), ("In a finding", in_finding, 1)):
        if own.any():
            entries[words] = style.dots(panel, x[own], y[own], alpha=0.8, **style.class_look(code))
    names = fit.inputs.coding.names
    last = np.inf
    for j in np.flatnonzero(known)[np.argsort(-y[known], kind="stable")[:_MOST_NAMED]]:
        if last - y[j] > 0.04 * y[known].max():  # names any closer would overlap
            side: Any = {"ha": "right" if x[j] > 0 else "left", "va": "bottom", "fontsize": 8}
            panel.annotate(style.label(names[j], 26), (x[j], y[j]), **side)
            last = y[j]
    panel.axvline(0, color=style.BLACK, linewidth=0.5)
    effect = (
        "log-odds of its class" if marginal.classes is not None else style.score_name(fit.response)
    )
    panel.set(
        xlabel=f"Change in {effect} for one sd", ylabel="-log10 p", title="Each feature alone"
    )
    style.add_legend(figure, entries)
    return figure
