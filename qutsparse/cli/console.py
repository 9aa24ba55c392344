"""Output that outlasts its reader."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO


class Outlasting:
    """A text stream that discards what is written once a reader such as `head` has seen enough.

    The files of `--out` are written last, and would otherwise be lost.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with self._discarding():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _discarding(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
