"""The package's exceptions and warnings."""

import inspect
import os


def callers_level() -> int:
    """The `stacklevel` at which a warning points to the first line outside this package."""
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    return level


class InputError(ValueError):
    """Data, a file or an argument cannot be used. The message names the cause."""


class FitError(RuntimeError):
    """The optimisation diverged, so there is no result to report."""


class ConvergenceWarning(UserWarning):
    """A solver or a search stopped at a limit, or a fit interpolates its rows."""


class DataWarning(UserWarning):
    """The data were usable, but something in them deserves a look."""
