"""Check a fit on rows that it has not seen."""

from .validating import validate
from .validation import Validation

__all__ = ["Validation", "validate"]
