"""One fit for each of many responses, on the same features."""

from .fitting import fit_many

__all__ = ["fit_many"]
