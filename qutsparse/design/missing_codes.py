"""Notice numbers, such as -999, that were probably meant as missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..families.outcome import Outcome
from ..matrix.base import Matrix
from ..matrix.dense import Dense
from ..wording import listed
from .coding import Coding

# What people and programs write for "not measured".
CODES = [sign * (10.0**digits - 1) for digits in range(2, 10) for sign in (-1, 1)]
CODES += [-9.0, -88.0, -888.0, -8888.0, 888.0, 8888.0, -99.9, -999.9, 999.9, -9999.9, -32768.0]
_MOST_NAMED = 3


@dataclass(frozen=True)
class Naming:
    """A warning that names rows, with a `note` that does not, for summaries and saved files."""

    note: str
    warning: str


def coded_response(response: Outcome, index: pd.Index) -> Iterator[Naming]:
    """Warn of codes for missing in a numeric response."""
    if (labels := response.labels).dtype.kind in "iuf":
        yield from missing_codes(Dense(labels[None]), lambda _: response.name, index)


def coded_columns(
    values: Matrix, columns: np.ndarray, coding: Coding, index: pd.Index
) -> Iterator[Naming]:
    """Warn of codes for missing in `values`, which hold these coded columns."""
    return missing_codes(values, lambda j: coding.labels[columns[j]], index)


def missing_codes(values: Matrix, names: Any, index: pd.Index) -> Iterator[Naming]:
    """Columns whose least or greatest value is a usual code, and unlike their other values.

    `names` gives a column's name from its position.
    """
    if not values.size:
        return
    ends = values.ends()
    for code in np.intersect1d(ends, CODES):
        # Among thousands of counts, some largest value is 99 by chance, as others are 98 and 101.
        usual = np.count_nonzero((np.abs(ends / code - 1) < 0.2) & (ends != code)) > 1
        found = [
            (names(j), index[values[j] == code])
            for j in np.flatnonzero((ends == code).any(axis=0))
            if _stands_apart(values[j], code, bool(usual))
        ]
        if found:
            yield about_code(code, found)


def about_code(code: float, found: list[tuple[Any, pd.Index]]) -> Naming:
    """Word the warning for a code. `found` has each column that holds it, with its rows."""
    shown = found[:_MOST_NAMED]
    more = f" and {len(found) - len(shown):,} more columns" * (len(found) > len(shown))

    def sentence(columns: list[str]) -> str:
        return (
            f"The value {code:.10g} in {', '.join(columns)}{more} is unlike the other values, and "
            "is often a code for missing. It is used as a number. To mark it as missing, "
            f"replace it with NaN (NA in R), or read the file with na={code:.10g}."
        )

    return Naming(
        note=sentence([repr(name) for name, _ in shown]),
        warning=sentence([f"{name!r} (rows {listed(rows, 5)})" for name, rows in shown]),
    )


def _stands_apart(column: np.ndarray, code: float, usual: bool) -> bool:
    """Whether `code` is unlike the column's other values.

    It lies far beyond them, or is the only negative value, or they are hardly ever whole. `usual`
    says that other columns end near it too, so that it may be a real value.
    """
    others = column[~np.isin(column, CODES)]
    if len(others) < 2 or not np.ptp(others) or (usual and np.sum(column == code) < 3):
        return False
    gap = max(others.min() - code, code - others.max())
    fractional = np.mean(others == others.round()) < 0.05
    repeated = np.sum(column == code) > 1
    return bool(
        gap > np.ptp(others) or code < 0 <= others.min() or (fractional and (repeated or not usual))
    )
