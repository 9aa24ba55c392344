"""Get a file's bytes, out of any archive, within the size limits."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..errors import InputError

MAX_BYTES = 4 * 2**30  # ten times a 100 x 200,000 table written at full precision
MAX_CELLS = 500_000_000  # as many numbers as fit in MAX_BYTES
# Sparse count tables shrink some 50 times; only made-up files shrink 200 times and are also large.
MAX_RATIO = 200
RATIO_FROM_BYTES = 128 * 2**20
_CHUNK = 2**22
ZIP = b"PK\x03\x04"
HDF5 = b"\x89HDF\r\n"
BED = b"\x6c\x1b"


def _open_zstd(packed: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(packed, "zstd")


_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": _open_zstd,
}


def read_bytes(path: Path) -> bytes:
    """The content of a plain, gzip, bzip2, xz, zstd or one-file zip file. A workbook stays one."""
    with path.open("rb") as file:
        _check_size(path.stat().st_size)
        content = file.read() if path.is_file() else _drain(file)
    packed = io.BytesIO(content)
    for magic, opener in _OPENERS.items():
        if content.startswith(magic):
            content = _drain(opener(packed), packed)
            break
    if content.startswith(ZIP):
        content = _unzip(content)
    if content.startswith(tuple(_OPENERS)):
        raise InputError("It is an archive inside an archive. Unpack it first.")
    return content


def check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"It has more than the limit of {MAX_CELLS:,} cells.")


def _check_size(size: int, packed: int | None = None) -> None:
    if size > MAX_BYTES:
        raise InputError(f"It holds more than the limit of {MAX_BYTES / 2**30:g} GB.")
    if packed is not None and size > max(RATIO_FROM_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"It unpacks to more than the limit of {MAX_RATIO} times its size. "
            "If it is real data, give it as unpacked text."
        )


def _drain(stream: IO[bytes], packed: IO[bytes] | None = None) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk)
        _check_size(content.tell(), packed.tell() if packed else None)
    return content.getvalue()


def _unzip(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), len(content))
        names = archive.namelist()
        if "[Content_Types].xml" in names:
            return content
        if "mimetype" in names:
            raise InputError("It is an OpenDocument file. Save it as .xlsx or CSV.")
        files = [
            name
            for name in names
            if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
        ]
        if len(files) != 1:
            raise InputError(f"The archive holds {len(files)} files. Unpack the one to read.")
        inner = _drain(archive.open(files[0]))
    if inner.startswith(ZIP):
        raise InputError("It is a workbook or an archive inside an archive. Unpack it first.")
    return inner
