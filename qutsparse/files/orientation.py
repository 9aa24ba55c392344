"""Turn a table that has its features in rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..errors import InputError, warn_of_data
from ..wording import listed
from .grid import Grid, Remarks
from .names import clean, headed, match
from .numbers import MISSING, looks_numeric
from .options import ReadOptions
from .sources import Source
from .tools import TOOLS, tallies_among, tools_of

_SAMPLED_ROWS = 50
_OUTER_COLUMNS = 20  # the columns that describe features come first or last
_MOST_CLASS_ROWS = 50


def upright(
    table: Source, wanted: Sequence[str], options: ReadOptions
) -> tuple[Source, ReadOptions]:
    """Return the table with its samples in rows, and the options that are still to be applied."""
    turn = _has_in_rows(table, wanted) if options.transpose is None else options.transpose
    return turned(table, options) if turn else (as_it_lies(table), options)


def as_it_lies(table: Source) -> Source:
    """Return a table that is not to be transposed, or refuse it if it seems to have two headers."""
    if table.remarks.doubt is not None:
        raise table.remarks.doubt
    return table


def _has_in_rows(table: Source, wanted: Sequence[str]) -> bool:
    """Whether more of the wanted names are among the rows than in the header."""
    in_header = sum(map(bool, match(wanted, table.names)))
    if in_header == len(wanted) or not (labels := _label_columns(table)):
        return False
    if table.remarks.traits and not in_header:
        return True
    names = [*table.remarks.traits, *table.text(labels[:1])[0]]
    return sum(map(bool, match(wanted, names))) > in_header


def turned(
    table: Source, options: ReadOptions, known: Collection[str] = ()
) -> tuple[Source, ReadOptions]:
    """Transpose a table, less its annotation columns, and return the options still to be applied.

    `known` are the names that another file gives the samples.
    """
    labels = _label_columns(table)
    if not labels:
        raise InputError("It has its features in rows, but no column gives their names.")
    hits = match(options.drop, table.names)
    drop = [name for name, found in zip(options.drop, hits, strict=True) if not found]
    flags = _flag_columns(table)
    gone = {j for found in hits for j in found} | {labels[0], *flags}
    samples = _sample_columns(table, gone, known)
    table = _without_flagged(table, flags, labels)

    traits = list(table.remarks.traits)
    tools = tools_of(table.names)
    features = _feature_names(table, labels)
    table = replace(table, names=[samples.get(j, name) for j, name in enumerate(table.names)])
    if isinstance(table, Grid):
        table = table.with_traits_on_top()
    table = table.transposed(labels[0], list(samples))
    table = replace(table, names=["", *traits, *features])
    described = [*traits, *_class_rows(table, first=1 + len(traits))]
    aside = dict.fromkeys(described, "describe the samples") | tallies_among(features, tools)
    return replace(table, remarks=Remarks(aside=aside)), replace(options, drop=drop)


def names_in_header(table: Source, known: Collection[str]) -> list[str]:
    """What the samples would be called if the table were turned."""
    return list(_best_block(table.names, known).values()) or table.names


def _sample_columns(table: Source, gone: set[int], known: Collection[str]) -> dict[int, str]:
    """The columns that hold samples, with the samples' names. The others get a note."""
    names = table.names
    left = [j for j in range(len(names)) if j not in gone and (j or names[0])]
    block = _best_block(names, known)
    if samples := {j: block[j] for j in left if j in block}:
        if others := [names[j] for j in left if j not in block]:
            warn_of_data(
                f"The samples are read from the columns such as {names[min(samples)]!r}. "
                f"The other columns are left out: {listed(others)}."
            )
        return samples
    annotations = [name for tool in tools_of(names) for name in tool.annotations]
    notes = {*headed(annotations, names)}
    notes |= {j for j in left if names[j] in table.remarks.annotations}
    outer = [j for j in _outer_columns(table) if j not in gone]
    worded = _worded(table, outer)
    notes |= set(worded) if len(worded) < len(outer) else set()
    if described := [names[j] for j in left if j in notes]:
        warn_of_data(f"These columns describe the features and are left out: {listed(described)}.")
    return {j: names[j] for j in left if j not in notes}


