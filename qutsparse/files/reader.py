"""From a file, or two, to a response and its features."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..wording import listed
from .joining import find_keys, matching_rows
from .names import distinct, find, match, refuse_ambiguous, warn_of_dates, warn_of_near_labels
from .options import ReadOptions
from .orientation import has_in_rows, turned
from .samples import identifiers
from .sources import Source, open_table


def read(
    source: Any,
    target: str,
    *,
    response: Any = None,
    response_sheet: str | None = None,
    keep: Sequence[str] = (),
    **options: Any,
) -> tuple[pd.Series, pd.DataFrame]:
    """Read `(y, X)`, indexed by sample name, ready for a model.

    Parameters
    ----------
    source
        A path (delimited text, Excel, Parquet, RData or RDS), or a pandas or polars frame.
        Features may be in columns or in rows.
    target
        The name of the response. Case and padding do not matter.
    response, response_sheet
        A second file or frame that holds the target, matched to the first by sample name.
    keep
        Further columns to have in `X` from either file, such as covariates or a batch.
    **options
        `sheet`, `encoding`, `separator`, `decimal`, `header`, `skip_rows`, `transpose`,
        `samples`, `drop`, `categorical` and `na`, as on the command line.

    Whatever is left out is named in a `DataWarning`.
    """
    wanted = [target, *([keep] if isinstance(keep, str) else keep)]
    frame = _read(source, response, response_sheet, wanted, ReadOptions(**options))
    frame = _without_useless(frame, wanted)
    y = frame[frame.columns[find(target, frame.columns.tolist())]]
    if frame.shape[1] == 1:
        raise InputError(f"There is no feature beside the target {y.name!r}.")
    return y, frame.drop(columns=y.name)


def read_table(
    source: Any, *, columns: Sequence[str] | None = None, fitted: Sequence[str] = (), **options: Any
) -> pd.DataFrame:
    """Read a table with a row per sample, indexed by sample name. `options` are as for `read`.

    With `columns`, only those are read, and they come back in that order and spelling. `fitted`
    names every column of the fit that wants them, so that a repeated name is not mistaken.
    """
    settings = ReadOptions(**options)
    with _naming(source):
        table, settings = _upright(open_table(source, settings), columns or [], settings)
        if columns is None:
            return _frame(table, [], settings)
        refuse_ambiguous(columns, table.names, fitted)
        hits = match(columns, table.names)
        if any(len(found) != 1 for found in hits):
            table = replace(table, names=distinct(table.names))
            hits = match(columns, table.names)
        lacking = [name for name, found in zip(columns, hits, strict=True) if len(found) != 1]
        if len(lacking) > 1:
            raise InputError(f"It lacks the columns {listed(lacking)}.")
        for name in lacking:
            find(name, table.names)
        chosen = [found[0] for found in hits]
        return _frame(table, chosen, settings, only=True).set_axis(list(columns), axis=1)


@contextmanager
def _naming(source: Any) -> Iterator[None]:
    """Begin each error with the file that it is about."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, str | os.PathLike):
            raise
        raise InputError(f"{source}: {error}") from error.__cause__


def _read(
    source: Any, response: Any, sheet: str | None, wanted: list[str], options: ReadOptions
) -> pd.DataFrame:
    with _naming(source):
        table = open_table(source, options)
        if response is None and sheet is None:
            table, options = _upright(table, wanted, options)
            return _frame(table, [find(name, table.names) for name in wanted], options)
    response = source if response is None else response
    shared = ReadOptions(sheet, options.encoding, decimal=options.decimal, na=options.na)
    with _naming(response):
        other, _ = _upright(open_table(response, shared), wanted[:1], shared)
        there = [name for name in wanted if name == wanted[0] or match([name], other.names)[0]]
        taken = list(dict.fromkeys(find(name, other.names) for name in there))
    with _naming(source):
        table, options, key, other_key = find_keys(table, other, taken, options)
        rows, other_rows = matching_rows(table.text([key])[0], other.text([other_key])[0])
        here = [find(name, table.names) for name in wanted if name not in there]
        # A copy of the target among the features would be found as a perfect needle.
        copies = [table.names[j] for found in match(there, table.names) for j in found]
        theirs = [name for name in options.categorical if match([name], there)[0]]
        ours = [name for name in options.categorical if name not in theirs]
        options = replace(options, drop=[*options.drop, *copies], categorical=ours)
        features = _frame(table.rows(rows), here, options, key=key)
    with _naming(response):
        shared = replace(shared, categorical=theirs)
        extra = _frame(other.rows(other_rows), taken, shared, key=other_key, only=True)
    return pd.concat([extra.set_axis(features.index), features], axis=1)


