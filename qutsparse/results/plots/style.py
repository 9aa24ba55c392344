"""The look that every figure shares. Nothing here touches pyplot or matplotlib's settings."""

import io
import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from ...families.prediction import Prediction

NO_NEEDLES = "No feature cleared the penalty, so there is nothing to draw."

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
ORANGE = "#E69F00"
SKY = "#56B4E9"
BLACK = "#222222"
GREY = "#8C8C8C"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
LINES = ("-", "--", "-.", ":")
SEQUENTIAL = "cividis"

WIDTH = 7.0  # inches
ROW_HEIGHT = 0.22
MOST_NAMES = 40  # needles or kernels in one figure
_LONGEST_NAME = 30
_MOST_DRAWN_AS_SHAPES = 150  # more points than this, as shapes, would bloat a vector file
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Picture(Figure):
    """A figure that a notebook shows although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window, as `pyplot.show` does."""
        from matplotlib import pyplot

        if self.canvas.manager is None:
            manager = pyplot.figure(figsize=tuple(self.get_size_inches())).canvas.manager
            assert manager is not None
            manager.canvas.figure = self
            self.set_canvas(manager.canvas)
        pyplot.show()


def new_figure(
    rows: int = 1, columns: int = 1, *, width: float = WIDTH, height: float = 4.0, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row. `sharing` goes to `Figure.subplots`."""
    figure = Picture(figsize=(width, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=9)
        panel.set_axisbelow(True)
    return figure, panels


def label(name: Any, longest: int = _LONGEST_NAME) -> str:
    """A user's name as matplotlib must be given it: never mathematics, and cut if it is long."""
    text = _CONTROL.sub(" ", str(name))
    if len(text) > longest:  # names often differ only at the end
        text = f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"
    return text.replace("$", r"\$")


def name_rows(panel: Axes, names: Any) -> np.ndarray:
    """Label one row for each name, the first on top. Returns the rows' positions."""
    places = np.arange(len(names))
    panel.set_yticks(places, [label(name) for name in names])
    panel.set_ylim(len(names) - 0.3, -0.7)
    panel.tick_params(axis="y", length=0)
    return places


def height_for(rows: int) -> float:
    """The height of a figure with this many named rows."""
    return 1.6 + ROW_HEIGHT * max(rows, 2)


def add_legend(figure: Figure, entries: dict[str, Any]) -> None:
    """One legend under the figure, from labels to artists. A label may start with `_`."""
    blank = [" "] * len(entries)
    widths = sorted((0.65 + 0.07 * len(words) for words in entries), reverse=True)  # inches
    fitting = int((np.cumsum(widths) <= figure.get_figwidth()).sum())
    legend = figure.legend(
        list(entries.values()),
        blank,
        loc="outside lower center",
        ncols=max(1, fitting),
        frameon=False,
        fontsize=9,
    )
    for key in filter(None, legend.legend_handles):
        if isinstance(key, PathCollection):  # a crowded scatter's points are too faint for a key
            key.set(alpha=1, sizes=[20])
    for text, words in zip(legend.get_texts(), entries, strict=True):
        text.set_text(words)


def message(title: str, words: str) -> Figure:
    """A figure that says why there is nothing to draw."""
    figure, (panel,) = new_figure(height=1.4)
    panel.set_axis_off()
    panel.set_title(title)
    panel.text(0.5, 0.5, words, ha="center", va="center", transform=panel.transAxes)
    return figure


def panel_grid(
    count: int, most_across: int, height: float, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels in even rows, each about `height` inches high."""
    rows = -(-count // most_across)
    columns = -(-count // rows)
    width = max(0.7 * WIDTH, 2.7 * columns + 0.6)
    tall = rows * height + (1.4 if rows == 1 else 0.7)
    figure, panels = new_figure(rows, columns, width=width, height=tall, **sharing)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def class_look(code: int) -> dict[str, Any]:
    """A colour and a marker for the class at this position, so that colour is never alone."""
    return {"color": COLOURS[code % len(COLOURS)], "marker": MARKERS[code % len(MARKERS)]}


def dots(panel: Axes, x: np.ndarray, y: np.ndarray, **look: Any) -> Any:
    """A scatter whose points grow smaller and fainter as they grow many."""
    crowd = np.log10(max(len(x), 1))
    size = np.interp(crowd, [2, 3.5], [16, 4])
    alpha = np.interp(crowd, [2, 3.5], [0.7, 0.3])
    usual: dict[str, Any] = {"s": size, "alpha": alpha, "color": GREY, "linewidths": 0}
    return panel.scatter(x, y, rasterized=len(x) > _MOST_DRAWN_AS_SHAPES, **usual | look)


def part_of(shown: int, total: int, things: str) -> str:
    """What a title adds when a figure cannot hold everything."""
    return f" (the first {shown} of {total} {things})" if shown < total else ""


def score_name(response: Prediction) -> str:
    """The quantity that a selecting model adds up, ready to draw."""
    classes = [label(name, 20) for name in response.classes]
    name = label(response.name, 20) if classes else label(response.name)
    return response.score_name.format(name=name, classes=classes)
