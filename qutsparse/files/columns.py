"""Decide whether a column that holds words is labels, dates, or numbers with a fault."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn

import pandas as pd

from ..dates import as_dates
from ..errors import InputError
from .advice import Unsettled
from .numbers import MISSING, Notation, looks_numeric

# Such as 12%, <0.5, $3, 5 mg, (1.5) and 1.5-. A code such as 101A is not one.
_DECORATED = re.compile(
    r"[<>~=$€£(]+ ?[-+]?[\d.,]+\)?|[-+]?[\d.,]+( ?[%€°*-]| [^\d\s]+)|-?\d+[.,]\d+\D+"
)
_DATE_LIKE = re.compile(r"\d{4}([-/])\d\d\1\d\d\b.*|\d\d?([-/.])\d\d?\2\d{4}\b.*")
_NO_DATE = (".", "-", "--", "?", "NaT")
_FEW_LEVELS = 8  # doses such as "5 mg" come in a few levels; measurements come in many


def check_is_text(
    cells: list[str], notation: Notation, name: str, locate: Callable[..., str]
) -> None:
    """Raise, naming the first faulty cell, unless the column is plainly made of labels."""
    values = {cell: notation.value(notation.with_point(cell)) for cell in set(cells)}
    words = {cell for cell, value in values.items() if value is None}
    numbers = {
        cell for cell, value in values.items() if value is not None and not math.isnan(value)
    }
    near = {word for word in words if looks_numeric(word) or _DECORATED.fullmatch(word)}
    labels = words - near
    mostly_labels = sum(cell in labels for cell in cells) > sum(cell in numbers for cell in cells)
    few = len(near) <= min(_FEW_LEVELS, len(cells) / 2) and not any(map(looks_numeric, near))
    if (few and not numbers) or (mostly_labels and len(labels) >= len(numbers) + len(near)):
        return
    faulty = [i for i, cell in enumerate(cells) if cell in words]
    first = cells[faulty[0]]
    others = f", nor are {len(faulty) - 1} more cells of it" if len(faulty) > 1 else ""
    if looks_numeric(first):
        grouped = replace(notation, grouped=True)
        mark = "," if notation.decimal == "." else "."
        mark = mark if grouped.value(grouped.with_point(first)) is None else notation.decimal
        remedy = {"decimal": f"Correct it, or give the decimal mark, as with decimal={mark!r}."}
    else:
        remedy = {"na": f"Correct it, or give na={[first]!r} if it means missing."}
    _refuse(
        f"{first[:40]!r} in {name!r} ({locate(faulty[0])}) is not a number{others}.", name, remedy
    )


def _refuse(fault: str, name: str, remedy: dict[str, str], change: str = "Correct it.") -> NoReturn:
    raise Unsettled(
        fault,
        change,
        **remedy,
        categorical=f"If the column holds labels, give categorical={[name]!r}.",
        drop=f"To leave it out, give drop={[name]!r}.",
    )


def dates_in(
    cells: list[str], na: Sequence[str], name: str, locate: Callable[..., str]
) -> pd.Series | None:
    """The column as dates, or None if it holds something else. A stray word in it is refused."""
    missing = MISSING.union(na, _NO_DATE)
    values = pd.Series(
        [None if cell in missing else cell for cell in cells], dtype=object, name=name
    )
    try:
        if (dates := as_dates(values)) is not None:
            return dates
    except InputError as error:
        _refuse(str(error), name, {}, change="")
    present = values.dropna()
    words = [i for i, cell in present.items() if not _DATE_LIKE.fullmatch(cell)]
    if words and 2 * len(words) < len(present):
        word = cells[words[0]]
        remedy = {"na": f"Correct it, or give na={[word]!r} if it means missing."}
        _refuse(f"{word[:40]!r} in {name!r} ({locate(words[0])}) is not a date.", name, remedy)
    return None


def as_factor(labels: pd.Series) -> pd.Series:
    """Labels as a factor, so that no model takes codes such as 1, 2 and 10 for measurements."""
    if isinstance(labels.dtype, pd.CategoricalDtype):
        return labels
    levels = sorted(labels.dropna().unique())
    if all(map(str.isdecimal, levels)):
        levels.sort(key=int)
    return labels.astype(pd.CategoricalDtype(levels))


def as_labels(cells: list[str], na: Sequence[str], *, booleans: bool) -> pd.Series:
    """Text with its missing values marked, or booleans where every cell is true or false."""
    missing = MISSING.union(na)
    # Accents and spaces that look alike have several codes, which must not split a class.
    cells = [unicodedata.normalize("NFC", cell).replace("\xa0", " ") for cell in cells]
    labels = pd.Series([None if cell in missing else cell for cell in cells])
    if booleans and {cell.lower() for cell in set(cells) - missing} <= {"true", "false"}:
        truth = labels.str.lower() == "true"
        return truth.astype(float).where(labels.notna()) if labels.isna().any() else truth
    return labels
