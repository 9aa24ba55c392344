"""Finished work on disk: a line that identifies the job, and then a line of JSON for each part."""

import json
import os
from pathlib import Path
from typing import Any

from ..atomic import replacing
from ..errors import InputError


class Checkpoint:
    """Appends each part of a `kind` of job as it ends. `finished` has those of earlier calls."""

    def __init__(self, path: str | os.PathLike[str], kind: str, identity: dict[str, Any]) -> None:
        self.path = Path(path).expanduser()
        self.kind = kind
        header = {"format": f"qutsparse {kind} 1", **identity}
        self.finished: list[dict[str, Any]] = []
        if self.path.is_file() and self.path.stat().st_size:
            self.finished = self._read(header)
        # Writing it afresh drops a line that was cut short, so that the next starts cleanly.
        with replacing(self.path) as scratch:
            lines = (json.dumps(line) + "\n" for line in [header, *self.finished])
            scratch.write_text("".join(lines), encoding="utf-8")

    def add(self, part: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(part) + "\n")

    def _read(self, header: dict[str, Any]) -> list[dict[str, Any]]:
        stored, *parts = map(_parse, self.path.read_bytes().splitlines())
        if stored.get("format") != header["format"]:
            raise InputError(f"{self.path} is not a {self.kind}'s checkpoint. Choose another path.")
        if differing := [key for key in header if stored.get(key) != header[key]]:
            raise InputError(
                f"{self.path} belongs to another {self.kind}: it differs in its "
                f"{' and '.join(differing)}. Choose another path, or delete it to start again."
            )
        # What failed is tried again: the cause may have been the machine.
        return [part for part in parts if part and part.get("error") is None]


def _parse(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}
