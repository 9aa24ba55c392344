"""The bridge to R."""

from .inputs import to_python

__all__ = ["to_python"]
