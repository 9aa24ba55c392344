"""Read the files that scientists have: delimited text, Excel, Parquet, R, PLINK and .h5ad.

>>> y, X = qs.files.read("expression.csv", "growth", response="samples.xlsx")
"""

from ..design.measurements import Measurements
from .reader import read, read_table

__all__ = ["Measurements", "read", "read_table"]
