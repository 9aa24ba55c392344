"""From a file, or two, to a response and its features."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.measurements import Measurements
from ..errors import InputError
from ..wording import listed
from .frames import frame_of, with_whole_numbers, without_useless
from .joining import find_keys, matching_rows, names_like
from .matrices import open_matrix
from .names import distinct, find, match, refuse_ambiguous
from .options import ReadOptions
from .orientation import has_in_rows, turned
from .sources import Source, open_table


def read(
    source: Any,
    target: str,
    *,
    response: Any = None,
    response_sheet: str | None = None,
    keep: Sequence[str] = (),
    **options: Any,
) -> tuple[pd.Series, Any]:
    """Read `(y, X)`, indexed by sample name, ready for a model.

    Parameters
    ----------
    source
        A path (delimited text, Excel, Parquet, RData or RDS), or a pandas or polars frame.
        Features may be in columns or in rows. For a PLINK .bed, an .h5ad or an AnnData, `X` is a
        `Measurements`, which stays on disk or sparse, and `keep` goes to its `samples`.
    target
        The name of the response. Case and padding do not matter.
    response, response_sheet
        A second file or frame that holds the target, matched to the first by sample name.
    keep
        Further columns to have in `X` from either file, such as covariates or a batch.
    **options
        `sheet`, `encoding`, `separator`, `decimal`, `header`, `skip_rows`, `transpose`,
        `samples`, `drop`, `categorical`, `na` and `layer`, as on the command line.

    Whatever is left out is named in a `DataWarning`.
    """
    wanted = [target, *([keep] if isinstance(keep, str) else keep)]
    settings = ReadOptions(**options)
    with _naming(source):
        matrix = open_matrix(source, settings)
    if matrix is not None:
        matrix = _with_samples(matrix, source, response, response_sheet, wanted, settings)
        return matrix.samples.iloc[:, find(target, matrix.samples.columns.tolist())], matrix
    frame = _read(source, response, response_sheet, wanted, settings)
    frame = without_useless(frame, wanted)
    y = frame[frame.columns[find(target, frame.columns.tolist())]]
    if frame.shape[1] == 1:
        raise InputError(f"There is no feature beside the target {y.name!r}.")
    return y, frame.drop(columns=y.name)


def read_table(
    source: Any, *, columns: Sequence[str] | None = None, fitted: Sequence[str] = (), **options: Any
) -> Any:
    """Read a table with a row per sample, indexed by sample name. `options` are as for `read`.

    With `columns`, only those are read, and they come back in that order and spelling. `fitted`
    names every column of the fit that wants them, so that a repeated name is not mistaken.
    A .bed or an .h5ad gives all its `Measurements`.
    """
    settings = ReadOptions(**options)
    with _naming(source):
        if (matrix := open_matrix(source, settings)) is not None:
            return matrix
        table, settings = _upright(open_table(source, settings), columns or [], settings)
        if columns is None:
            return frame_of(table, [], settings)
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
        return frame_of(table, chosen, settings, only=True).set_axis(list(columns), axis=1)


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
            return frame_of(table, [find(name, table.names) for name in wanted], options)
    response = source if response is None else response
    other, shared, there, taken = _open_response(response, sheet, wanted, options)
    with _naming(source):
        table, options, key, other_key = find_keys(table, other, taken, options)
        rows, other_rows = matching_rows(table.text([key])[0], other.text([other_key])[0])
        here = [find(name, table.names) for name in wanted if name not in there]
        # A copy of the target among the features would be found as a perfect needle.
        copies = [table.names[j] for found in match(there, table.names) for j in found]
        theirs = [name for name in options.categorical if match([name], there)[0]]
        ours = [name for name in options.categorical if name not in theirs]
        options = replace(options, drop=[*options.drop, *copies], categorical=ours)
        features = frame_of(table.rows(rows), here, options, key=key)
    with _naming(response):
        shared = replace(shared, categorical=theirs)
        extra = frame_of(other.rows(other_rows), taken, shared, key=other_key, only=True)
    return pd.concat([extra.set_axis(features.index), features], axis=1)


def _open_response(
    response: Any, sheet: str | None, wanted: list[str], options: ReadOptions
) -> tuple[Source, ReadOptions, list[str], list[int]]:
    """The table, its options, the wanted names that it has, and their columns."""
    shared = ReadOptions(sheet, options.encoding, decimal=options.decimal, na=options.na)
    with _naming(response):
        other, _ = _upright(open_table(response, shared), wanted[:1], shared)
        there = [name for name in wanted if name == wanted[0] or match([name], other.names)[0]]
        return other, shared, there, list(dict.fromkeys(find(name, other.names) for name in there))


def _with_samples(
    matrix: Measurements,
    source: Any,
    response: Any,
    sheet: str | None,
    wanted: list[str],
    options: ReadOptions,
) -> Measurements:
    """With the wanted columns in `samples`, from the file of the response if that has them."""
    there: list[str] = []
    samples, labels = matrix.samples.copy(), options.categorical
    if response is not None:
        other, shared, there, taken = _open_response(response, sheet, wanted, options)
        with _naming(source):
            names = matrix.index.astype(str).tolist()
            rows, other_rows = matching_rows(names, names_like(names, other, taken))
        with _naming(response):
            shared = replace(shared, categorical=[n for n in labels if match([n], there)[0]])
            joined = frame_of(other.rows(other_rows), taken, shared, only=True)
        matrix = matrix[np.array(rows)]
        copies = [j for found in match(there, samples.columns.tolist()) for j in found]
        samples = matrix.samples.drop(columns=samples.columns[copies])
        samples = pd.concat([joined.set_axis(matrix.index), samples], axis=1)
    names = samples.columns.tolist()
    with _naming(source):
        covariates = [name for name in wanted[1:] if name not in matrix.columns]
        roles = [names[find(name, names)] for name in (wanted[0], *covariates)]
        factors = [names[find(name, names)] for name in labels]
    codes = [*options.na, *pd.to_numeric(list(options.na), "coerce")]
    for name in roles:
        samples[name] = samples[name].mask(samples[name].isin(codes))
    samples = with_whole_numbers(samples, roles).astype(dict.fromkeys(factors, "category"))
    return replace(matrix, samples=samples)


def _upright(
    table: Source, wanted: Sequence[str], options: ReadOptions
) -> tuple[Source, ReadOptions]:
    turn = has_in_rows(table, wanted) if options.transpose is None else options.transpose
    return turned(table, options) if turn else (table, options)
