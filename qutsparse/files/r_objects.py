"""Turn the objects in an RData or RDS file into one data frame."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ..design.labels import line_up
from ..errors import InputError
from ..wording import listed

_CODE = ("LANG", "CLO", "ENV")  # a classed list that holds one of these is a fitted model


def read_r(content: bytes, name: str | None = None) -> pd.DataFrame:
    """The object called `name`, or every object side by side (as after `save(x, y)`)."""
    import rdata

    ours = {"data.frame": _data_frame, "factor": _factor, "ordered": _factor}
    constructors: dict[Any, Any] = {**rdata.conversion.DEFAULT_CLASS_MAP, **ours}
    constructors["integer64"] = _integer64
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # rdata warns of every S3 class that it merely unwraps
        parsed = _parse(content)
        left_out = _keep_data(parsed)
        objects = rdata.conversion.convert(
            parsed, constructor_dict=constructors, default_encoding="utf-8"
        )
    if isinstance(objects, dict):
        objects = {k: v for k, v in objects.items() if v is not None and k != ".Random.seed"}
    if objects is None or (isinstance(objects, dict) and not objects):
        held = f", only {listed(dict.fromkeys(left_out))}" if left_out else ""
        raise InputError(f"It holds no table, matrix or vector{held}.")
    if name is not None:
        names = list(objects) if isinstance(objects, dict) else []
        if name not in names:
            raise InputError(f"There is no object {name!r}. The objects are: {', '.join(names)}.")
        objects = {name: objects[name]}
    return _as_frame("x", objects)


def _parse(content: bytes) -> Any:
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    def sequence(state: Any) -> Any:
        """rdata's own leaves the last two values off a falling one, such as 6:1."""
        count, first, step = map(int, state.value)
        info = DEFAULT_ALTREP_MAP[b"compact_intseq"](state)[0]
        return info, (first + step * np.arange(count)).astype(np.int32)

    try:
        return parse_data(
            content, altrep_constructor_dict={**DEFAULT_ALTREP_MAP, b"compact_intseq": sequence}
        )
    except (NotImplementedError, ValueError) as error:
        if "RObjectType" not in str(error):
            raise
        raise InputError(
            "It holds an R object that only R can read, such as a fitted model with its "
            "environments. In R, save the table alone with saveRDS()."
        ) from error


def _keep_data(parsed: Any) -> list[str]:
    """Make functions, models and the like NULL, in place, and return their kinds.

    The names in a data frame get their place in front, because rdata keeps only one of two alike.
    """
    from rdata.parser import RObjectType

    left_out: list[str] = []

    def attributes(node: Any) -> dict[str, Any]:
        found, pair = {}, node.attributes
        while pair is not None and pair.info.type is RObjectType.LIST:
            symbol = pair.tag.referenced_object or pair.tag
            found[symbol.value.value.decode()], pair = pair, pair.value[1]
        return found

    def visit(node: Any) -> None:
        own, kind = attributes(node), node.info.type.name
        classes = (
            [one.value.decode() for one in own["class"].value[0].value] if "class" in own else []
        )
        if kind == "LIST":
            for part in node.value:
                visit(part)
        elif kind == "VEC" and "data.frame" in classes:
            for place, label in enumerate(own["names"].value[0].value if "names" in own else ()):
                label.value = b"%d " % place + (label.value or b"")
        elif kind == "VEC" and not (classes and any(p.info.type.name in _CODE for p in node.value)):
            for part in node.value:
                visit(part)
        elif kind not in ("LGL", "INT", "REAL", "CPLX", "STR", "NILVALUE"):
            left_out.append(classes[0] if classes else {"CLO": "function"}.get(kind, "code"))
            node.info = replace(node.info, type=RObjectType.NILVALUE, object=False)
            node.attributes = None

    visit(parsed.object)
    return left_out


