"""The R package inside the R that rpy2 embeds, and objects passed between the two languages."""

import gzip
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import replacing
from ..errors import InputError
from ..models.loading import load
from . import wire
from .inputs import decode
from .objects import r_object
from .session import r_session

_LOAD = """
function(folder) {
  package <- new.env(parent = baseenv())
  for (file in list.files(file.path(folder, "R"), full.names = TRUE)) sys.source(file, package)
  package
}
"""


def _sources() -> Path:
    """A wheel carries the R package's code inside this folder; a checkout has it in rbridge/."""
    packaged = Path(__file__).with_name("rbridge")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "rbridge"


@cache
def _package() -> Any:
    with r_session() as robjects:
        return robjects.r(_LOAD)(str(_sources()))


def _raw(data: bytes) -> Any:
    from rpy2.rinterface import ByteSexpVector

    return ByteSexpVector.from_memoryview(memoryview(data))


def _bytes(raw: Any) -> bytes:
    return np.asarray(raw).tobytes()


@cache
def _server() -> Any:
    """`calls.serve` as an R function. The cache keeps it alive."""
    from rpy2.rinterface import rternalize

    from .calls import serve

    def answer(request: Any, call_r: Any) -> Any:
        return _raw(serve(_bytes(request), lambda data: _bytes(call_r(_raw(data)))))

    return rternalize(answer)


def attach() -> None:
    """Give the embedded R session the R package's functions and methods, run by this Python.

    The R package need not be installed. After this, `%%R` cells can call `qutsparse(x, y)`.
    """
    with r_session():
        _package()["attach_to_session"](str(_sources()), _server())


def to_r(results: Any) -> Any:
    """A fit, threshold, path, comparison or stability selection as the R package's object."""
    data = wire.dumps(r_object(results))
    with r_session() as robjects:
        return robjects.baseenv["unserialize"](_raw(data))


def write_rds(results: Any, path: str | os.PathLike[str]) -> None:
    """Write what `to_r` gives as a file for R's `readRDS`. This needs neither R nor rpy2."""
    data = gzip.compress(wire.dumps(r_object(results)), compresslevel=6, mtime=0)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def to_python(value: Any) -> Any:
    """An R data frame, matrix, factor, vector or fit as its pandas, NumPy or qutsparse object."""
    with r_session():
        packed = wire.loads(_bytes(_package()["pack_for_python"](value)))
    assert packed is not None
    if packed.inherits("qutsparse_error"):
        raise InputError(packed.values[0])
    return load(packed.values) if packed.kind == wire.RAW else decode(packed)
