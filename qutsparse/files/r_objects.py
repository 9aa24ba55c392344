"""Turn the objects in an RData or RDS file into one data frame."""

import pandas as pd

from ..design.labels import as_text, line_up
from ..errors import InputError
from ..r_link.inputs import column, rectangle, row_names
from ..r_link.wire import LIST, Vector
from ..wording import listed
from .advice import Unsettled
from .r_values import read_vectors


def read_r(content: bytes, name: str | None = None) -> pd.DataFrame:
    """The object called `name`, or every object side by side (as after `save(x, y)`)."""
    whole, left_out = read_vectors(content)
    objects = _members("x", whole) if whole is not None and _is_list(whole) else {}
    if whole is None or (_is_list(whole) and not objects):
        held = f", only {listed(dict.fromkeys(left_out))}" if left_out else ""
        raise InputError(f"It holds no table, matrix or vector{held}.")
    if name is not None and name not in objects:
        raise InputError(f"There is no object {name!r}. The objects are: {', '.join(objects)}.")
    frame = _as_frame("x", whole) if name is None else _as_frame(name, objects[name])
    # Whole row names are what is left of row numbers after a subset, and name no samples.
    return frame.reset_index(drop=True) if frame.index.dtype.kind == "i" else frame


def _is_list(value: Vector) -> bool:
    return value.kind == LIST and not value.inherits("data.frame") and not value.inherits("POSIXlt")


def _members(name: str, value: Vector) -> dict[str, Vector]:
    names = value.attribute("names") or [""] * len(value.values)
    return {
        own or f"{name}{place + 1}": part
        for place, (own, part) in enumerate(zip(names, value.values, strict=True))
        if part is not None and own != ".Random.seed"
    }


def _as_frame(name: str, value: Vector) -> pd.DataFrame:
    if value.inherits("data.frame"):
        return _data_frame(value)
    if _is_list(value) and value.attribute("names") and (members := _members(name, value)):
        return _side_by_side({key: _as_frame(key, part) for key, part in members.items()})
    shape = value.attribute("dim")
    if value.kind == LIST or (shape is not None and len(shape) > 2):
        raise InputError(f"The R object {name!r} is not a vector, a matrix or a data frame.")
    if shape is None or len(shape) == 1:
        [labels] = value.attribute("dimnames") or [value.attributes.get("names")]
        return pd.DataFrame({name: column(value)}, index=labels and labels.values)
    cells, rows, columns = rectangle(value)
    width = cells.shape[1]
    columns = columns or ([name] if width == 1 else [f"{name}{j + 1}" for j in range(width)])
    return pd.DataFrame(cells, index=rows, columns=columns).infer_objects()


def _data_frame(value: Vector) -> pd.DataFrame:
    """Convert an R data frame. Rows go by position, whatever names a column's elements have."""
    index = row_names(value)
    names: list[str] = []
    columns = []
    for name, part in zip(value.attribute("names") or [], value.values, strict=True):
        if part is None:
            raise InputError(f"The column {name!r} holds neither numbers nor labels.")
        if part.kind != LIST and "dim" not in part.attributes:
            names.append(name or "")
            columns.append(column(part))
            continue
        inner = _as_frame(name, part)
        names += inner.columns.tolist()
        columns += [own.array for _, own in inner.items()]
        if index.dtype.kind == "i" and inner.shape[1] > 1:
            index = inner.index
    return pd.DataFrame(dict(enumerate(columns)), index=index).set_axis(names, axis=1)


def _side_by_side(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    vectors = [part for part in parts.values() if part.shape[1] == 1]
    if len({len(vector) for vector in vectors}) == 1:
        parts = {key: _along(part, vectors) for key, part in parts.items()}
    if len({len(part) for part in parts.values()}) > 1:
        sizes = ", ".join(f"{name} ({len(part)} rows)" for name, part in list(parts.items())[:12])
        largest = max(parts, key=lambda name: parts[name].size)
        raise Unsettled(
            f"The R objects differ in length: {sizes}.",
            "Save the one to read alone.",
            sheet=f"Choose one, as with sheet={largest!r}.",
        )
    named = [key for key, part in parts.items() if not isinstance(part.index, pd.RangeIndex)]
    index = as_text(parts[named[0]].index) if named else None
    aligned = []
    for key, part in parts.items():
        if key in named:
            part = part.iloc[line_up(as_text(part.index), index, key, named[0], lenient=True)]
        aligned.append(part.reset_index(drop=True))
    frame = pd.concat(aligned, axis=1)
    return frame.set_axis(parts[named[0]].index) if named else frame


def _along(part: pd.DataFrame, vectors: list[pd.DataFrame]) -> pd.DataFrame:
    """Transpose a matrix that has a column, and not a row, for each element of the vectors."""
    if part.shape[1] == 1 or part.shape[1] != len(vectors[0]):
        return part
    by_name = any(set(own.index) == set(part.columns) != set(part.index) for own in vectors)
    return part.T if len(part) != len(vectors[0]) or by_name else part
