"""The figures of a fit. Each is a matplotlib `Figure` that needs no display."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from ...errors import InputError
from ..network import NetworkResults
from ..svm import SupportVectorResults
from .effects import interacting_pairs, plot_effects, plot_surfaces
from .importance import plot_importance
from .network import plot_network
from .null import plot_null
from .path import plot_path
from .residuals import plot_residuals
from .support_vectors import plot_cost, plot_kernels, plot_scores, plot_support_vectors

__all__ = ["plot_kinds", "plot_results"]


def _path(res: Any) -> Figure:
    path = res.model_for("The path").path(progress=False) if res.path is None else res.path
    return plot_path(path, res)


_DRAW: dict[str, Callable[[Any], Figure]] = {
    "importance": plot_importance,
    "null": plot_null,
    "effects": plot_effects,
    "surfaces": plot_surfaces,
    "network": plot_network,
    "residuals": plot_residuals,
    "path": _path,
    "stability": lambda res: res.stability().plot(),
    "comparison": lambda res: res.compare().plot(),
    "scores": plot_scores,
    "support_vectors": plot_support_vectors,
    "kernels": plot_kernels,
    "cv": plot_cost,
}


def plot_kinds(res: Any, *, refitting: bool = True) -> list[str]:
    """The kinds of figure that a fit has, its default first.

    `refitting=False` leaves out those that need further fits, or that would be empty.
    """
    if isinstance(res, SupportVectorResults):
        has = {
            "scores": True,
            "support_vectors": res.kernels[0].kind != "precomputed",
            "kernels": res.exponents is not None,
            "cv": res.cv is not None,
        }
    else:
        network, shown = isinstance(res, NetworkResults), refitting or len(res.table) > 0
        has = {
            "importance": shown,
            "null": res.threshold is not None,
            "effects": shown,
            "surfaces": network and (refitting or bool(interacting_pairs(res))),
            "network": network and shown,
            "residuals": True,
            "path": not network and (refitting or res.path is not None),
            "stability": refitting,
            "comparison": refitting,
        }
    return [kind for kind, present in has.items() if present]


def plot_results(res: Any, kind: str | None = None) -> Figure:
    """The figure of this `kind`."""
    kinds = plot_kinds(res)
    if kind is not None and (not isinstance(kind, str) or kind not in kinds):
        raise InputError(f"This fit has no plot {kind!r}. It has {', '.join(map(repr, kinds))}.")
    return _DRAW[kind or kinds[0]](res)
