"""Recognise the names of samples."""

import re
from collections.abc import Collection

from .names import loose
from .numbers import MISSING, looks_numeric
from .sources import Source

_UNIT = "sample|patient|subject|participant|specimen|individual|animal|mouse|record|row|obs"
_HEADING = re.compile(
    rf"({_UNIT})s?\.?(id|name|no|nr|number|code|#)?\.?|(.+\.)?id|id\.ref|names?|index|no\.?|nr\.?|#"
    r"|barcode|(geo\.)?accession|[fi]id"
)
_UNNAMED = re.compile(r"|Unnamed: 0(\.\d)?|\.\.\.1")  # as pandas and readr fill the blank
_LEADING = 20  # sample names come among the first columns, or last


def candidates(table: Source, reserved: Collection[int] = ()) -> dict[int, list[str]]:
    """The columns that may name samples, as text."""
    width = len(table.names)
    columns = [j for j in sorted({*range(min(width, _LEADING)), width - 1}) if j not in reserved]
    return dict(zip(columns, table.text(columns), strict=True))


def identifiers(table: Source, reserved: Collection[int]) -> list[int]:
    """The columns that identify samples and must not be features, the best one first."""
    ranked = []
    for j, cells in candidates(table, reserved).items():
        name, present = table.names[j], [cell for cell in cells if cell not in MISSING]
        unique = len(set(present)) == len(cells)
        numbers = [cell for cell in present if looks_numeric(cell)]
        counts = cells in ([str(i + first) for i in range(len(cells))] for first in (0, 1))
        if j == 0 and (_UNNAMED.fullmatch(name) or (name == "X" and counts)):
            rank = 3 if len(numbers) == len(cells) else 0
        elif _HEADING.fullmatch(loose(name)) and all(map(str.isdigit, numbers)) and present:
            # A column such as "NO" or "index" may be a measurement, unless no value repeats.
            if not unique and not re.match(_UNIT, loose(name)) and loose(name) != "id":
                continue
            rank = 1 if unique else 4
        elif j == 0 and unique and len(cells) > 2 and not any(map(_has_fraction, cells)):
            if 2 * len(numbers) >= len(cells):
                continue
            rank = 2
        else:
            continue
        ranked.append((rank, j))
    return [j for _, j in sorted(ranked)]


def _has_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"\W*\d+[.,]\d+ ?[^\d.]*", cell))
