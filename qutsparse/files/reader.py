"""From a file, or two, to a response and its features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.labels import distinct
from ..design.measurements import Measurements
from ..errors import InputError
from ..wording import listed
from .advice import Unsettled, about
from .frames import frame_of, is_plink, with_whole_numbers, without_useless
from .joining import join_matrix, join_table
from .kinships import bare_kinship, named_kinship
from .matrices import open_matrix
from .names import find, headed, match, refuse_ambiguous
from .options import ReadOptions
from .orientation import upright
from .responses import FOR_LONE_TABLE, ResponseFile
from .sources import open_table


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
        `samples`, `drop`, `categorical`, `na` and `layer`, as on the command line. Of these,
        `encoding`, `decimal`, `categorical` and `na` hold for `response` too. Beside a .bed or an
        .h5ad, so do `separator`, `header` and `skip_rows`.

    Whatever is left out is named in a `DataWarning`.
    """
    wanted = [target, *([keep] if isinstance(keep, str) else keep)]
    data = _read(source, response, response_sheet, wanted, target, ReadOptions(**options))
    if isinstance(data, Measurements):
        return data.samples.iloc[:, find(target, data.samples.columns.tolist())], data
    frame = without_useless(data, wanted)
    y = frame[frame.columns[find(target, frame.columns.tolist())]]
    if frame.shape[1] == 1:
        raise InputError(f"There is no feature beside the target {y.name!r}.")
    return y, frame.drop(columns=y.name)


def read_with_covariates(
    source: Any, other: Any, covariates: list[str], response_sheet: str | None, **options: Any
) -> Any:
    """The features of one file with the covariates of another, for rows that have no response."""
    data = _read(source, other, response_sheet, covariates, None, ReadOptions(**options))
    return data if isinstance(data, Measurements) else without_useless(data, covariates)


def read_table(
    source: Any, *, columns: Sequence[str] | None = None, fitted: Sequence[str] = (), **options: Any
) -> Any:
    """Read a table with a row per sample, indexed by sample name. `options` are as for `read`.

    With `columns`, only those are read, and they come back in that order and spelling. `fitted`
    names every column of the fit that wants them, so that a repeated name is not mistaken.
    A .bed or an .h5ad gives all its `Measurements`. A kinship from PLINK or GCTA is labelled by
    the .id file beside it, and one from GEMMA has no labels.
    """
    settings = ReadOptions(**options)
    with about(source):
        if (matrix := open_matrix(source, settings)) is not None:
            return matrix
        if columns is None and (kinship := named_kinship(source)) is not None:
            return kinship
        try:
            table = open_table(source, settings)
        except Unsettled as error:
            headless = columns is None and "header" in error.options
            if headless and (kinship := bare_kinship(source)) is not None:
                return kinship
            raise
        table, settings = upright(table, columns or [], settings)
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


def _read(
    source: Any,
    response: Any,
    sheet: str | None,
    wanted: list[str],
    trait: str | None,
    options: ReadOptions,
) -> pd.DataFrame | Measurements:
    """The features with the `wanted` columns, of which `trait` is the response."""
    with about(source):
        matrix = open_matrix(source, options, FOR_LONE_TABLE if response is not None else ())
    if matrix is not None:
        if response is not None:
            people = set(matrix.samples.get("IID", ())) if matrix.sites is not None else set()
            other = ResponseFile.open(response, sheet, wanted, options, True, people)
            matrix = _matrix_with(other, matrix, source, trait)
        with about(source):
            return _with_coded_samples(matrix, wanted, options)
    with about(source):
        table = open_table(source, options)
        if response is None and sheet is None:
            table, options = upright(table, wanted, options)
            columns = [find(name, table.names) for name in wanted]
            return frame_of(table, columns, options, trait=trait)
    people = set(table.text(headed(["IID"], table.names))[0]) if is_plink(table) else set()
    response = source if response is None else response
    other = ResponseFile.open(response, sheet, wanted, options, people=people)
    with about(source):
        table, options, join = join_table(table, other.table, other.columns, options)
        here = [find(name, table.names) for name in wanted if name not in other.names]
        # A copy of the target among the features would be found as a perfect needle.
        copies = [table.names[j] for found in match(other.names, table.names) for j in found]
        labels = [name for name in options.categorical if name not in other.options.categorical]
        options = replace(options, drop=[*options.drop, *copies], categorical=labels)
        features = frame_of(table.rows(join.rows), here, options, key=join.key)
    if join.names is not None:
        features.index = pd.Index(join.names, name=features.index.name)
    beside = other.frame(join, trait, features.columns.tolist())
    return pd.concat([beside.set_axis(features.index), features], axis=1)


def _matrix_with(
    other: ResponseFile, matrix: Measurements, source: Any, trait: str | None
) -> Measurements:
    """The samples that both have, with the columns of the response's file before their own."""
    with about(source):
        join = join_matrix(matrix, other.table, other.columns)
    matrix = matrix[np.array(join.rows)]
    own = [str(name) for name in matrix.samples.columns]
    joined = other.frame(join, trait, own).set_axis(matrix.index)
    copies = [j for found in match(other.names, own) for j in found]
    samples = matrix.samples.drop(columns=matrix.samples.columns[copies])
    return replace(matrix, samples=pd.concat([joined, samples], axis=1))


def _with_coded_samples(
    matrix: Measurements, wanted: list[str], options: ReadOptions
) -> Measurements:
    """The matrix with the options `na` and `categorical` applied to its table of samples."""
    samples = matrix.samples.copy()
    names = samples.columns.tolist()
    covariates = [name for name in wanted[1:] if name not in matrix.columns]
    roles = [names[find(name, names)] for name in (wanted[0], *covariates)]
    factors = [names[find(name, names)] for name in options.categorical]
    codes = [*options.na, *pd.to_numeric(list(options.na), "coerce")]
    for name in roles:
        samples[name] = samples[name].mask(samples[name].isin(codes))
    samples = with_whole_numbers(samples, roles).astype(dict.fromkeys(factors, "category"))
    return replace(matrix, samples=samples)
