"""The package's exceptions and warnings."""


class InputError(ValueError):
    """Data, a file or an argument cannot be used. The message names the cause."""


class FitError(RuntimeError):
    """The optimisation diverged, so there is no result to report."""


class ConvergenceWarning(UserWarning):
    """A solver stopped at its iteration limit."""


class DataWarning(UserWarning):
    """The data were usable, but something in them deserves a look."""