def _integer64(bits: Any, attributes: Mapping[str, Any]) -> Any:
    """bit64 keeps integers in the bits of doubles, with the least for NA."""
    whole = np.array(np.ma.getdata(getattr(bits, "values", bits)), dtype=float).view(np.int64)
    values = np.where(whole == np.iinfo(np.int64).min, np.nan, whole)
    return bits.copy(data=values) if hasattr(bits, "dims") else values


def _data_frame(numbered: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    columns = [(str(key).partition(" ")[2], column) for key, column in numbered.items()]
    # Within a data frame, rows go by position, whatever names a column's elements have.
    parts = []
    for dtype, run in groupby(columns, lambda item: _plain_type(item[1])):
        if dtype:  # thousands of genes make one block, and not a frame each
            labels, vectors = zip(*run, strict=True)
            parts.append(pd.DataFrame(np.array(vectors).T, columns=list(map(str, labels))))
        else:
            parts += [_as_frame(str(name), column) for name, column in run]
    frame = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    names = np.asarray(attributes.get("row.names", []))
    if names.dtype.kind in "UO" and len(names) == len(frame):
        return frame.set_axis(names.tolist())
    return frame.set_axis(next((part.index for part in parts if part.shape[1] > 1), frame.index))


def _plain_type(column: Any) -> str | None:
    """The type of a bare vector of numbers, or None for anything else."""
    plain = type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "if"
    return column.dtype.kind if plain else None


def _factor(codes: Any, attributes: Mapping[str, Any]) -> pd.Series:
    """Unlike rdata's own, this keeps the names of the elements, by which samples are matched."""
    codes = np.ma.filled(np.ma.masked_invalid(getattr(codes, "values", codes)), 0).astype(int)
    levels = pd.Categorical.from_codes(codes - 1, attributes["levels"].tolist())
    return pd.Series(levels, index=attributes.get("names"))


def _as_frame(name: str, value: Any) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, dict) and any(part is not None for part in value.values()):
        parts = {str(key): part for key, part in value.items() if part is not None}
        return _side_by_side({key: _as_frame(key, part) for key, part in parts.items()})
    if isinstance(value, pd.Categorical | pd.Series | pd.api.extensions.ExtensionArray):
        return pd.DataFrame({name: value})
    if getattr(value, "ndim", 0) not in (1, 2):
        raise InputError(f"The R object {name!r} is not a vector, a matrix or a data frame.")
    # rdata gives an xarray when there are dimnames, and a masked array when there are NAs.
    labels = [
        value.coords[dim].values.tolist() if dim in value.coords else None
        for dim in getattr(value, "dims", ())
    ]
    rows, columns = [*labels, None, None][:2]
    cells = value.values if labels else value
    if np.ma.isMaskedArray(cells):
        cells = np.ma.filled(cells.astype(float), np.nan)
    cells = cells.reshape(len(cells), -1 if cells.size else 1)
    width = cells.shape[1]
    if width == 1 and columns is None:
        columns = [name]
    columns = columns or [f"{name}{j + 1}" for j in range(width)]
    return pd.DataFrame(cells, index=rows, columns=columns).infer_objects()


def _side_by_side(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    lengths = {len(part) for part in parts.values() if part.shape[1] == 1}
    if len(lengths) == 1:
        # A matrix with a column for each element of the vectors has its features in rows.
        [n] = lengths
        parts = {
            key: part.T if len(part) != n == part.shape[1] > 1 else part
            for key, part in parts.items()
        }
    if len({len(part) for part in parts.values()}) > 1:
        sizes = ", ".join(f"{name} ({len(part)} rows)" for name, part in list(parts.items())[:12])
        raise InputError(f"The R objects differ in length: {sizes}. Choose one with --sheet.")
    named = [key for key, part in parts.items() if not isinstance(part.index, pd.RangeIndex)]
    index, aligned = parts[named[0]].index if named else None, []
    for key, part in parts.items():
        if key in named:
            part = part.iloc[line_up(part.index, index, key, named[0], lenient=True)]
        aligned.append(part.reset_index(drop=True))
    frame = pd.concat(aligned, axis=1)
    return frame if index is None else frame.set_axis(index)
