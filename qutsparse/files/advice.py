"""Errors that advise only what the caller can do about the file in question.

Advice is written with Python's keywords. The command line and R put it in their own words.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..errors import InputError


class Unsettled(InputError):
    """A fault of a file that an option of the reader settles, or else a change to the file.

    Args:
        fault: What is wrong, and where.
        change: What to change in the file. It is shown when no option reaches the file.
        options: For each option that would settle the matter, a sentence that advises it.
    """

    def __init__(self, fault: str, change: str = "", **options: str) -> None:
        super().__init__(" ".join([fault, *(options.values() or [change])]).strip())
        self.fault = fault
        self.change = change
        self.options = options


@contextmanager
def about(source: Any) -> Iterator[None]:
    """Begin each error with the path of the file that it is about."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, str | os.PathLike):
            raise
        if isinstance(error, Unsettled):
            raise Unsettled(f"{source}: {error.fault}", error.change, **error.options) from None
        raise InputError(f"{source}: {error}") from error.__cause__


@contextmanager
def advising_only(reach: Mapping[str, str]) -> Iterator[None]:
    """Let errors advise only the options in `reach`, each under the name that it has there."""
    try:
        yield
    except Unsettled as error:
        options = {
            reach[name]: sentence.replace(f"{name}=", f"{reach[name]}=")
            for name, sentence in error.options.items()
            if name in reach
        }
        raise Unsettled(error.fault, error.change, **options) from None
