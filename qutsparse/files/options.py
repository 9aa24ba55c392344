"""What a user can say about a file when it is ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """The options for reading a file, as docs/files.md describes them. None means detect it."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: Sequence[int] = ()
    transpose: bool | None = None
    samples: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    na: Sequence[str] = ()
    layer: str | None = None

    def __post_init__(self) -> None:
        for name in ("skip_rows", "drop", "categorical", "na"):
            values = np.atleast_1d(getattr(self, name)).tolist()
            object.__setattr__(self, name, tuple(map(int if name == "skip_rows" else str, values)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None:
            named = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.separator, self.separator)
            if len(named) != 1 or named in '"\r\n':
                raise InputError("The separator must be one character, 'tab' or 'space'.")
            object.__setattr__(self, "separator", named)
