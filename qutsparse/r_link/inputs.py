"""From R's vectors, matrices and data frames to NumPy and pandas."""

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
    values = _column(value)
    if names is not None:
        return pd.Series(values, index=names)
    return values.tolist()[0] if len(values) == 1 else values


def rectangle(value: Vector) -> tuple[Any, Any, Any]:
    """The cells, the row names and the column names. Missing names are None."""
    if value.inherits("data.frame"):
        rows = value.attribute("row.names")
        automatic = not isinstance(rows, list) and len(rows) == 2 and rows[0] == NA_INTEGER
        index = pd.RangeIndex(abs(rows[1]) if automatic else len(rows))
        frame = pd.DataFrame(dict(enumerate(map(_column, value.values))), index=index)
        return frame, None if automatic else rows, value.attribute("names") or []
    labels = value.attribute("dimnames") or value.attribute("labels")
    rows, columns = (names and names.values for names in labels or [None] * 2)
    if value.inherits("sparse"):
        from scipy.sparse import csc_array

        *parts, shape = (part.values for part in value.values)
        return csc_array(tuple(parts), shape=tuple(shape)), rows, columns
    cells = _column(value)
    if not isinstance(cells, np.ndarray):
        cells = cells.to_numpy(dtype=float, na_value=np.nan)
    return cells.reshape(value.attribute("dim"), order="F"), rows, columns


def _column(value: Vector) -> Any:
    if value.kind == STRING:
        return np.array(value.values, dtype=object)
    if value.kind == DOUBLE:
        return value.values
    missing = value.values == NA_INTEGER
    if value.inherits("factor"):
        codes = np.where(missing, 0, value.values) - 1
        return pd.Categorical.from_codes(
            codes, value.attribute("levels"), value.inherits("ordered")
        )
    if value.kind == LOGICAL:
        flags = value.values != 0
        return pd.arrays.BooleanArray(flags, missing) if missing.any() else flags
    numbers = value.values.astype(np.int64)
    return pd.arrays.IntegerArray(numbers, missing) if missing.any() else numbers
