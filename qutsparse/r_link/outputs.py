"""From NumPy and pandas to R's vectors, matrices and data frames."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .wire import DOUBLE, INTEGER, LIST, LOGICAL, NA_INTEGER, RAW, STRING, Vector


def encode(value: Any) -> Any:
    """The R counterpart. A dict is a named list, and a frame a matrix; see `data_frame`."""
    if value is None or isinstance(value, Vector):
        return value
    if isinstance(value, bytes):
        return Vector(RAW, value)
    if isinstance(value, dict):
        return attributed(encode(list(value.values())), names=strings(value))
    if isinstance(value, list | tuple):
        return Vector(LIST, [encode(item) for item in value])
    if isinstance(value, pd.Series):
        return attributed(_vector(value.to_numpy()), names=strings(value.index))
    if isinstance(value, pd.DataFrame):
        labels = [strings(value.index), strings(value.columns)]
        return attributed(encode(value.to_numpy()), dimnames=labels)
    values = np.asarray(value)
    vector = _vector(values.ravel(order="F"))
    return attributed(vector, dim=np.array(values.shape)) if values.ndim > 1 else vector


def attributed(vector: Vector, **attributes: Any) -> Vector:
    vector.attributes |= {name: encode(value) for name, value in attributes.items()}
    return vector


def classed(fields: dict[str, Any], *classes: str) -> Vector:
    """A named list with an S3 class."""
    return attributed(encode(fields), **{"class": strings(classes)})


def strings(labels: Iterable[Any]) -> Vector:
    """Labels as R would print them."""
    return Vector(STRING, [label if type(label) is str else _text(label) for label in labels])


def data_frame(table: pd.DataFrame) -> Vector:
    """A data frame. A named index becomes the first column, since row names may not repeat."""
    columns = {} if table.index.name is None else {table.index.name: table.index.to_numpy()}
    columns |= {name: column.to_numpy() for name, column in table.items()}
    rows = np.array([NA_INTEGER, -len(table)] if len(table) else [], dtype=int)
    return attributed(classed(columns, "data.frame"), **{"row.names": Vector(INTEGER, rows)})


def _text(label: Any) -> str | None:
    if isinstance(label, tuple):
        return ".".join(strings(label).values)
    if pd.isna(label):
        return None
    if isinstance(label, bool | np.bool_):
        return "TRUE" if label else "FALSE"
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def _vector(values: np.ndarray) -> Vector:
    if values.dtype == object:
        if any(isinstance(item, list | tuple) for item in values):
            return Vector(LIST, [strings(item) for item in values])
        if pd.api.types.infer_dtype(values) == "boolean":
            flags = pd.Series(values, dtype="boolean").astype("Int64").fillna(NA_INTEGER)
            return Vector(LOGICAL, flags.to_numpy(np.int64))
        values = pd.Series(values, dtype=object).infer_objects().to_numpy()
    if values.dtype.kind == "b":
        return Vector(LOGICAL, values)
    if values.dtype.kind in "iu" and np.all(np.abs(values) < 2**31):
        return Vector(INTEGER, values)
    return Vector(DOUBLE, values) if values.dtype.kind in "iuf" else strings(values.tolist())
