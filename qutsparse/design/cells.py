"""Copy a table's coded columns into the storage that suits them, and deal with their gaps."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..kernels.threads import spare_threads, thread_map
from ..matrix.base import BLOCK_VALUES, Matrix
from ..matrix.compact import Compact
from ..matrix.dense import Dense
from ..matrix.sparse import Sparse
from ..memory import require
from .coding import Coding, log_cpm, refuse_non_finite
from .table import Table

_DROP_REMEDY = " Pass missing='drop' to leave such rows out, or missing='impute' to fill features."
_BYTES_PER_VALUE = 12  # a fit holds dense features in double precision and in single


def rows_with_gaps(values: np.ndarray, names: Any, index: pd.Index, missing: str) -> np.ndarray:
    """The rows with a missing value, if those may be dropped. Infinity is always an error."""
    gaps = np.isnan(values)
    if len(empty := np.flatnonzero(gaps.all(axis=1))):
        raise InputError(f"{names[empty[0]]!r} has no values: it is missing in every row.")
    checked = np.where(gaps, 0, values) if missing != "raise" else values
    refuse_non_finite(checked, names, index, _DROP_REMEDY)
    return gaps.any(axis=0)


def read_dense(
    table: Table, coding: Coding, columns: np.ndarray, missing: str
) -> tuple[np.ndarray, np.ndarray]:
    """A private copy of the coded columns, read in blocks, and the rows that have gaps."""
    n = len(table.index)
    require(_BYTES_PER_VALUE * n * len(columns), f"A fit of {n:,} x {len(columns):,} dense values")
    values = np.empty((len(columns), n))
    step = max(64, 8 * BLOCK_VALUES // n)

    def read(start: int) -> np.ndarray:
        block = values[start : start + step]
        wanted = columns[start : start + step]
        block[:] = coding.encode(table, wanted)
        if np.isfinite(block).all():
            return np.zeros(n, bool)
        return rows_with_gaps(block, _names(coding, wanted), table.index, missing)

    # Frames and formulas hold Python's lock, and may warn.
    plain = isinstance(table.data, np.ndarray) and not coding.special and coding.counted is None
    gaps = thread_map(read, range(0, len(columns), step), spare_threads() if plain else 1)
    return values, np.any([np.zeros(n, bool), *gaps], axis=0)


def _names(coding: Coding, columns: np.ndarray) -> list[Any]:
    return [coding.names[feature] for feature in coding.feature_of[columns]]


def read_features(
    table: Table, coding: Coding, columns: np.ndarray, missing: str
) -> tuple[Matrix, np.ndarray]:
    """Read the features and flag the rows with gaps. Sparse or packed data stay so.

    For those, rows are flagged only with `missing="drop"`.
    """
    if (matrix := _compact(table, coding, columns)) is None:
        values, gaps = read_dense(table, coding, columns, missing)
        return Dense(values), gaps
    unknown = np.isnan(matrix.levels)
    faulty = matrix.having(np.isinf(matrix.levels) | (unknown & (missing == "raise")))
    passed_over = table.packed and missing == "impute"  # as on chromosome Y in females
    empty = faulty[:0] if passed_over else matrix.empty()
    if len(first := np.append(empty, faulty)[:1]):
        rows_with_gaps(matrix[first], _names(coding, columns[first]), table.index, missing)
    return matrix, matrix.rows_having(unknown & (missing == "drop"))


def _compact(table: Table, coding: Coding, columns: np.ndarray) -> Compact | None:
    """The columns as a sparse or packed matrix, or None if they must be held dense."""
    features = coding.feature_of[columns]
    own = table.compact[features] & ~np.isin(features, list(coding.special))
    if table.packed:
        whole = own.all() and coding.counted is None
        return table.data[:, features].packed() if whole else None
    if 2 * own.sum() <= len(own) or coding.log_ratios is not None:
        return None
    cells = table.stored(features[own])
    if coding.counted is not None:
        counts = log_cpm(cells.data.astype(float), coding.totals(table)[cells.indices])
        cells = sparse.csc_array((counts, cells.indices, cells.indptr), cells.shape)
    if not own.all():
        cells = sparse.hstack([cells, sparse.csc_array(coding.encode(table, columns[~own]).T)])
        cells = cells.tocsc()[:, np.argsort(np.argsort(~own, kind="stable"))]
    return Sparse.of(cells)


def fill_gaps(
    values: np.ndarray, columns: np.ndarray, weights: np.ndarray, coding: Coding
) -> np.ndarray:
    """Put each column's mean in its gaps, in place. Returns their coded columns and rows."""
    gaps = np.isnan(values)
    places, rows = np.nonzero(gaps)
    for j in np.unique(places):
        if gaps[j].all():
            raise InputError(f"{coding.labels[columns[j]]!r} is missing in every row that is used.")
        seen = values[j, ~gaps[j]]
        values[j, gaps[j]] = seen[0] + np.average(seen - seen[0], weights=weights[~gaps[j]])
    return np.array([columns[places], rows])
