"""One column of the user's data, read as labels or as numbers."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError
from .wording import listed, plain


def sorted_labels(values: pd.Series) -> tuple[Any, ...]:
    """The distinct values, sorted by value whatever order a factor gives them."""
    try:
        labels = {plain(value) for value in values.dropna().unique()}
    except TypeError:
        what = "The response" if values.name is None else f"Column {values.name!r}"
        raise InputError(f"{what} holds lists or the like. Give one value in each cell.") from None
    return tuple(sorted(labels, key=lambda label: (isinstance(label, str), label)))


def label_codes(values: pd.Series, labels: tuple[Any, ...]) -> np.ndarray:
    """Each value's position among `labels`: NaN if it is missing and -1 if it is not there."""
    codes, found = pd.factorize(values)
    place = {str(label): code for code, label in enumerate(labels)}
    place.update({label: code for code, label in enumerate(labels)})
    known = [place.get(plain(value), place.get(str(value), -1)) for value in found]
    return np.array([*known, np.nan])[codes]


def as_numbers(values: pd.Series, what: str) -> np.ndarray:
    """A column that must be numeric. The error names the first cell that is not."""
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=float, na_value=np.nan)
    if values.dtype.kind in "mMc":
        raise InputError(f"{what} has the type {values.dtype}. Convert it to real numbers.")
    cells = values.astype(object)
    numbers = parse_numbers(cells)
    stray = np.flatnonzero(np.isnan(numbers) & cells.notna().to_numpy())
    if len(stray):
        raise InputError(
            f"{what} should be numeric, but row {plain(values.index[stray[0]])!r} holds "
            f"{plain(cells.iloc[stray[0]])!r}."
        )
    return numbers


def parse_numbers(cells: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.dtype.kind == "c":
        raise InputError(f"Column {cells.name!r} holds complex numbers.")
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def group_codes(values: pd.Series) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Each row's position among the labels, or NaN if it has none, and those labels."""
    codes, labels = pd.factorize(values)
    return np.where(codes < 0, np.nan, codes), tuple(map(plain, labels))


def refuse_rows(
    bad: np.ndarray, fault: str, values: Iterable[Any], index: pd.Index, remedy: str = ""
) -> None:
    """If any row is `bad`, raise an error that quotes the first one and names the others."""
    if bad.any():
        value = next(compress(values, bad))
        first, *others = index[bad]
        shown = value if isinstance(value, str) else f"{value:g}"
        more = f" See also the rows {listed(others, 5)}." if others else ""
        raise InputError(f"{fault}, but row {plain(first)!r} has {shown}.{more}{remedy}")
