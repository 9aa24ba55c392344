"""Digests that tell whether a checkpoint belongs to a study."""

import hashlib
import inspect
import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..baselines.sample import Sample

_DEPTH = 4  # how far a fingerprint follows closures, which may be cyclic


def sample_fingerprint(sample: Sample) -> str:
    """A digest of what a scenario draws, in single precision so that machines agree."""
    X = sample.X if sparse.issparse(sample.X) else np.asarray(sample.X)
    parts = [np.asarray(sample.y), X, sample.support]
    rounded = [part.astype(np.float32) if part.dtype == float else part for part in parts]
    return fingerprint([*rounded, sample.arguments])


def fingerprint(value: Any) -> str:
    """A digest of a callable's code and settings that is the same in every process."""
    return hashlib.sha256(_describe(value, _DEPTH).encode()).hexdigest()[:16]


def _describe(value: Any, depth: int) -> str:
    parts: Any
    if isinstance(value, np.ndarray):
        content = repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
        return hashlib.sha256(content).hexdigest()
    if isinstance(value, pd.Series | pd.DataFrame):
        return _describe([value.to_numpy(), *(axis.to_numpy() for axis in value.axes)], depth)
    if sparse.issparse(value):
        cells = value.tocoo()
        return _describe([cells.row, cells.col, cells.data], depth)
    if isinstance(value, set | frozenset):
        return repr(sorted(map(repr, value)))
    if inspect.ismodule(value) or inspect.isclass(value):
        return value.__name__
    if isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif inspect.isfunction(value):
        # Of the outside names that it uses, settings count, but not containers that may grow.
        outside = inspect.getclosurevars(value)
        settings = {
            name: item
            for name, item in sorted({**outside.globals, **outside.nonlocals}.items())
            if isinstance(item, str | int | float | tuple) or inspect.isfunction(item)
        }
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, settings]
    elif inspect.iscode(value):
        parts = [value.co_code, value.co_names, value.co_consts]
    elif isinstance(value, dict):
        parts = sorted(value.items(), key=lambda item: str(item[0]))
    elif isinstance(value, list | tuple):
        parts = value
    elif callable(value) and hasattr(value, "__dict__"):
        parts = [type(value), vars(value)]
    else:
        return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
    depth -= callable(value)
    return f"({','.join(_describe(part, depth) for part in parts)})" if depth else ""
