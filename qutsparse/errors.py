"""The package's exceptions and warnings."""

import inspect
import math
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any

NOT_CONVERGED = "The solver stopped before it converged. Treat the result with caution."
_inner = ContextVar("inner", default=False)
_collected: ContextVar[list[Warning] | None] = ContextVar("collected", default=None)


def callers_level() -> int:
    """The `stacklevel` at which a warning points to the first line outside this package."""
    # A context manager that decorates a function calls it from contextlib.
    ours = os.path.dirname(__file__) + os.sep, inspect.getfile(contextmanager)
    frame = inspect.currentframe()
    level = 0
    while frame and frame.f_code.co_filename.startswith(ours):
        frame = frame.f_back
        level = level + 1
    return level


class InputError(ValueError):
    """Data, a file or an argument cannot be used. The message names the cause."""


class FitError(RuntimeError):
    """The optimisation diverged, so there is no result to report."""


class ConvergenceWarning(UserWarning):
    """A solver or a search stopped at a limit, or a fit interpolates its rows."""


class DataWarning(UserWarning):
    """The data were usable, but something in them deserves a look."""


def _warn(warning: Warning) -> None:
    if (collected := _collected.get()) is None:
        warnings.warn(warning, stacklevel=callers_level())
    else:
        collected.append(warning)


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[Any]:
    """Give a context variable this value for the length of a `with` block."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def collecting_warnings() -> AbstractContextManager[list[Warning]]:
    """Collect this thread's warnings in a list. `catch_warnings` would take every thread's."""
    return setting(_collected, [])


def check_outcome(objective: float, converged: bool) -> None:
    """Raise if a fit diverged, and warn once if it only stopped early."""
    if not math.isfinite(objective):
        raise FitError("The fit diverged: its objective is not finite. There is no result.")
    if not converged:
        _warn(ConvergenceWarning(NOT_CONVERGED))


def warn_of_data(message: str) -> None:
    _warn(DataWarning(message))


def warn_of(cautions: Iterable[str]) -> None:
    """Give each caution as a `ConvergenceWarning`, except within `inner_fits`."""
    if _inner.get():
        return
    for caution in cautions:
        _warn(ConvergenceWarning(caution))


@contextmanager
def inner_fits() -> Iterator[None]:
    """Silence the cautions of fits to folds or subsamples, which are not about the whole fit."""
    with setting(_inner, True):
        yield


def extra(module: str, name: str) -> Any:
    """Import an optional module, or raise an error that says to install the extra `name`."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module.replace('_', '-')}, which cannot be imported ({error}). "
            f"Install it with: pip install 'qutsparse[{name}]'"
        ) from None
