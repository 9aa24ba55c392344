"""Refuse a job that cannot fit, before it starts."""

import os
from contextlib import suppress
from pathlib import Path

from .errors import InputError

_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
_ASSUMED = 16 * 2**30  # where the system does not say
_USABLE = 0.75  # the share of the limit that one job may take
_SURELY_FITS = 2**26  # bytes; below this the limit is not looked up


def memory_limit() -> int:
    """The bytes that the machine, any container and any `ulimit -v` allow."""
    limits = []
    with suppress(AttributeError, ImportError, ValueError, OSError):
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text()))
    return min((limit for limit in limits if limit > 0), default=_ASSUMED)


def fits(size: float) -> bool:
    """Whether `size` bytes fit in the memory that this process may use."""
    return size < _SURELY_FITS or size <= _USABLE * memory_limit()


def require(size: float, what: str, remedy: str = "Filter the columns first.") -> None:
    """Raise an error that names `what` if its `size` in bytes does not fit in memory."""
    if not fits(size):
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, and this process may have "
            f"{memory_limit() / 1e9:,.1f} GB in all. {remedy}"
        )
