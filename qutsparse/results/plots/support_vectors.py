"""The figures of a support vector machine."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from sklearn.utils.extmath import randomized_svd

from ...design.design import Design
from ...fitted.dependence import thinned
from ...fitted.svm import FittedMachine
from . import style
from .style import BLACK, BLUE, GREY, MOST_NAMES, label, part_of

_GRID_POINTS = 200
_REJECTED: dict[str, Any] = {"facecolor": GREY, "alpha": 0.25, "linewidth": 0}


def plot_scores(res: FittedMachine) -> Figure:
    """Each row's score, by class. Of several classes, the score is that of the row's own."""
    classes = res.response.classes
    codes = res.response.values.astype(int)
    rows = np.arange(len(codes))
    two = len(res.scores) == 1
    scores = res.scores[0] if two else res.scores[codes, rows]
    figure, (panel,) = style.new_figure(
        height=style.height_for(min(4 * len(classes), len(classes) + 16))
    )
    style.name_rows(panel, classes)
    jitter = np.random.default_rng(0).uniform(-0.35, 0.35, len(rows))
    _draw_rows(panel, res, rows, scores, codes + jitter)
    entries = _keys(panel)
    low, high = res.rule.cuts
    if two and low < high:
        entries["rejected"] = panel.axvspan(low, high, zorder=0, **_REJECTED)
    elif two or res.rule.rejects:
        words = "decision boundary" if two else "least score accepted"
        entries[words] = panel.axvline(high, color=BLACK, linestyle="--")
    whose = f"towards {label(classes[1])}" if two else "of each row's own class"
    panel.set(title=_title(res), xlabel=f"Score {whose}", ylabel=label(res.response.name))
    style.add_legend(figure, entries)
    return figure


def plot_support_vectors(res: FittedMachine, design: Design | None) -> Figure:
    """The rows in two columns with the decisions, or else in two principal components."""
    inputs = res.inputs
    if design is None:
        rows = res.support_rows
        examples = res.vectors
    else:
        rows = np.arange(res.nobs)
        examples = inputs.read(design.held_out())[0].T
    names = [label(inputs.coding.labels[column]) for column in inputs.columns[:2]]
    points = examples[:, :2] * inputs.scale[:2] + inputs.center[:2]
    if examples.shape[1] == 1:
        points = np.column_stack([points, res.scores[:, rows].max(axis=0)])
        names.append("Score" if len(res.scores) == 1 else "Highest score")
    elif examples.shape[1] > 2:
        left, sizes, _ = randomized_svd(examples, 2, random_state=0)
        points = left * sizes
        names = ["First principal component", "Second principal component"]
    figure, (panel,) = style.new_figure(height=5.4)
    entries = _draw_rows(panel, res, rows, *points.T) | _keys(panel)
    if examples.shape[1] == 2:
        entries |= _draw_decisions(panel, res)
    panel.set(title=_title(res), xlabel=names[0], ylabel=names[1])
    style.add_legend(figure, entries)
    return figure


def _title(res: FittedMachine) -> str:
    return f"{res.n_support:,} of {res.nobs:,} rows are support vectors"


def _draw_rows(
    panel: Axes, res: FittedMachine, rows: np.ndarray, x: np.ndarray, y: np.ndarray
) -> dict[str, Any]:
    """Draw support vectors filled and other rows hollow. Returns a legend key for each class."""
    shown = thinned(len(rows))
    x = x[shown]
    y = y[shown]
    codes = res.response.values[rows[shown]]
    supports = np.isin(rows[shown], res.support_rows)
    entries = {}
    size = np.interp(len(shown), [200, 3000], [5, 2.5])
    for code, name in enumerate(res.response.classes):
        look: dict[str, Any] = style.class_look(code) | {
            "linestyle": "none",
            "markersize": size,
            "markeredgewidth": 0.7,
        }
        look["rasterized"] = len(shown) > 1000
        others = (codes == code) & ~supports
        vectors = (codes == code) & supports
        panel.plot(x[others], y[others], markerfacecolor="none", alpha=0.6, **look)
        entries[label(name)] = panel.plot(x[vectors], y[vectors], zorder=3, **look)[0]
    return entries


def _keys(panel: Axes) -> dict[str, Any]:
    return {
        "support vector": panel.plot([], [], "o", color=BLACK)[0],
        "other row": panel.plot([], [], "o", color=BLACK, markerfacecolor="none")[0],
    }


def _draw_decisions(panel: Axes, res: FittedMachine) -> dict[str, Any]:
    """Tint the plane by the class that would be predicted there."""
    x = np.linspace(*panel.get_xlim(), _GRID_POINTS)
    y = np.linspace(*panel.get_ylim(), _GRID_POINTS)
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(x, y)])
    scale = np.where(res.inputs.scale > 0, res.inputs.scale, np.inf)
    standardised = (grid - res.inputs.center) / scale
    decided = res.rule.decide(res.score_at(standardised)).reshape(len(y), len(x))
    for code in np.unique(decided):
        rejected = code < 0
        colour = GREY if rejected else style.class_look(code)["color"]
        alpha = _REJECTED["alpha"] if rejected else 0.12
        inside = (decided == code).astype(float)
        panel.contourf(x, y, inside, [0.5, 1.5], colors=[colour], alpha=alpha, zorder=0)
        if not inside.all():
            panel.contour(x, y, inside, [0.5], colors=BLACK, linewidths=0.6)
    return {"rejected": Patch(**_REJECTED)} if (decided < 0).any() else {}


def plot_kernels(res: FittedMachine) -> Figure:
    """The learned weights, largest first."""
    weights = res.kernel_weights.sort_values(ascending=False, kind="stable").head(MOST_NAMES)
    figure, (panel,) = style.new_figure(height=style.height_for(len(weights)))
    bars = panel.barh(style.name_rows(panel, weights.index), weights.to_numpy(), 0.7, color=BLUE)
    panel.bar_label(bars, [f"{w:.3g}" if w else "dropped" for w in weights], padding=3, fontsize=8)
    panel.margins(x=0.1)
    title = f"{np.count_nonzero(res.weights)} of {len(res.weights)} kernels are kept"
    panel.set(title=title + part_of(len(weights), len(res.weights), "kernels"), xlabel="Weight")
    return figure


def plot_cost(res: FittedMachine) -> Figure:
    """The cross-validation that chose C."""
    assert res.cv is not None
    figure, (panel,) = style.new_figure(height=3.8)
    costs = res.cv.index
    loss = res.cv["loss"]
    error = res.cv["standard_error"]
    entries = {
        "mean ± standard error": panel.errorbar(costs, loss, error, fmt="o-", color=BLUE),
        f"chosen C = {res.C:.3g}": panel.axvline(res.C, color=BLACK, linestyle=":"),
    }
    words = f"Held-out {res.rule.loss.replace('_', ' ')} loss"
    panel.set(xscale="log", title="The choice of C", xlabel="C", ylabel=words)
    style.add_legend(figure, entries)
    return figure
