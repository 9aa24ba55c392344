"""The saved format: a zip archive of one JSON document and NumPy arrays, with no pickle."""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from .._version import __version__
from ..atomic import replacing
from ..errors import InputError
from ..wording import plain
from .migrations import FORMAT_VERSION, MIGRATIONS
from .schema import RECORDS, tag_of

FORMAT_NAME = "qutsparse-model"
_DOCUMENT = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError)


class _UnknownRecordError(Exception):
    """A later release added a model or a field, which needs no new format version."""


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    def each(values: Any) -> list[Any]:
        return [item if type(item) is str else _encode(item, arrays) for item in values]

    if isinstance(value, np.generic):
        value = plain(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(value), each(value.values())]}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": each(map(_label, value.ravel())), "shape": value.shape}
        same = [k for k, kept in enumerate(arrays) if kept is value]
        if not same:
            arrays.append(value)
        return {"array": same[0] if same else len(arrays) - 1}
    if isinstance(value, pd.MultiIndex):
        return {"levels": each(value.get_level_values(k) for k in range(value.nlevels))}
    if isinstance(value, pd.DatetimeIndex):
        naive = value.tz_convert(None) if value.tz else value
        return {"times": each([naive.to_numpy(), value.tz and str(value.tz), _label(value.name)])}
    if isinstance(value, pd.PeriodIndex):
        return {"periods": each([value.asi8, value.freqstr, _label(value.name)])}
    if isinstance(value, pd.IntervalIndex):
        return {"intervals": each([value.left, value.right, value.closed, _label(value.name)])}
    if isinstance(value, pd.CategoricalIndex):
        parts = [value.codes, value.categories, value.ordered, _label(value.name)]
        return {"categorical": each(parts)}
    if isinstance(value, pd.Index):
        return {"index": each([value.to_numpy(), _label(value.name)])}
    if isinstance(value, pd.Series):
        return {"series": each([value.to_numpy(), value.index, _label(value.name)])}
    if isinstance(value, pd.DataFrame):
        columns = [column.to_numpy() for _, column in value.items()]
        return {"frame": each([columns, value.index, value.columns])}
    if (tag := tag_of(value)) is None:
        raise InputError(f"Cannot save a value of the type {type(value).__name__}.")
    names = RECORDS[tag][1].items()
    return {"record": tag, "fields": {k: _encode(getattr(value, own), arrays) for k, own in names}}


def _label(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple) else plain(value)


def _decode(node: Any, array: Callable[[int], np.ndarray]) -> Any:
    if isinstance(node, list):
        return [item if type(item) is str else _decode(item, array) for item in node]
    if not isinstance(node, dict):
        return node
    kind = next(iter(node))
    if kind == "record":
        if node["record"] not in RECORDS:
            raise _UnknownRecordError(repr(node["record"]))
        cls, names = RECORDS[node["record"]]
        if unknown := set(node["fields"]) - set(names):
            raise _UnknownRecordError(f"{min(unknown)!r} in {node['record']!r}")
        return cls(**{names[key]: _decode(value, array) for key, value in node["fields"].items()})
    content = _decode(node[kind], array)
    if kind == "objects":
        return np.fromiter(content, dtype=object, count=len(content)).reshape(node["shape"])
    if kind == "times":
        times = pd.DatetimeIndex(content[0], name=content[2])
        return times.tz_localize("UTC").tz_convert(content[1]) if content[1] else times
    if kind == "frame":
        columns, index, names = content
        return pd.DataFrame(dict(enumerate(columns)), index=index).set_axis(names, axis=1)
    readers: dict[str, Callable[[Any], Any]] = {
        "float": float,
        "tuple": tuple,
        "array": array,
        "dict": lambda parts: dict(zip(*parts, strict=True)),
        "levels": pd.MultiIndex.from_arrays,
        "index": lambda parts: pd.Index(parts[0], name=parts[1], tupleize_cols=False),
        "periods": lambda parts: pd.PeriodIndex.from_ordinals(
            parts[0], freq=parts[1], name=parts[2]
        ),
        "intervals": lambda parts: pd.IntervalIndex.from_arrays(*parts),
        "categorical": lambda parts: pd.Index(pd.Categorical.from_codes(*parts[:3]), name=parts[3]),
        "series": lambda parts: pd.Series(parts[0], index=parts[1], name=parts[2]),
    }
    return readers[kind](content)


def _write(value: Any, file: IO[bytes]) -> None:
    arrays: list[np.ndarray] = []
    document = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "content": _encode(value, arrays),
    }
    # Entries carry no date, so that the same fit always gives the same bytes.
    with zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(document, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for number, values in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, values, allow_pickle=False)


def write(value: Any, path: str | os.PathLike[str] | IO[bytes]) -> None:
    """Save to a binary file object, or atomically to a path."""
    if not isinstance(path, str | os.PathLike):
        _write(value, path)
        return
    with replacing(path) as scratch, scratch.open("wb") as file:
        _write(value, file)


def read(path: str | os.PathLike[str] | IO[bytes] | bytes | bytearray) -> Any:
    if isinstance(path, str | os.PathLike):
        with Path(path).expanduser().open("rb") as file:
            return _read(file, str(path))
    return _read(io.BytesIO(path) if isinstance(path, bytes | bytearray) else path, "The data")


def _read(file: IO[bytes], name: str) -> Any:
    start = file.read(64)
    file.seek(-len(start), os.SEEK_CUR)
    try:
        with zipfile.ZipFile(file) as archive:
            document = json.loads(archive.read(_DOCUMENT))
            if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
                raise InputError(f"{name} is not a qutsparse model.")
            if document["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{name} has format version {document['version']}, and this release reads up "
                    f"to {FORMAT_VERSION}. Upgrade qutsparse to {document['written_by']} or newer."
                )
            content = document["content"]
            for version in range(document["version"], FORMAT_VERSION):
                content = MIGRATIONS[version](content)

            @cache  # an array that several records share is read once
            def array(number: int) -> np.ndarray:
                with archive.open(f"{number}.npy") as entry:
                    return np.lib.format.read_array(entry, allow_pickle=False)

            try:
                return _decode(content, array)
            except _UnknownRecordError as error:
                raise InputError(
                    f"{name} holds {error}, which this release does not know. Upgrade qutsparse "
                    f"to {document['written_by']} or newer."
                ) from None
    except InputError:
        raise
    except (*_DAMAGE, OSError, RuntimeError, StopIteration, AttributeError) as error:
        if _DOCUMENT.encode() not in start:
            raise InputError(f"{name} is not a qutsparse model.") from None
        raise InputError(f"{name} is a truncated or damaged qutsparse model ({error}).") from None
