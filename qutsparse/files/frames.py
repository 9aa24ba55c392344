"""From an opened table to a frame with a row for each sample, less what is no feature."""

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..wording import listed
from .names import distinct, find, match, warn_of_dates, warn_of_near_labels
from .options import ReadOptions
from .samples import identifiers
from .sources import Source


def frame_of(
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


def without_useless(frame: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """Leave out what cannot be a feature."""
    names = frame.columns.tolist()
    roles = [names[find(name, names)] for name in wanted]
    frame = with_whole_numbers(frame, roles)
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


def with_whole_numbers(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Whole-numbered labels get their usual look."""
    for name in names:
        column = frame[name]
        if column.dtype.kind == "f" and np.all((column == column.round()) & (column.abs() < 2**53)):
            frame[name] = column.astype(np.int64)
    return frame
