"""Turn a table that has its features in rows."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError, warn_of_data
from ..wording import listed
from .names import clean, match
from .numbers import MISSING, looks_numeric
from .options import ReadOptions
from .samples import candidates
from .sources import Source

_SAMPLED_ROWS = 50


def has_in_rows(table: Source, wanted: Sequence[str]) -> bool:
    """Whether more of the wanted names are in the first column than in the header."""
    in_header = sum(map(bool, match(wanted, table.names)))
    if in_header == len(wanted) or (labels := _labels(table)) is None:
        return False
    return sum(map(bool, match(wanted, table.text([labels])[0]))) > in_header


def turned(table: Source, options: ReadOptions) -> tuple[Source, ReadOptions]:
    """Samples as rows, without the columns that describe features, and the options still due."""
    labels = _labels(table)
    if labels is None:
        raise InputError("It has its features in rows, but no column gives their names.")
    hits = match(options.drop, table.names)
    gone = {j for found in hits for j in found} | {labels} | (set() if table.names[0] else {0})
    notes = [j for j, cells in candidates(_some_rows(table), gone).items() if _are_words(cells)]
    if described := [table.names[j] for j in notes]:
        warn_of_data(f"These columns hold no numbers and are left out: {listed(described)}.")
    gone.update(notes)
    table = table.transposed(labels, [j for j in range(len(table.names)) if j not in gone])
    drop = [name for name, found in zip(options.drop, hits, strict=True) if not found]
    return replace(table, names=list(map(clean, table.names))), replace(options, drop=drop)


def _labels(table: Source) -> int | None:
    """The column of feature names: the first, unless that holds data or only numbers the rows."""
    columns = candidates(_some_rows(table))
    worded = next((j for j, cells in columns.items() if _are_words(cells)), None)
    if all(map(str.isdigit, columns[0])):  # gene numbers, unless words stand in for them
        return worded if worded and (worded > 1 or not table.names[0]) else 0
    return worded if all(map(looks_numeric, columns[0])) else 0


def _some_rows(table: Source) -> Source:
    count = len(table.text([0])[0])
    return table.rows(range(0, count, max(1, count // _SAMPLED_ROWS)))


def _are_words(cells: list[str]) -> bool:
    return not any(map(looks_numeric, cells)) and not set(cells) <= MISSING
