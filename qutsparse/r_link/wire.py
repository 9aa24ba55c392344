"""R's serialisation (XDR, version 2), for plain vectors and lists with attributes.

Everything crosses between the languages in this form, so reticulate, rpy2 and .rds files share one
conversion, and NA of every type arrives intact. rdata cannot do it, for it has no raw vectors.
"""

import io
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

SYMBOL = 1
PAIR = 2
CHARS = 9
LOGICAL = 10
INTEGER = 13
DOUBLE = 14
STRING = 16
LIST = 19
RAW = 24
NULL = 254
REFERENCE = 255
NA_INTEGER = -(2**31)
_IS_OBJECT = 1 << 8
_HAS_ATTRIBUTES = 1 << 9
_HAS_TAG = 1 << 10
_LATIN1 = 1 << 14
_UTF8 = 1 << 15
_ASCII = 1 << 18
_DTYPES = {LOGICAL: ">i4", INTEGER: ">i4", DOUBLE: ">f8"}
# The format's version, then those of the R that wrote it and of the oldest that reads it.
_HEADER = b"X\n" + struct.pack(">3i", 2, 0x040000, 0x020300)


@dataclass
class Vector:
    """An R vector. `values` is a flat array, bytes, or a list of strings or of other objects."""

    kind: int
    values: Any
    attributes: dict[str, "Vector"] = field(default_factory=dict)

    def attribute(self, name: str) -> Any:
        """The values of an attribute, or None."""
        return self.attributes[name].values if name in self.attributes else None

    def inherits(self, name: str) -> bool:
        return name in (self.attribute("class") or ())


def doubles(values: np.ndarray, attributes: dict[str, Vector]) -> Vector:
    """A vector of R's doubles. R's NA is a signalling NaN, which would make NumPy warn."""
    vector = Vector(DOUBLE, values, attributes)
    if not vector.inherits("integer64"):  # whose bits are no doubles
        values[np.isnan(values)] = np.nan
    return vector


def text_of(data: Any, latin1: bool) -> str:
    """A string of R's. One that is not in the encoding it claims is taken for Latin-1."""
    try:
        return str(data, "cp1252" if latin1 else "utf-8")
    except UnicodeDecodeError:
        return str(data, "latin-1")


def dumps(value: Vector | None) -> bytes:
    """What R's `unserialize` turns into `value`. None is NULL."""
    out = io.BytesIO()
    out.write(_HEADER)
    _write(value, out)
    return out.getvalue()


def _write(value: Vector | None, out: io.BytesIO) -> None:
    if value is None:
        out.write(struct.pack(">i", NULL))
        return
    flags = _HAS_ATTRIBUTES * bool(value.attributes) | _IS_OBJECT * ("class" in value.attributes)
    if len(value.values) < 2**31:
        out.write(struct.pack(">2i", value.kind | flags, len(value.values)))
    else:
        out.write(struct.pack(">2iq", value.kind | flags, -1, len(value.values)))
    if value.kind == RAW:
        out.write(value.values)
    elif value.kind == STRING:
        out.writelines(map(_chars, value.values))
    elif value.kind == LIST:
        for item in value.values:
            _write(item, out)
    else:
        out.write(np.asarray(value.values, dtype=_DTYPES[value.kind]).tobytes())
    for name, attribute in value.attributes.items():
        out.write(struct.pack(">2i", PAIR | _HAS_TAG, SYMBOL) + _chars(name))
        _write(attribute, out)
    if value.attributes:
        _write(None, out)


def _chars(text: str | None) -> bytes:
    if text is None:
        return struct.pack(">2i", CHARS, -1)
    data = text.replace("\0", " ").encode(errors="replace")
    return struct.pack(">2i", CHARS | (_ASCII if text.isascii() else _UTF8), len(data)) + data


def loads(data: Any) -> Vector | None:
    """The object in the bytes from R's `serialize(x, NULL, version = 2)`."""
    return _Reader(data).object()


class _Reader:
    def __init__(self, data: Any) -> None:
        self.data = memoryview(data).cast("B")
        self.place = len(_HEADER)
        self.symbols: list[str] = []

    def take(self, size: int) -> memoryview:
        self.place += size
        return self.data[self.place - size : self.place]

    def integer(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "big", signed=True)

    def chars(self) -> str | None:
        flags = self.integer()
        size = self.integer()
        if size < 0:
            return None
        return text_of(self.take(size), latin1=bool(flags & _LATIN1))

    def symbol(self) -> str:
        flags = self.integer()
        if flags & 0xFF == REFERENCE:
            return self.symbols[(flags >> 8) - 1]
        self.symbols.append(self.chars() or "")
        return self.symbols[-1]

    def object(self) -> Any:
        flags = self.integer()
        kind = flags & 0xFF
        if kind == NULL:
            return None
        if kind not in (*_DTYPES, STRING, LIST, RAW):
            raise TypeError(f"Only vectors and lists can come from R, not its type number {kind}.")
        size = self.integer()
        size = self.integer(8) if size < 0 else size
        if kind == RAW:
            vector = Vector(kind, bytes(self.take(size)))
        elif kind in _DTYPES:
            dtype = np.dtype(_DTYPES[kind])
            stored = np.frombuffer(self.take(size * dtype.itemsize), dtype)
            vector = Vector(kind, stored.astype(dtype.newbyteorder("=")))
        else:
            read = self.chars if kind == STRING else self.object
            vector = Vector(kind, [read() for _ in range(size)])
        while flags & _HAS_ATTRIBUTES and self.integer() != NULL:
            name = self.symbol()
            vector.attributes[name] = self.object()
        return doubles(vector.values, vector.attributes) if kind == DOUBLE else vector
