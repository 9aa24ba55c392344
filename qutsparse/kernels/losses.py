"""How kernels call a family's loss.

A family compiles its own two functions, and kernels call them by address. So a kernel is compiled
and cached once for all the families, and a fit compiles only its own.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from .jit import cached, lean_kernel

_TABLE = numba.float64[:, ::1]
_DATA = (_TABLE, numba.float64[::1], numba.int64[::1])
_PLAIN_PYTHON = getattr(numba.config, "DISABLE_JIT", False)


class Target(NamedTuple):
    """A response in the kernels' form. It holds addresses, so it must not leave its process.

    Attributes:
        y: Any numbers that the family's functions need, with a column for each row.
        layout: Any whole numbers that the family's functions need.
        least_squares: Whether the deviance is a sum of squares, whose scale is unknown.
    """

    y: np.ndarray
    weights: np.ndarray
    layout: np.ndarray
    deviance: int
    hessian: int
    least_squares: bool


@cache
def compiled(function: Callable[..., float], tables: int) -> Any:
    """A function of `y`, `weights`, `layout` and this many tables. The cache keeps it alive."""
    return cached(numba.cfunc, function, numba.float64(*_DATA, *[_TABLE] * tables))


def address(function: Callable[..., float], tables: int) -> Any:
    return function if _PLAIN_PYTHON else compiled(function, tables).address


def _typed_call(_: Any, pointer: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [builder.extract_value(values[1], k) for k in range(len(arguments))]
        kind = ir.FunctionType(ir.DoubleType(), [part.type for part in parts])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), parts)

    fits = tuple(arguments[:3]) == _DATA and all(table == _TABLE for table in arguments[3:])
    return (numba.float64(pointer, arguments), emit) if fits else None


_call: Any = (lambda own, values: own(*values)) if _PLAIN_PYTHON else intrinsic(_typed_call)


@lean_kernel
def deviance_gradient(target: Target, eta: np.ndarray, gradient: np.ndarray) -> float:
    """The deviance. `gradient` receives minus the derivative of half of it: w * (y - mean)."""
    return _call(target.deviance, (target.y, target.weights, target.layout, eta, gradient))


@lean_kernel
def hessian_product(target: Target, eta: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """The Hessian of half the deviance times each row of `vectors` (m x outputs * n)."""
    _call(target.hessian, (target.y, target.weights, target.layout, eta, vectors, out))
