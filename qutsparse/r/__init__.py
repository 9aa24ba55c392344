"""The bridge to R, for people who run R inside Python through rpy2.

`attach()` gives the embedded R the R package's functions. `to_r` and `write_rds` hand it a fit made
in Python, and `to_python` goes the other way.
"""

from ..r_link.probe import RUnavailableError
from .embedded import attach, to_python, to_r, write_rds

__all__ = ["RUnavailableError", "attach", "to_python", "to_r", "write_rds"]
