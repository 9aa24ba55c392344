"""Mark the classes that a saved model may hold.

A record's tag and field names are part of the saved format. A new field needs a default, so that
older files still open, and a renamed one needs a migration in `results/storage.py`.
"""

from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

CLASS_OF_TAG: dict[str, type] = {}
TAG_OF_CLASS: dict[type, str] = {}


def record(tag: str) -> Callable[[Class], Class]:
    """Register a dataclass, or a model class, under a name that never changes."""

    def register(cls: Class) -> Class:
        CLASS_OF_TAG[tag] = cls
        TAG_OF_CLASS[cls] = tag
        return cls

    return register
