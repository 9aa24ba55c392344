"""Other ways to select features, run on the same data and folds as a fit."""

from .comparing import compare
from .comparison import Comparison

__all__ = ["Comparison", "compare"]
