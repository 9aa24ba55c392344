"""The figures of a fit. Each is a matplotlib `Figure` that needs no display."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from ...design.design import Design
from ...fitted.effects import NetworkEffect
from ...fitted.svm import FittedMachine
from .benefit import plot_benefit
from .effects import plot_effects, plot_surfaces
from .findings import plot_findings
from .importance import plot_importance
from .modules import plot_modules, plot_volcano
from .network import plot_network
from .null import plot_null
from .path import plot_path
from .residuals import plot_residuals
from .support_vectors import plot_cost, plot_kernels, plot_scores, plot_support_vectors
from .survival import plot_survival


def figures_of(
    fit: Any, design: Design | None, empty: bool = True
) -> dict[str, Callable[[], Figure]]:
    """The figures that need no further fit, the default first. `empty` keeps those with no data."""
    draw: dict[str, Any]
    if isinstance(fit, FittedMachine):
        placed = fit.kernels[0].kind != "precomputed"
        draw = {
            "scores": plot_scores,
            "support_vectors": placed and partial(plot_support_vectors, design=design),
            "kernels": fit.exponents is not None and plot_kernels,
            "cv": fit.cv is not None and plot_cost,
        }
    else:
        network = isinstance(fit.effect, NetworkEffect)
        shown = empty or len(fit.selection)
        current = fit.answers.has("modules")
        draw = {
            "importance": shown and plot_importance,
            "findings": (empty or fit.answers.available) and plot_findings,
            "modules": (empty or (current and fit.answers.get("modules"))) and plot_modules,
            "benefit": fit.inputs.coding.arms and (empty or fit.predictor.by_arm) and plot_benefit,
            "volcano": (empty or current) and plot_volcano,
            "null": fit.threshold and (lambda fit: plot_null(fit.threshold, bool(fit.needles))),
            "effects": shown and plot_effects,
            "surfaces": network and (empty or fit.about_rows.pairs) and plot_surfaces,
            "network": network and shown and plot_network,
            "survival": fit.response.status is not None and plot_survival,
            "residuals": (empty or fit.rows is not None) and plot_residuals,
            "path": not network and fit.details.path and partial(plot_path, fit.details.path),
        }
    return {kind: partial(function, fit) for kind, function in draw.items() if function}
