"""Read the files that scientists have: delimited text, Excel, Parquet, RData and RDS.

>>> y, X = qs.files.read("expression.csv", "growth", response="samples.xlsx")
"""

from .reader import read, read_table

__all__ = ["read", "read_table"]