def _upright(
    table: Source, wanted: Sequence[str], options: ReadOptions
) -> tuple[Source, ReadOptions]:
    turn = has_in_rows(table, wanted) if options.transpose is None else options.transpose
    return turned(table, options) if turn else (table, options)


def _frame(
    table: Source,
    wanted: list[int],
    options: ReadOptions,
    key: int | None = None,
    only: bool = False,
) -> pd.DataFrame:
    """The `wanted` columns and, unless `only`, all others that are not dropped or sample names."""
    names = table.names
    dropped = {j for name in options.drop for j in match([name], names)[0] or [find(name, names)]}
    if both := [names[j] for j in wanted if j in dropped]:
        raise InputError(f"{listed(both)} cannot be both used and dropped.")
    labels = {find(name, names) for name in options.categorical}
    naming = identifiers(table, {*wanted, *dropped, *labels})
    if key is None:
        key = next(iter(naming), None) if options.samples is None else find(options.samples, names)
    columns = wanted
    if not only:
        _leave_out([names[j] for j in naming if j != key and names[j]], "identify samples")
        unused = {*dropped, *naming, key} - set(wanted)
        columns = [j for j in range(len(names)) if j not in unused]
    frame = table.frame(columns, labels, options)
    if unnamed := [j for j in columns if not names[j]]:
        if filled := [j for j in unnamed if frame[j].notna().any()]:
            before = next((name for name in reversed(names[: filled[0]]) if name), None)
            which = "The first feature" if before is None else f"The feature after {before!r}"
            raise InputError(
                f"{which} has values but no name. Name it, or leave out all that have none with "
                "--drop ''."
            )
        frame = frame.drop(columns=unnamed)
    frame.columns = pd.Index(distinct([names[j] for j in frame.columns]))
    if key is not None:
        frame.index = pd.Index(table.text([key])[0], name=names[key] or None)
    warn_of_dates(frame.columns.tolist())
    return frame


def _without_useless(frame: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """Leave out what cannot be a feature, and give whole-numbered labels their usual look."""
    names = frame.columns.tolist()
    roles = [names[find(name, names)] for name in wanted]
    for name in roles:
        column = frame[name]
        if column.dtype.kind == "f" and np.all((column == column.round()) & (column.abs() < 2**53)):
            frame[name] = column.astype(np.int64)
    empty = frame.columns[frame.isna().to_numpy().all(axis=0)].difference(roles).tolist()
    textual = frame.select_dtypes(exclude=["number", "bool"])
    levels = {name: column.dropna().astype(str) for name, column in textual.items()}
    unique = [
        name
        for name, cells in levels.items()
        if name not in roles and cells.is_unique and len(cells)
    ]
    _leave_out(empty, "are empty")
    _leave_out(unique, "hold text that never repeats")
    for name, cells in levels.items():
        if name not in unique:
            warn_of_near_labels(name, set(cells))
    return frame.drop(columns=[*empty, *unique]) if empty or unique else frame


def _leave_out(names: list[str], reason: str) -> None:
    if names:
        warn_of_data(f"These columns {reason} and are left out: {listed(names)}.")