def _best_block(names: list[str], known: Collection[str]) -> dict[int, str]:
    """Of the blocks that have a column for each sample, the one to read, with its samples' names.

    If the other file names its samples by a block's full headings, that block is the one.
    """
    blocks = []
    for pattern in (re.compile(block) for tool in TOOLS for block in tool.blocks):
        found = {j: own[1] for j, own in enumerate(map(pattern.fullmatch, names)) if own}
        if len(found) > 1 and any(map(pattern.fullmatch, known)):
            return {j: names[j] for j in found}
        if len(found) > 1:
            blocks.append(found)
    return blocks[0] if blocks else {}


def _flag_columns(table: Source) -> list[int]:
    flags = [name for tool in tools_of(table.names) for name in tool.flags]
    columns = headed(flags, table.names)
    return [j for j in columns if set(table.text([j])[0]) <= {"+", *MISSING}]


def _without_flagged(table: Source, flags: list[int], labels: list[int]) -> Source:
    flagged: set[int] = set()
    for j in flags:
        if rows := [i for i, cell in enumerate(table.text([j])[0]) if cell == "+"]:
            features = _feature_names(table.rows(rows), labels)
            warn_of_data(
                f"These features are flagged as {table.names[j]!r} and are left out: "
                f"{listed(features)}."
            )
            flagged.update(rows)
    if not flagged:
        return table
    if not (kept := [i for i in range(len(table)) if i not in flagged]):
        raise InputError("Every feature in it is flagged as one that is not to be used.")
    return table.rows(kept)


def _feature_names(table: Source, labels: list[int]) -> list[str]:
    """Each row's name, from the first of the columns `labels` that gives it one."""
    rows = zip(*table.text(labels), strict=True)
    return [clean(next((cell for cell in row if cell not in MISSING), row[0])) for row in rows]


def _class_rows(table: Source, first: int) -> list[str]:
    """In a table that has been turned, the former first rows, if they held the samples' labels."""
    last = len(table.names) - 1
    columns = list(range(first, min(first + _MOST_CLASS_ROWS, last)))
    worded = _worded(table, [*columns, last])
    if len(worded) > len(columns) > 1:  # the features themselves are labels, such as genotypes
        worded = []
    patterns = [tool.class_rows for tool in TOOLS if tool.class_rows]
    found = []
    for j in columns:
        if j not in worded and not any(re.fullmatch(own, table.names[j]) for own in patterns):
            break
        found.append(table.names[j])
    return found


def _label_columns(table: Source) -> list[int]:
    """The columns of feature names, the best first.

    That is the first column, unless it holds data or only numbers the rows, or a tool says which.
    """
    tools = tools_of(table.names)
    named = headed([name for tool in tools for name in tool.feature_names], table.names)
    annotations = headed([name for tool in tools for name in tool.annotations], table.names)
    worded = _worded(table, _outer_columns(table))
    if named and (0 in (*named, *annotations) or 0 not in worded):
        return named
    first = _some_rows(table).text([0])[0]
    if all(map(str.isdigit, first)):  # gene numbers, unless words stand in for them
        return worded[:1] if worded and (worded[0] > 1 or not table.names[0]) else [0]
    return worded[:1] if all(looks_numeric(cell) or cell in MISSING for cell in first) else [0]


def _outer_columns(table: Source) -> list[int]:
    columns = range(len(table.names))
    return sorted({*columns[:_OUTER_COLUMNS], *columns[-_OUTER_COLUMNS:]})


def _worded(table: Source, columns: list[int]) -> list[int]:
    """Those of `columns` that hold words and no numbers."""
    cells = _some_rows(table).text(columns)
    return [j for j, own in zip(columns, cells, strict=True) if _are_words(own)]


def _some_rows(table: Source) -> Source:
    return table.rows(range(0, len(table), max(1, len(table) // _SAMPLED_ROWS)))


def _are_words(cells: list[str]) -> bool:
    return not any(map(looks_numeric, cells)) and not set(cells) <= MISSING
