"""Recognise the columns that name samples, and those that name their subjects."""

import re
from collections.abc import Collection

from ..design.headings import names_subjects
from . import pedigree
from .names import headed, heading, loose, whole
from .numbers import MISSING, looks_numeric
from .sources import Source
from .tools import tools_of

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
    by_tool = [tool.sample_names for tool in tools_of(table.names) if tool.sample_names]
    certain = [j for j in headed(by_tool, table.names) if j not in reserved]
    ranked = []
    for j, cells in candidates(table, {*reserved, *certain}).items():
        name = table.names[j]
        present = [cell for cell in cells if cell not in MISSING]
        unique = len(set(present)) == len(cells)
        numbers = [whole(cell) for cell in present if looks_numeric(cell)]
        if j == 0 and (_UNNAMED.fullmatch(name) or (name == "X" and counts_rows(cells))):
            rank = 3 if len(numbers) == len(cells) else 0
        elif _HEADING.fullmatch(heading(name)) and all(map(str.isdigit, numbers)) and present:
            # A column such as "NO" or "index" may be a measurement, unless no value repeats.
            if not unique and not re.match(_UNIT, heading(name)) and loose(name) != "id":
                continue
            rank = 1 if unique else 4
        elif j == 0 and unique and len(cells) > 2 and not any(map(_has_fraction, cells)):
            if 2 * len(numbers) >= len(cells):
                continue
            rank = 2
        else:
            continue
        ranked.append((rank, j))
    return [*certain, *(j for _, j in sorted(ranked))]


def counts_rows(cells: list[str]) -> bool:
    """Whether a column only counts the rows, from 0 or 1."""
    return cells in ([str(i + first) for i in range(len(cells))] for first in (0, 1))


def _has_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"\W*\d+[.,]\d+ ?[^\d.]*", cell))


def _is_fraction(cell: str) -> bool:
    return looks_numeric(cell) and _has_fraction(whole(cell))


def repeated_subjects(table: Source, reserved: Collection[int | None]) -> list[int]:
    """The columns such as `donor` in which a label repeats, so that rows may be replicates.

    Two labels are groups, and fractions are measurements, whatever their heading.
    """
    found = []
    for j, name in enumerate(table.names):
        if j not in reserved and names_subjects(name):
            present = [cell for cell in table.text([j])[0] if cell not in MISSING]
            if 2 < len(set(present)) < len(present) and not any(map(_is_fraction, present)):
                found.append(j)
    return found


def families_of(table: Source, column: int) -> list[str] | None:
    """The FIDs, if `column` is PLINK's IID and the table has them."""
    if heading(table.names[column]) != "iid" or not (found := headed(["FID"], table.names)):
        return None
    return table.text(found[:1])[0]


def names_in(table: Source, column: int) -> list[str]:
    """The samples' names that a column gives."""
    return pedigree.sample_names(families_of(table, column), table.text([column])[0])
