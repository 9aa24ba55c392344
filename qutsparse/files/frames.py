"""From an opened table to a frame with a row for each sample, less what is no feature."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ..design.labels import distinct
from ..errors import InputError, warn_of_data
from ..wording import listed
from .advice import Unsettled
from .columns import as_factor
from .names import find, headed, match, warn_of_dates, warn_of_near_labels
from .options import ReadOptions
from .pedigree import is_unknown_sex, without_zero_code
from .samples import identifiers, names_in, repeated_subjects
from .sources import Source
from .tools import PLINK, tallies_among, tools_of


def frame_of(
    table: Source,
    wanted: list[int],
    options: ReadOptions,
    key: int | None = None,
    only: bool = False,
    trait: str | None = None,
) -> pd.DataFrame:
    """The `wanted` columns and, unless `only`, all others that may be features or name subjects.

    `key` is the column of sample names, if that is known, and `trait` names the response.
    """
    names = table.names
    dropped = {j for name in options.drop for j in match([name], names)[0] or [find(name, names)]}
    if both := [names[j] for j in wanted if j in dropped]:
        raise InputError(f"{listed(both)} cannot be both used and dropped.")
    labels = {find(name, names) for name in options.categorical}
    aside = {j: why for j, why in _set_aside(table).items() if j not in {*wanted, *dropped}}
    naming = identifiers(table, {*wanted, *dropped, *labels, *aside})
    if key is None:
        key = next(iter(naming), None) if options.samples is None else find(options.samples, names)
    columns = wanted
    if not only:
        subjects = repeated_subjects(table, {*wanted, *dropped, *aside, key})
        aside |= {j: "identify samples" for j in naming if j not in subjects}
        note_left_out({names[j]: why for j, why in aside.items() if j != key and names[j]})
        unused = {*dropped, *aside, key} - set(wanted)
        columns = [j for j in range(len(names)) if j not in unused]
        labels.update(subjects)
    frame = _without_unnamed(_values(table, columns, labels, options, trait), names)
    frame.columns = pd.Index(distinct([names[j] for j in frame.columns]))
    if key is not None:
        frame.index = pd.Index(names_in(table, key), name=names[key] or None)
    warn_of_dates(frame.columns.tolist())
    return frame


def _set_aside(table: Source) -> dict[int, str]:
    """The columns that are no features, though they may be asked for, each with what it is."""
    tools = tools_of(table.names)
    by_name = {**tallies_among(table.names, tools), **table.remarks.aside}
    aside = {j: by_name[name] for j, name in enumerate(table.names) if name in by_name}
    bookkeeping = headed([name for tool in tools for name in tool.bookkeeping], table.names)
    return aside | dict.fromkeys(bookkeeping, "describe the samples")


def _values(
    table: Source, columns: list[int], labels: set[int], options: ReadOptions, trait: str | None
) -> pd.DataFrame:
    """The columns by position, as numbers, dates or factors, with the tool's codes for missing."""
    names = table.names
    traits = match([trait], names)[0] if trait is not None else []
    declared = {j for j in columns if names[j] in table.remarks.factors and j not in traits}
    codes = [code for tool in tools_of(names) if tool.signs for code in tool.missing]
    frame = table.frame(columns, labels | declared, replace(options, na=[*options.na, *codes]))
    for j in (labels | declared).intersection(columns).difference(traits):
        frame[j] = as_factor(frame[j])
    if is_plink(table):
        for j in set(headed(["SEX"], names)).intersection(columns):
            frame[j] = frame[j].mask(is_unknown_sex(frame[j].rename(names[j])))
        for j in set(traits).intersection(columns):
            frame[j] = without_zero_code(frame[j].rename(names[j]))
    return frame


def is_plink(table: Source) -> bool:
    """Whether the table names its samples as PLINK does, and so uses its codes."""
    return PLINK in tools_of(table.names)


def _without_unnamed(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    unnamed = [j for j in frame.columns if not names[j]]
    if filled := [j for j in unnamed if frame[j].notna().any()]:
        before = next((name for name in reversed(names[: filled[0]]) if name), None)
        which = "The first feature" if before is None else f"The feature after {before!r}"
        raise Unsettled(
            f"{which} has values but no name.",
            "Name it.",
            drop="Name it, or leave out all that have none with drop=[''].",
        )
    return frame.drop(columns=unnamed) if unnamed else frame


def without_useless(frame: pd.DataFrame, wanted: Collection[str]) -> pd.DataFrame:
    """Leave out what cannot be a feature."""
    names = frame.columns.tolist()
    roles = [names[find(name, names)] for name in wanted]
    frame = with_whole_numbers(frame, roles)
    empty = frame.columns[frame.isna().to_numpy().all(axis=0)].difference(roles).tolist()
    textual = frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    levels = {name: column.dropna().astype(str) for name, column in textual.items()}
    unique = [
        name
        for name, cells in levels.items()
        if name not in roles and cells.is_unique and len(cells)
    ]
    note_left_out(dict.fromkeys(empty, "are empty"))
    note_left_out(dict.fromkeys(unique, "hold text that never repeats"))
    for name, cells in levels.items():
        if name not in unique:
            warn_of_near_labels(name, set(cells))
    return frame.drop(columns=[*empty, *unique]) if empty or unique else frame


def note_left_out(reasons: dict[str, str]) -> None:
    """One warning for each reason, with the names that have it."""
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        warn_of_data(f"These {reason} and are left out: {listed(names)}.")


def with_whole_numbers(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Store these columns as integers if they hold only whole numbers, so that 1.0 prints as 1."""
    for name in names:
        column = frame[name]
        if column.dtype.kind == "f" and np.all((column == column.round()) & (column.abs() < 2**53)):
            frame[name] = column.astype(np.int64)
    return frame
