"""A study's finished runs on disk: a line that identifies the study, then a JSON line per run."""

import hashlib
import inspect
import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import replacing
from ..baselines.sample import Sample
from ..errors import InputError

_FORMAT = "qutsparse study 1"
_DEPTH = 4  # how far a fingerprint follows closures, which may be cyclic


class Checkpoint:
    """Appends each run as it finishes. `finished` holds those of earlier calls."""

    def __init__(self, path: str | os.PathLike[str], identity: dict[str, Any]) -> None:
        self.path = Path(path).expanduser()
        header = {"format": _FORMAT, **identity}
        self.finished: list[dict[str, Any]] = []
        if self.path.is_file() and self.path.stat().st_size:
            self.finished = self._read(header)
        # Writing it afresh drops a line that was cut short, so that the next starts cleanly.
        with replacing(self.path) as scratch:
            lines = (json.dumps(line) + "\n" for line in [header, *self.finished])
            scratch.write_text("".join(lines), encoding="utf-8")

    def add(self, run: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(run) + "\n")

    def _read(self, header: dict[str, Any]) -> list[dict[str, Any]]:
        stored, *runs = map(_parse, self.path.read_bytes().splitlines())
        if stored.get("format") != _FORMAT:
            raise InputError(f"{self.path} is not a study's checkpoint. Choose another path.")
        if differing := [key for key in header if stored.get(key) != header[key]]:
            raise InputError(
                f"{self.path} belongs to another study: it differs in its "
                f"{' and '.join(differing)}. Choose another path, or delete it to start again."
            )
        # A failed run is tried again: the cause may have been the machine.
        return [run for run in runs if "repetition" in run and run.get("error") is None]


def _parse(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def sample_fingerprint(sample: Sample) -> str:
    """A digest of what a scenario draws, in single precision so that machines agree."""
    parts = [np.asarray(sample.y), np.asarray(sample.X), sample.support]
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
