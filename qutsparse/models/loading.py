"""Open a saved fit."""

import os
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..results import storage
from ..results.base import Results


def load(path: str | os.PathLike[str] | IO[bytes] | bytes) -> Any:
    """The results that `save` wrote, from a path, a binary file object or bytes.

    Raises:
        InputError: The file is truncated, is not a model, or comes from a newer release.
    """
    import_module("..design.formula", __package__)
    for module in Path(__file__).parent.glob("[a-z]*.py"):
        import_module(f".{module.stem}", __package__)  # registers the classes that a file may hold
    results = storage.read(path)
    if not isinstance(results, Results):
        raise InputError("The file does not hold a qutsparse fit.")
    return results
