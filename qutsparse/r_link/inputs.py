"""From R's vectors, matrices and data frames to NumPy and pandas.

The R package's arguments and the objects in R's files both come this way.
"""

from typing import Any

import numpy as np
import pandas as pd

from .wire import DOUBLE, LIST, LOGICAL, NA_INTEGER, RAW, STRING, Vector


def decode(value: Vector | None) -> Any:
    """The Python counterpart, in pandas where R has names. A lone unnamed value is a scalar."""
    if value is None or value.kind == RAW:
        return value and value.values
    if value.inherits("data.frame") or value.inherits("sparse") or "dim" in value.attributes:
        data, rows, columns = rectangle(value)
        if columns is None and not isinstance(data, pd.DataFrame):
            return data
        if value.inherits("sparse"):
            return pd.DataFrame.sparse.from_spmatrix(data, rows, columns).fillna(0)
        frame = pd.DataFrame(data, copy=False).set_axis(columns, axis=1)
        return frame if rows is None else frame.set_axis(rows)
    names = value.attribute("names")
    if value.kind == LIST:
        items = [decode(item) for item in value.values]
        return items if names is None else dict(zip(names, items, strict=True))
    values = column(value)
    if names is not None:
        return pd.Series(values, index=names)
    return values.tolist()[0] if len(values) == 1 else values


def rectangle(value: Vector) -> tuple[Any, Any, Any]:
    """The cells, the row names and the column names. Missing names are None."""
    if value.inherits("data.frame"):
        index = row_names(value)
        columns = dict(enumerate(map(column, value.values)))
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(index)))
        automatic = isinstance(index, pd.RangeIndex)
        return frame, None if automatic else index, value.attribute("names") or []
    labels = value.attribute("dimnames") or value.attribute("labels")
    rows, columns = (names and names.values for names in labels or [None] * 2)
    if value.inherits("sparse"):
        from scipy.sparse import csc_array

        *parts, shape = (part.values for part in value.values)
        return csc_array(tuple(parts), shape=tuple(shape)), rows, columns
    cells = column(value)
    if not isinstance(cells, np.ndarray):
        cells = cells.to_numpy(dtype=float, na_value=np.nan)
    return cells.reshape(value.attribute("dim"), order="F"), rows, columns


def row_names(frame: Vector) -> pd.Index:
    """A data frame's row names. Those that R gave it are a count from 0."""
    rows = frame.attribute("row.names")
    if rows is None:
        return pd.RangeIndex(len(frame.values[0].values) if frame.values else 0)
    if not isinstance(rows, list) and len(rows) == 2 and rows[0] == NA_INTEGER:
        return pd.RangeIndex(abs(rows[1]))
    return pd.Index(rows)


def column(value: Vector) -> Any:
    """The values of a vector as an array, with what its class says of them."""
    if value.inherits("factor"):
        return _factor(value)
    values = _bare(value)
    if value.inherits("Date") or value.inherits("POSIXct"):
        numbers = pd.Series(values).astype(float).replace([np.inf, -np.inf], np.nan)
        return pd.to_datetime(numbers, unit="D" if value.inherits("Date") else "s").array
    if (declared := _declared_missing(value, values)).any():
        numbers = value.kind != STRING
        return pd.Series(values).astype(float if numbers else object).mask(declared).to_numpy()
    return values


def _bare(value: Vector) -> Any:
    if value.kind == STRING:
        return np.array(value.values, dtype=object)
    if value.inherits("integer64"):  # bit64 keeps integers in the bits of doubles
        whole = value.values.view(np.int64)
        missing = whole == np.iinfo(np.int64).min
        return np.where(missing, np.nan, whole) if missing.any() else whole
    if value.kind == DOUBLE:
        return value.values
    missing = value.values == NA_INTEGER
    if value.kind == LOGICAL:
        flags = value.values != 0
        return pd.arrays.BooleanArray(flags, missing) if missing.any() else flags
    numbers = value.values.astype(np.int64)
    return pd.arrays.IntegerArray(numbers, missing) if missing.any() else numbers


def _factor(value: Vector) -> pd.Categorical:
    """An R factor as a `Categorical`. A level that is itself NA, as addNA() makes, is missing."""
    levels = value.attribute("levels")
    codes = np.where(value.values == NA_INTEGER, 0, value.values)
    labels = np.array([None, *levels], dtype=object)[codes]
    named = [level for level in dict.fromkeys(levels) if level is not None]
    return pd.Categorical(labels, named, value.inherits("ordered"))


def _declared_missing(value: Vector, values: Any) -> np.ndarray:
    """Flags for the values that haven's `na_values` and `na_range` declare to be missing."""
    flags = np.zeros(len(values), bool)
    if (codes := value.attribute("na_values")) is not None:
        flags |= pd.Series(values).isin(codes).to_numpy(bool)
    if (limits := value.attribute("na_range")) is not None:
        flags |= pd.Series(values).between(*limits).to_numpy(bool, na_value=False)
    return flags
