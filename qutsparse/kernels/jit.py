"""How kernels are compiled, and where the result is kept.

Numba checks only the file that defines a function, so it would keep stale code when a callee in
another file changes. Here the cache folder is named by a hash of the files beside it and all the
kernels.
"""

import hashlib
import inspect
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.extending import register_jitable

from ..collector import paused_collection

# Reordering sums lets loops vectorise. The flags that assume finite values stay off, because
# they would remove the checks that catch a diverged fit.
OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
_SETTINGS: Any = numba.config
_SETTINGS_IN_USE = threading.Lock()  # chains in several threads may ask for a family's kernels
_OURS: set[Callable[..., Any]] = set()


@cache
def cache_root() -> Path | None:
    """The first writable place for compiled kernels, or None if there is none."""
    places = [platformdirs.user_cache_path("qutsparse") / "kernels"]
    places.append(Path(__file__).parent / "__pycache__" / "compiled")
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        places.insert(0, Path(chosen) / "qutsparse")
    for place in places:
        try:
            place.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
        except OSError:
            continue
        return place
    return None


@cache
def _sources_hash(folder: Path) -> str:
    files = sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def cached(compiler: Callable[..., Any], function: Any, *signature: Any, **options: Any) -> Any:
    """Apply one of Numba's decorators, which reads its cache folder at that moment."""
    _OURS.add(function)
    root = cache_root()
    with _SETTINGS_IN_USE:
        users = _SETTINGS.CACHE_DIR
        if root is not None:
            folder = Path(inspect.getfile(function)).parent
            _SETTINGS.CACHE_DIR = str(root / _sources_hash(folder))
        try:
            return compiler(*signature, cache=root is not None, **OPTIONS, **options)(function)
        finally:
            _SETTINGS.CACHE_DIR = users


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls. It releases the GIL."""
    compiled = cached(numba.njit, function, nogil=True, no_cfunc_wrapper=True, **options)
    if hasattr(compiled, "compile"):  # which also loads it from the cache
        compiled.compile = paused_collection()(compiled.compile)
    return compiled


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array, so that it need not count references to those it passes on.

    The counts are atomic, and cost more than the arithmetic where the arrays are short.
    """
    return kernel(function, _nrt=False)


def inner(function: Callable[..., Any], **options: Any) -> Any:
    """A function that is compiled into the kernels that call it.

    Left apart, it would round differently when freshly compiled than when read from the cache.
    """
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS, **options)(function)


def _multiply(left: Any, right: Any, out: Any) -> None:
    """The product of a matrix and a vector, in either order, by BLAS and for lean kernels too."""
    np.dot(left, right, out)


multiply = inner(_multiply, _nrt=True)


class _Announcer(event.Listener):
    """Says once why the first fit is slow."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func in _OURS:
            self.said = True
            again = (
                "Later fits will reuse it." if cache_root() else "Set NUMBA_CACHE_DIR to keep it."
            )
            print(
                f"qutsparse is compiling code for this kind of fit. {again}",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
