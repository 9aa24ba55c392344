"""A validation's accuracy, calibration and replication."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from . import style

_MOST_SIGNALS = 12


def plot_validation(validation: Any) -> Figure:
    replication = validation.replication.head(_MOST_SIGNALS)
    count = 2 + bool(len(replication))
    figure, panels = style.new_figure(1, count, width=3.3 * count, height=3.4)
    _draw_accuracy(panels[0], validation)
    style.add_legend(figure, _draw_calibration(panels[1], validation.calibration))
    if len(replication):
        _draw_replication(panels[2], replication)
    rows = f"{validation.folds} folds" if validation.folds else f"{validation.nobs:,} new rows"
    figure.suptitle(f"Validation on {rows}")
    return figure


def _draw_accuracy(panel: Axes, validation: Any) -> None:
    measures = validation.measures
    places = style.name_rows(panel, measures.index)
    panel.hlines(places, measures["low"], measures["high"], color=style.BLACK)
    panel.plot(measures["accuracy"], places, "o", color=style.BLACK)
    panel.set_xlabel(f"{validation.accuracy_name}, with its 95% interval")


def _draw_calibration(panel: Axes, calibration: Any) -> dict[str, Any]:
    entries = {}
    for code, (rule, own) in enumerate(calibration.groupby(level="rule", sort=False)):
        entries[rule] = panel.plot(own["predicted"], own["observed"], **style.class_look(code))[0]
    middle = calibration["predicted"].mean()
    panel.axline((middle, middle), slope=1, color=style.GREY, linestyle="--", linewidth=0.8)
    panel.set(xlabel="Mean predicted", ylabel="Mean observed")
    return entries


def _draw_replication(panel: Axes, replication: Any) -> None:
    names = [f"{label}: {style.label(row.feature, 14)}" for label, row in replication.iterrows()]
    places = np.arange(len(names))
    panel.set_yticks(places, names)
    panel.set_ylim(len(names) - 0.3, -0.7)
    z = -ndtri(np.maximum(replication["p_value"].fillna(1), 1e-300) / 2)
    colours = np.where(replication["replicated"], style.BLUE, style.GREY)
    panel.barh(places, z, 0.6, color=colours)
    panel.axvline(-ndtri(0.025), color=style.BLACK, linestyle="--", linewidth=0.8)
    panel.set_xlabel("Size of z; blue replicates")
