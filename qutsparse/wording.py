"""Pieces of error messages that quote the user's own names and values."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """A label as a Python string, number or boolean, so that it prints and saves plainly."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    return value if isinstance(value, str | int | float) else str(value)


def listed(values: Iterable[Any], most: int = 8) -> str:
    """Quote the first `most` values and count the rest, as in `'a', 'b' and 7 more`."""
    values = list(map(plain, values))
    shown = ", ".join(repr(one[:60] if isinstance(one, str) else one) for one in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def suggestion(name: Any, names: Sequence[Any]) -> str:
    """A sentence that offers the names closest to a mistyped one, or nothing."""
    by_spelling = {str(known).strip().lower(): known for known in names}
    near = difflib.get_close_matches(str(name).strip().lower(), by_spelling, n=3, cutoff=0.7)
    return f" Did you mean {listed(by_spelling[key] for key in near)}?" if near else ""
