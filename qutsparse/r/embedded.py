"""The R package inside the R that rpy2 embeds, and objects passed between the two languages."""

import gzip
import os
from functools import cache
from typing import Any

from ..atomic import replacing
from ..models.loading import load
from ..r_link import wire
from ..r_link.package import from_r, from_raw, package, sources, to_raw
from ..r_link.session import r_session
from .objects import r_object


@cache
def _server() -> Any:
    """`calls.serve` as an R function. The cache keeps it alive."""
    from rpy2.rinterface import rternalize

    from .calls import serve

    def answer(request: Any, call_r: Any) -> Any:
        return to_raw(serve(from_raw(request), lambda data: from_raw(call_r(to_raw(data)))))

    return rternalize(answer)


def attach() -> None:
    """Give the embedded R session the R package's functions and methods, run by this Python.

    The R package need not be installed. After this, `%%R` cells can call `qutsparse(x, y)`.
    """
    with r_session():
        package()["attach_to_session"](str(sources()), _server())


def to_r(results: Any) -> Any:
    """A fit, threshold, path, comparison, validation or stability selection as R's object."""
    data = wire.dumps(r_object(results))
    with r_session() as robjects:
        return robjects.baseenv["unserialize"](to_raw(data))


def write_rds(results: Any, path: str | os.PathLike[str], *, remove_data: bool = True) -> None:
    """Write the R package's object as a file for `readRDS`. This needs neither R nor rpy2.

    As with `save`, a fit is written without its rows unless `remove_data` is False.
    """
    data = gzip.compress(wire.dumps(r_object(results, remove_data)), compresslevel=6, mtime=0)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def to_python(value: Any) -> Any:
    """An R data frame, matrix, factor, vector or fit as its pandas, NumPy or qutsparse object."""
    found = from_r(value)
    return load(found) if isinstance(found, bytes) else found
