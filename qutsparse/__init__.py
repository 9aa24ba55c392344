"""Find the few features that matter, with the penalty set by the quantile universal threshold.

Public names load on first use, so that importing the package costs almost nothing.
"""

from importlib import import_module
from typing import Any

from ._version import __version__
from .collector import paused_collection
from .errors import ConvergenceWarning, DataWarning, FitError, InputError

# The module of `models` in which each public name is defined.
_HOMES = {
    "SparseNetwork": "network",
    "SparseLinear": "linear",
    "SparseAdditive": "linear",
    "SupportVectorMachine": "svm",
    "load": "loading",
    "qut": "qut",
    "fit_many": "many",
}
_SUBMODULES = ("datasets", "files", "r", "sklearn", "studies")

__all__ = ["ConvergenceWarning", "DataWarning", "FitError", "InputError", "__version__"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        with paused_collection():
            return getattr(import_module(f"{__name__}.models.{_HOMES[name]}"), name)
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES])
