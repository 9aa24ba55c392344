"""Decide whether a column that holds words is text, or numbers with a fault."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

import pandas as pd

from ..errors import InputError
from .numbers import MISSING, Notation, looks_numeric

# Such as 12%, <0.5, $3, 5 mg, (1.5) and 1.5-. A code such as 101A is not one.
_DECORATED = re.compile(
    r"[<>~=$€£(]+ ?[-+]?[\d.,]+\)?|[-+]?[\d.,]+( ?[%€°*-]| [^\d\s]+)|-?\d+[.,]\d+\D+"
)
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
    remedy = (
        "Correct it, or give the decimal mark with --decimal"
        if looks_numeric(first)
        else f"Correct it, or use --na {first[:40]!r} if it means missing"
    )
    raise InputError(
        f"{first[:40]!r} in {name!r} ({locate(faulty[0])}) is not a number{others}. {remedy}. "
        f"If {name!r} holds labels, use --categorical; to leave it out, use --drop."
    )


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
