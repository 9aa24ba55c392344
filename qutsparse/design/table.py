"""One view of arrays, sparse matrices and pandas or polars frames: named columns of values."""

import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import listed, plain, suggestion
from .labels import is_numbered, line_up

# A fit holds one float64 and one float32 copy of the features.
_BYTES_PER_VALUE = 12
_ASSUMED_MEMORY = 16 * 2**30


@dataclass
class Table:
    """Columns with their names. `named` and `indexed` say whether the user gave those labels."""

    data: Any
    names: tuple[Any, ...]
    index: pd.Index
    named: bool
    indexed: bool
    # From a formula: the computed features by position, and the table that they are made from.
    terms: dict[int, Any] = field(default_factory=dict)
    source: "Table | None" = None
    totals: np.ndarray | None = None

    @cached_property
    def position(self) -> dict[Any, int]:
        return {name: place for place, name in enumerate(self.names)}

    def locate(self, name: Any, argument: str) -> int:
        """The position of a column given by name or, failing that, by a position from 0."""
        name = plain(name)
        if name in self.position:
            return self.position[name]
        if isinstance(name, int) and 0 <= name < len(self.names):
            return name
        raise InputError(
            f"{argument} names the column {name!r}, which the data do not have."
            + suggestion(name, self.names)
        )

    def column(self, place: int) -> pd.Series:
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, place].rename(self.names[place])
        values = self.data[:, [place]].toarray()[:, 0] if self.sparse else self.data[:, place]
        return pd.Series(values, index=self.index, name=self.names[place])

    @property
    def sparse(self) -> bool:
        return not isinstance(self.data, pd.DataFrame | np.ndarray)

    @cached_property
    def numeric(self) -> np.ndarray:
        """Whether each column is stored as real numbers or booleans."""
        if not isinstance(self.data, pd.DataFrame):
            return np.full(len(self.names), self.data.dtype.kind in "biuf")
        return np.array([dtype.kind in "biuf" for dtype in self.data.dtypes.tolist()], dtype=bool)

    def numbers(self, places: np.ndarray) -> np.ndarray:
        """Numeric columns as rows of a float array, which may share the user's memory."""
        wanted: Any = places
        if len(places) and (np.diff(places) == 1).all():
            wanted = slice(places[0], places[-1] + 1)
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, wanted].to_numpy(dtype=float, na_value=np.nan).T
        block = self.data[:, wanted]
        return np.asarray(block.toarray() if self.sparse else block, dtype=float).T


def as_table(exog: Any, argument: str = "exog") -> Table:
    if isinstance(exog, Table):
        return exog
    indexed = isinstance(exog, pd.DataFrame | pd.Series)
    if isinstance(exog, pd.Series):
        exog = exog.to_frame("x1" if exog.name is None else exog.name)
    elif type(exog).__module__.startswith("polars"):
        exog = _from_polars(exog)
    elif type(exog).__module__.startswith("rpy2"):
        from ..r_link.package import from_r

        return as_table(from_r(exog), argument)
    elif isinstance(exog, dict) or getattr(getattr(exog, "dtype", None), "names", None):
        try:
            exog = pd.DataFrame(exog)
        except ValueError as error:
            raise InputError(f"{argument} is not a table: {error}.") from None
    if isinstance(exog, pd.DataFrame):
        names = tuple(n if type(n) is str else plain(n) for n in exog.columns.tolist())
        if len(set(names)) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise InputError(
                f"{argument} has duplicated column names: {listed(repeated)}. Rename or drop them."
            )
        return Table(exog, names, exog.index, named=True, indexed=indexed)
    data = _checked_sparse(exog) if hasattr(exog, "tocsc") else _as_matrix(exog, argument)
    names = tuple(f"x{place}" for place in range(1, data.shape[1] + 1))
    return Table(data, names, pd.RangeIndex(data.shape[0]), named=False, indexed=False)


def _from_polars(frame: Any) -> pd.DataFrame:
    """Column by column, which needs no pyarrow."""
    if hasattr(frame, "collect"):
        frame = frame.collect()
    columns = frame.get_columns() if hasattr(frame, "get_columns") else [frame]

    def values(column: Any) -> Any:
        if str(column.dtype).startswith(("Categorical", "Enum")):
            return pd.Categorical(column.to_list())
        return column.to_numpy()

    return pd.DataFrame({column.name: values(column) for column in columns})


def _as_matrix(exog: Any, argument: str) -> np.ndarray:
    if isinstance(exog, np.ma.MaskedArray):
        exog = np.ma.filled(exog.astype(float), np.nan)
    try:
        data = np.asarray(exog)
    except ValueError:
        raise InputError(f"The rows of {argument} do not all have the same length.") from None
    if data.ndim not in (1, 2):
        found = f"an array of shape {data.shape}" if data.ndim else type(exog).__name__
        raise InputError(f"{argument} must be a table of rows by features, not {found}.")
    return data[:, None] if data.ndim == 1 else data


def _checked_sparse(matrix: Any) -> Any:
    """Centring makes a sparse matrix dense, so refuse one whose dense form would not fit."""
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        memory = _ASSUMED_MEMORY
    rows, columns = matrix.shape
    if rows * columns * _BYTES_PER_VALUE > 0.75 * memory:
        raise InputError(
            f"The sparse matrix is {rows:,} x {columns:,}. Centring makes it dense, which takes "
            f"{rows * columns * 8 / 1e9:,.1f} GB, and a fit needs half as much again; this machine "
            f"has {memory / 1e9:,.1f} GB. Filter the columns first."
        )
    return matrix.tocsc()


def as_vector(values: Any, table: Table, argument: str) -> pd.Series:
    """One value for each row of `table`, on its index."""
    if type(values).__module__.startswith("rpy2"):
        from ..r_link.package import from_r

        values = from_r(values)
    if values is None or np.isscalar(values):
        raise InputError(f"{argument} must have one value for each row, not {values!r}.")
    labelled = isinstance(values, pd.Series | pd.DataFrame)
    flat_list = isinstance(values, list | tuple) and all(np.ndim(value) == 0 for value in values)
    if flat_list or isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        values = pd.Series(values)
    else:
        own = as_table(values, argument)
        if len(own.names) != 1:
            raise InputError(f"{argument} must be one column, but it has {len(own.names)}.")
        values = own.column(0) if own.named else own.column(0).rename(None)
    by_label = labelled and table.indexed
    if len(values) != len(table.index) and not (by_label and _may_hold(values.index, table)):
        hint = ""
        if len(values) == len(table.names):
            hint = " Are the features in rows? Transpose exog."
        raise InputError(
            f"{argument} has {len(values)} values but exog has {len(table.index)} rows.{hint}"
        )
    if by_label:
        values = values.iloc[line_up(values.index, table.index, argument, "exog")]
    return values if labelled and not by_label else values.set_axis(table.index)


def _may_hold(labels: pd.Index, table: Table) -> bool:
    """Whether these are the labels of more samples than the table's, as a cohort's sheet has."""
    return (
        len(labels) > len(table.index)
        and not is_numbered(labels)
        and labels.isin(table.index).any()
    )
