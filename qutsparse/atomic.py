"""Write a file completely or not at all."""

import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes.

    What a killed writer of the same path left behind is cleared first.
    """
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    prefix = f".qutsparse-{zlib.crc32(os.fsencode(target.name)):08x}-"
    for old in target.parent.glob(f"{prefix}*"):
        with suppress(OSError), old.open("rb") as file:
            _claim(file)
            old.unlink()
    scratch = target.with_name(f"{prefix}{secrets.token_hex(8)}{target.suffix}")
    try:
        with scratch.open("xb") as claimed:
            with suppress(OSError):
                _claim(claimed)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            if sys.platform == "win32":
                claimed.close()
            os.replace(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def _claim(file: IO[bytes]) -> None:
    """Raise if a live writer holds this file. Windows does so itself, when it is deleted."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
