"""Dates, however they are written, as a time in days."""

import datetime
import re

import numpy as np
import pandas as pd

from .errors import InputError

_CLOCK = r"([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_CLOCK}")
_MONTH_NAMED = re.compile(r"\d\d?([- ]?)[A-Za-z]{3,9}\1\d{4}|[A-Za-z]{3,9} \d\d?, \d{4}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_CLOCK}")


def as_dates(values: pd.Series) -> pd.Series | None:
    """The column as dates, or None if it holds something else. A factor stays a factor.

    Raises:
        InputError: Its dates, such as 01/02/2024, can be read with the day or the month first.
    """
    if values.dtype.kind == "M":
        return values
    if values.dtype.kind not in "OUT" or isinstance(values.dtype, pd.CategoricalDtype):
        return None
    cells = values.dropna()
    if not len(cells):
        return None
    if all(isinstance(cell, datetime.date) for cell in cells):
        return _parsed(values, day_first=False)
    if not all(isinstance(cell, str) for cell in cells):
        return None
    if all(_YEAR_FIRST.fullmatch(cell) or _MONTH_NAMED.fullmatch(cell) for cell in cells):
        return _parsed(values, day_first=False)
    if all(map(_YEAR_LAST.fullmatch, cells)):
        return _with_year_last(values)
    return None


def _with_year_last(values: pd.Series) -> pd.Series | None:
    """Parse dates such as 25/01/2024, where a number above 12 shows which part is the day."""
    cells = values.dropna()
    parts = cells.str.extract(_YEAR_LAST)
    first = parts[0].astype(int)
    second = parts[2].astype(int)
    if first.max() > 12 and second.max() > 12:
        return None
    if max(first.max(), second.max()) <= 12 and (first != second).any():
        raise InputError(
            f"The date {cells[first != second].iloc[0]} in {values.name!r} may have its day or its "
            "month first. Write the dates with the year first, as in 2024-02-01."
        )
    return _parsed(values, day_first=first.max() > 12)


def _parsed(values: pd.Series, day_first: bool) -> pd.Series | None:
    try:
        dates = pd.to_datetime(values, format="mixed", dayfirst=day_first, utc=True)
    except ValueError:
        return None
    return dates.dt.tz_localize(None)


def in_days(times: pd.Series) -> np.ndarray:
    """Dates as days since 1970, as R counts them, and durations as days."""
    if times.dtype.kind == "M":
        times = pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")
    return (times / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)
