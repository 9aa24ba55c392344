"""R's features as a table, with the vectors that go with its rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..design.arguments import ROW_ARGUMENTS
from ..design.containers import as_table, distinct_names
from ..design.labels import is_numbered, lined_up
from ..design.table import Table
from ..errors import InputError, collecting_warnings
from ..files.plink import read_plink
from ..r_link import wire
from ..r_link.inputs import decode, rectangle


def features(value: wire.Vector) -> Any:
    """Features whose rows count from 1 unless they have names, or a list of kernel matrices."""
    if value.inherits("blocks"):
        blocks = dict(zip(value.attribute("names"), map(features, value.values), strict=True))
        return as_table(blocks)
    if value.kind == wire.LIST and "class" not in value.attributes:
        return decode(value)
    if value.inherits("genotypes"):
        file, samples = map(decode, value.values)
        with collecting_warnings():  # R's read_plink() has given them
            calls = read_plink(Path(file))[samples.index]
        return as_table(replace(calls, samples=samples))
    data, rows, columns = rectangle(value)
    index = pd.RangeIndex(1, data.shape[0] + 1) if rows is None else pd.Index(rows)
    table = replace(as_table(data), index=index, indexed=True)
    if columns is None:
        return table
    if (joined := decode(value.attributes.get("joined"))) is not None:
        joined = joined.set_axis(index)
        columns = [*columns, *joined.columns]
    names = distinct_names(pd.Index(columns), "exog")
    data = data.set_axis(index) if isinstance(data, pd.DataFrame) else table.data
    if (samples := decode(value.attributes.get("samples"))) is not None:
        samples = samples.set_axis(index)
    return Table(data, names, index, named=True, indexed=True, samples=samples, joined=joined)


def index_of(x: Any) -> pd.Index | None:
    return None if isinstance(x, list) else as_table(x).index


def in_order(index: pd.Index | None, values: dict[str, Any], owner: str) -> dict[str, Any]:
    """Those of `values` that go with the rows, in the order of `index`."""
    given = {
        key: values[key] for key in ("y", *ROW_ARGUMENTS, "treatment", "folds") if key in values
    }
    return lined_up(given, None if index is None or is_numbered(index) else index, owner)


def with_rows(x: Any, y: Any, name: str, options: dict[str, Any]) -> tuple[Any, Any, Any]:
    """The features, the named response and the other arguments, for the rows of any `subset`."""
    index = index_of(x)
    subset = options.pop("subset", None)
    by_row = in_order(index, {"y": y} | options, "x")
    if subset is not None:
        if index is None:
            raise InputError("subset is for features, and not for precomputed kernels.")
        rows = np.atleast_1d(subset) - 1
        by_row = {key: taken(own, rows, len(index), key) for key, own in by_row.items()}
        if isinstance(kinship := options.get("background"), np.ndarray):
            options["background"] = taken(kinship, rows, len(index), "background").T[rows]
        x = as_table(x).take(rows)
        index = x.index
    if (y := by_row.pop("y")) is not None:
        y = pd.Series(y, name=name)
        index = pd.RangeIndex(1, len(y) + 1) if index is None else index
        y = y.set_axis(index) if len(index) == len(y) else y
    return x, y, options | by_row


def taken(values: Any, rows: np.ndarray, count: int, name: str) -> Any:
    if not np.ndim(values):
        return values
    if len(values) != count:
        raise InputError(f"{name} has {len(values)} values, but there are {count} rows.")
    return values[rows]
