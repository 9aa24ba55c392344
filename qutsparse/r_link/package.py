"""The R package's code inside the embedded R, and R objects read through it."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from . import wire
from .inputs import decode
from .session import r_session

_LOAD = """
function(folder) {
  package <- new.env(parent = baseenv())
  for (file in list.files(file.path(folder, "R"), full.names = TRUE)) sys.source(file, package)
  package
}
"""


def sources() -> Path:
    """The folder of the R package's code: inside this folder in a wheel, or else rbridge/."""
    packaged = Path(__file__).with_name("rbridge")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "rbridge"


@cache
def package() -> Any:
    with r_session() as robjects:
        return robjects.r(_LOAD)(str(sources()))


def to_raw(data: bytes) -> Any:
    from rpy2.rinterface import ByteSexpVector

    return ByteSexpVector.from_memoryview(memoryview(data))


def from_raw(raw: Any) -> bytes:
    return np.asarray(raw).tobytes()


def from_r(value: Any) -> Any:
    """An R data frame, matrix, factor or vector in pandas or NumPy, or a fit as its bytes."""
    with r_session():
        packed = wire.loads(from_raw(package()["pack_for_python"](value)))
    assert packed is not None
    if packed.inherits("qutsparse_error"):
        raise InputError(packed.values[0])
    return decode(packed)
