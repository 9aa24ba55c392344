"""The z-scores of some variants with their correlations, checked and lined up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..design.containers import as_table
from ..design.labels import as_text, is_numbered
from ..design.prior import read_prior
from ..design.table import Table
from ..errors import InputError
from ..memory import require
from ..options import check_count
from ..values import as_numbers
from ..wording import listed, plain

MOST_VARIANTS = 20_000
_BYTES_PER_PAIR = 48  # the matrix, its eigenvectors and their working copies
_FEWEST_PEOPLE = 10
_ROUNDING = 0.01  # a file may give each correlation to two or three digits


@dataclass(frozen=True)
class Region:
    """`nobs` people gave the `z`, and `reference` other people the `ld`, if that is known.

    Attributes:
        sites: Each variant's chromosome, position and alleles, if they are known.
        notes: What was done with the data.
    """

    names: tuple[Any, ...]
    z: np.ndarray
    ld: np.ndarray
    nobs: int
    reference: int | None
    prior: np.ndarray | None
    sites: pd.DataFrame | None
    notes: tuple[str, ...] = ()


def refuse_large(count: int) -> None:
    remedy = "Cut it into smaller regions."
    if count > MOST_VARIANTS:
        raise InputError(
            f"The region has {count:,} variants, and the limit is {MOST_VARIANTS:,}. {remedy}"
        )
    require(_BYTES_PER_PAIR * count**2, f"A region of {count:,} variants", remedy)


def read_region(z: Any, ld: Any, nobs: Any, reference: Any, prior: Any) -> Region:
    if nobs is None:
        raise InputError("The sample size is missing. Give nobs=, the people behind the z-scores.")
    nobs = check_count("nobs", nobs, _FEWEST_PEOPLE)
    if reference is not None:
        reference = check_count("reference", reference, _FEWEST_PEOPLE)
    scores = _read_z(z)
    refuse_large(len(scores))
    table = as_table(ld, "ld")
    places = _places(scores.index, table)
    labelled = table.named and not is_numbered(pd.Index(table.names))
    if is_numbered(scores.index):
        scores.index = pd.Index(table.names if labelled else [f"x{k + 1}" for k in places])
    names = tuple(map(plain, scores.index))
    values = as_numbers(scores, "z")
    if (bad := ~np.isfinite(values)).any():
        raise InputError(f"z is missing or infinite for {listed(scores.index[bad])}. Drop them.")

    if _holds_correlations(table):
        matrix = _read_correlations(table, places, names)
    elif reference not in (None, len(table.index)):
        raise InputError(f"reference={reference}, but the panel has {len(table.index):,} people.")
    else:
        reference = check_count("The number of people in ld", len(table.index), _FEWEST_PEOPLE)
        matrix = _correlate(table, places, names)
    odds = None if prior is None else read_prior(prior, pd.Index(names), np.arange(len(names)))
    sites = None if table.sites is None else table.sites.iloc[places]
    return Region(names, values, matrix, nobs, reference, odds, sites)


def _read_z(z: Any) -> pd.Series:
    if isinstance(z, pd.DataFrame) and z.shape[1] == 1:
        z = z.iloc[:, 0]
    if not isinstance(z, dict) and (np.ndim(z) != 1 or not len(z)):
        raise InputError("z must have one number for each variant, as a vector or a series.")
    scores = pd.Series(z).copy()
    if scores.index.has_duplicates:
        repeated = scores.index[scores.index.duplicated()].unique()
        raise InputError(f"z names {listed(repeated)} more than once.")
    return scores


def _places(labels: pd.Index, table: Table) -> np.ndarray:
    """Each variant's column. With labels, the LD may have more variants and another order."""
    columns = pd.Index(table.names)
    if table.named and not is_numbered(labels) and not is_numbered(columns):
        places = as_text(columns).get_indexer(as_text(labels))
        if (places < 0).any():
            raise InputError(
                f"The labels of z and ld differ: ld lacks {listed(labels[places < 0])}."
            )
        return places
    if len(labels) != len(columns):
        raise InputError(
            f"z has {len(labels):,} variants, but ld has {len(table.index):,} rows and "
            f"{len(columns):,} columns. It must be their square matrix of correlations, or "
            "genotypes with a column for each."
        )
    return np.arange(len(labels))


def _holds_correlations(table: Table) -> bool:
    """Whether the table is an LD matrix, and not a panel's genotypes with a row for each person."""
    rows = len(table.index)
    if table.sparse or not table.numeric.all() or rows > 2 * len(table.names):
        return False
    first = table.numbers(np.arange(min(rows, len(table.names), 200)))
    calls = np.isin(first[np.isfinite(first)], [0, 1, 2]).all()
    unit_diagonal = np.allclose(first.diagonal(), 1, atol=_ROUNDING)
    named_alike = table.named and table.indexed and as_text(table.index).isin(table.names).all()
    return bool(named_alike or unit_diagonal or (rows == len(table.names) and not calls))


def _read_correlations(table: Table, places: np.ndarray, names: tuple[Any, ...]) -> np.ndarray:
    if len(table.index) != len(table.names):
        raise InputError(
            f"ld must be square, not {len(table.index):,} rows by {len(table.names):,} columns."
        )
    rows = places
    if table.named and table.indexed and not is_numbered(table.index):
        rows = as_text(table.index).get_indexer_for(as_text(pd.Index(table.names)[places]))
        if len(rows) != len(places) or (rows < 0).any():
            raise InputError("The labels of the rows and the columns of ld differ.")
    matrix = np.array(table.numbers(places)[:, rows], float)

    def refuse(flags: np.ndarray, fault: str) -> None:
        if flags.any():
            a, b = np.argwhere(flags)[0]
            raise InputError(
                f"{fault}, but has {matrix[b, a]:g} for {names[b]!r} with {names[a]!r}."
            )

    refuse(~np.isfinite(matrix), "ld must have no gap")
    refuse(np.diag(abs(matrix.diagonal() - 1) > _ROUNDING), "ld must hold correlations")
    refuse(np.abs(matrix) > 1 + _ROUNDING, "ld must hold correlations")
    refuse(np.abs(matrix - matrix.T) > _ROUNDING, "ld must be symmetric")
    matrix = (matrix + matrix.T) / 2
    np.fill_diagonal(matrix, 1.0)
    return matrix


def _correlate(table: Table, places: np.ndarray, names: tuple[Any, ...]) -> np.ndarray:
    """The LD of a panel's genotypes. A missing call counts as its variant's mean."""
    if not table.numeric[places].all():
        odd = [name for name, own in zip(names, table.numeric[places], strict=True) if not own]
        raise InputError(f"ld must hold numbers, but the columns {listed(odd)} do not.")
    calls = np.ma.masked_invalid(table.numbers(places))
    centred = (calls - calls.mean(axis=1, keepdims=True)).filled(0.0)
    lengths = np.linalg.norm(centred, axis=1)
    if len(constant := np.flatnonzero(lengths < 1e-9)):
        raise InputError(
            f"The variants {listed(names[k] for k in constant)} do not vary in the panel, so "
            "their LD is unknown. Drop them."
        )
    centred /= lengths[:, None]
    return centred @ centred.T
