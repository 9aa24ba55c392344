"""`qutsparse doctor`: the state of this installation, with a remedy for each fault."""

import platform
import sys
from collections.abc import Iterator
from importlib import import_module, metadata
from itertools import chain
from typing import NamedTuple

import click

from .._version import __version__

_LIBRARIES = ("numpy", "scipy", "llvmlite", "numba", "pandas", "statsmodels", "scikit-learn")
_HELPERS = ("matplotlib", "formulaic", "joblib", "threadpoolctl", "platformdirs", "tqdm")
# The module that shows whether a distribution works, where that is not its own name.
_MODULES = {"scipy": "scipy.linalg", "statsmodels": "statsmodels.iolib", "scikit-learn": "sklearn"}
# Without one of these only a file format, or the download of a data set, is lost.
_READERS = ("chardet", "openpyxl", "xlrd", "pyarrow", "rdata", "pooch")


class Check(NamedTuple):
    subject: str
    state: str
    remedy: str = ""


@click.command()
def doctor() -> None:
    """Check this installation, and say how to mend each fault.

    The exit status is 1 if fitting cannot work. Faults of R or of a file reader do not count.
    """
    _show(Check("qutsparse", __version__))
    _show(Check("Python", f"{platform.python_version()} at {sys.executable}"))
    libraries = [_show(_library(name)) for name in _LIBRARIES + _HELPERS]
    if any(check.remedy for check in libraries):
        sys.exit(1)
    for check in chain(map(_library, _READERS), _threads(), _kernel_cache(), _r()):
        _show(check)


def _show(check: Check) -> Check:
    click.echo(f"{check.subject:<15}{check.state}")
    if check.remedy:
        click.echo(f"{'  remedy':<15}{check.remedy}")
    return check


def _library(name: str) -> Check:
    try:
        import_module(_MODULES.get(name, name))
        return Check(name, metadata.version(name))
    except Exception as error:
        remedy = f"{sys.executable} -m pip install --force-reinstall {name}"
        return Check(name, f"cannot be imported: {error}", remedy)


def _threads() -> Iterator[Check]:
    from threadpoolctl import threadpool_info

    from ..kernels.threads import available_cores

    yield Check("Threads", f"{available_cores()}, unless n_jobs asks for fewer")
    found = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    for name in dict.fromkeys(f"{pool['internal_api']} {pool['version']}" for pool in found):
        yield Check("BLAS", f"{name}, held to one thread during a fit")
    if not found:
        remedy = "If fits are slow, give BLAS one thread, as with VECLIB_MAXIMUM_THREADS=1."
        yield Check("BLAS", "not one whose threads can be limited", remedy)


def _kernel_cache() -> Iterator[Check]:
    import numba

    from ..kernels.jit import cache_root

    if getattr(numba.config, "DISABLE_JIT", False):
        yield Check("Kernels", "not compiled, so very slow", "Unset NUMBA_DISABLE_JIT.")
    elif (root := cache_root()) is None:
        state = "no writable folder, so every process compiles"
        yield Check("Kernel cache", state, "Set NUMBA_CACHE_DIR to a folder that you can write.")
    else:
        count = sum(1 for _ in root.glob("**/*.nbc"))
        state = f"{count} compiled" if count else "empty, so the first fit will compile"
        yield Check("Kernel cache", f"{root} ({state})")


def _r() -> Iterator[Check]:
    from ..r_link.probe import NO_GLMNET, NO_RPY2, probe

    try:
        yield Check("rpy2", metadata.version("rpy2"))
    except metadata.PackageNotFoundError:
        yield Check("rpy2", "not installed; only qs.r and glmnet need it", NO_RPY2.remedy)
    status = probe()
    if status.fault is NO_RPY2:
        yield Check("R", "found, but it cannot be examined without rpy2")
    elif status.fault:
        yield Check("R", status.fault.problem, status.fault.remedy)
    else:
        yield Check("R", f"{status.version} at {status.home}")
        yield Check(
            "glmnet", status.glmnet or "not installed", "" if status.glmnet else NO_GLMNET.remedy
        )
