"""From whatever holds a user's data to a `Table`."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..matrix.bed import Bed
from ..wording import listed, plain
from .blocks import joined_blocks
from .measurements import Measurements, is_anndata
from .table import Table


def as_table(exog: Any, argument: str = "exog", layer: str | None = None) -> Table:
    if is_anndata(exog):
        exog = Measurements.of_anndata(exog, layer)
    if layer is not None and not (isinstance(exog, Measurements | Table) and exog.layer == layer):
        raise InputError(f"layer= picks a layer of an AnnData, but {argument} is not one.")
    if isinstance(exog, Measurements):
        table = as_table(exog.values, argument)
        labelled = Table(table.data, distinct_names(exog.columns, argument), exog.index, True, True)
        return replace(labelled, samples=exog.samples, sites=exog.sites, layer=exog.layer)
    if isinstance(exog, Table):
        return exog
    if _holds_blocks(exog):
        return joined_blocks({name: as_table(own, f"block {name!r}") for name, own in exog.items()})
    indexed = isinstance(exog, pd.DataFrame | pd.Series)
    if isinstance(exog, pd.Series):
        exog = exog.to_frame("x1" if exog.name is None else exog.name)
    elif type(exog).__module__.startswith("polars"):
        exog = _from_polars(exog)
    elif type(exog).__module__.startswith("rpy2"):
        from ..r_link.package import from_r

        return as_table(from_r(exog), argument)
    elif hasattr(exog, "tocsc"):
        exog = _by_columns(exog, argument)  # before the next, since a dok_array is a dict too
    elif isinstance(exog, dict) or getattr(getattr(exog, "dtype", None), "names", None):
        try:
            exog = pd.DataFrame(exog)
        except ValueError as error:
            raise InputError(f"{argument} is not a table: {error}.") from None
        indexed = not exog.index.equals(pd.RangeIndex(len(exog)))  # from labelled columns
    if isinstance(exog, pd.DataFrame):
        return Table(exog, distinct_names(exog.columns, argument), exog.index, True, indexed)
    compact = isinstance(exog, Bed) or hasattr(exog, "tocsc")
    data = exog if compact else _as_matrix(exog, argument)
    names = tuple(f"x{place}" for place in range(1, data.shape[1] + 1))
    return Table(data, names, pd.RangeIndex(data.shape[0]), named=False, indexed=False)


def _holds_blocks(exog: Any) -> bool:
    """Whether it is a dict of tables, and not one of columns."""
    if not isinstance(exog, dict) or hasattr(exog, "tocsc") or not exog:
        return False
    return all(
        isinstance(own, Table) or len(getattr(own, "shape", ())) == 2 for own in exog.values()
    )


def distinct_names(columns: pd.Index, argument: str) -> tuple[Any, ...]:
    names = tuple(n if type(n) is str else plain(n) for n in columns.tolist())
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(
            f"{argument} has duplicated column names: {listed(repeated)}. Rename or drop them."
        )
    return names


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


def _by_columns(matrix: Any, argument: str) -> Any:
    """The matrix in CSC form, with no cell stored twice. The user's matrix stays as it is."""
    if matrix.ndim != 2:
        raise InputError(f"{argument} must be rows by features, not of shape {matrix.shape}.")
    matrix = matrix.tocsc()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix
