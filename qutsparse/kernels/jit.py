"""JIT options and the on-disk cache of compiled kernels.

Numba checks only the file that defines a function, so it keeps stale code when a callee in
another file changes. Here a module's cache folder is named by a hash of its own source and of
every kernel module that it imports, directly or not.
"""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching

# Reordering sums lets loops vectorise. The flags that assume finite values stay off, because
# they would remove the checks that catch a diverged fit.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_PLAIN_PYTHON = getattr(numba.config, "DISABLE_JIT", False)
_SIBLING_IMPORT = re.compile(r"^from \.(\w*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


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
def _source_hash(path: Path) -> str:
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(f"{numba.__version__}\n{source}".encode())
    for module, bracketed, plain in _SIBLING_IMPORT.findall(source):
        for name in [module] if module else re.findall(r"\w+", bracketed or plain):
            if (sibling := path.with_name(f"{name}.py")).exists():
                digest.update(_source_hash(sibling).encode())
    return digest.hexdigest()[:16]


@cache
def _announce_compiling() -> None:
    again = "This happens once." if cache_root() else "Set NUMBA_CACHE_DIR to keep the result."
    print(f"qutsparse is compiling its kernels. {again}", file=sys.stderr, flush=True)


class _Locator(caching.InTreeCacheLocator):
    def get_cache_path(self) -> str:
        source = Path(self._py_file)
        return f"{cache_root()}{os.sep}{source.stem}-{self.get_source_stamp()}"

    def get_source_stamp(self) -> str:
        return _source_hash(Path(self._py_file))


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _DiskCache(caching.FunctionCache):
    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        if found is None:
            _announce_compiling()
        return found


class _NoCache(caching.NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce_compiling()


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    options.update(nogil=True, fastmath=FAST_MATH, error_model="numpy", no_cfunc_wrapper=True)
    return numba.njit(**options)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = _compile(function)
    if not _PLAIN_PYTHON:
        compiled._cache = _DiskCache(function) if cache_root() else _NoCache()
    return compiled


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call. Calling it from Python is an error.

    Leaving out the Python wrapper roughly halves the time to compile a small function.
    """
    if _PLAIN_PYTHON:
        return function
    compiled = _compile(function, no_cpython_wrapper=True)
    compiled._insert = lambda *entry_point: None  # there is none to register
    compiled._compile_for_args = _refuse_python_call
    return compiled


def _refuse_python_call(*args: Any) -> None:
    raise TypeError("An @inner function has no Python entry point. Declare it with @kernel.")
