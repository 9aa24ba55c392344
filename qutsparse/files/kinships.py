"""Kinships as PLINK, GCTA and GEMMA write them: bare numbers, with any names in a second file."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .pedigree import sample_names
from .sources import refusing_damage
from .unpacking import read_bytes

_STORAGE_SUFFIXES = (".gz", ".zst", ".bz2", ".xz", ".bin")
_LISTED_FIELDS = 4  # GCTA lists each pair as its two samples, a count of variants and the value


def named_kinship(source: Any) -> pd.DataFrame | None:
    """The kinship in a file such as `x.rel` that has `x.rel.id` beside it, or else None."""
    if (path := _regular_file(source)) is None:
        return None
    stem = path.with_suffix("") if path.suffix in _STORAGE_SUFFIXES else path
    if not (id_file := Path(f"{stem}.id")).is_file():
        return None
    with refusing_damage():
        names = _names(id_file)
        if path.suffix == ".bin":
            values = _binary(path, len(names))
        else:
            values = _written(read_bytes(path), len(names))
    return pd.DataFrame(_square(values, len(names), id_file), names, names)


def bare_kinship(source: Any) -> pd.DataFrame | None:
    """A file of nothing but a symmetric square of numbers, without labels, or else None."""
    if (path := _regular_file(source)) is None:
        return None
    try:
        values = np.loadtxt(io.StringIO(read_bytes(path).decode("utf-8-sig").replace(",", " ")))
    except ValueError:
        return None
    square = values.ndim == 2 and len(values) == values.shape[1]
    if square and np.allclose(values, values.T, atol=1e-4 * np.abs(values).max()):
        return pd.DataFrame(values)
    return None


def _regular_file(source: Any) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source).expanduser()
    return path if path.is_file() else None


def _names(id_file: Path) -> list[str]:
    rows = [line.split() for line in id_file.read_text("utf-8-sig").splitlines() if line.strip()]
    has_families = len(rows[0]) > 1 and rows[0][0] != "#IID"
    rows = [row for row in rows if row[0] not in ("#FID", "#IID", "FID")]
    first = [row[0] for row in rows]
    return sample_names(first, [row[1] for row in rows]) if has_families else first


def _written(content: bytes, count: int) -> np.ndarray:
    text = content.decode("utf-8-sig")
    rows = [np.array(line.split(), dtype=float) for line in text.splitlines() if line.strip()]
    if len(rows) == _in_triangle(count) and {len(row) for row in rows} == {_LISTED_FIELDS}:
        return np.array(rows)[:, -1]
    return np.concatenate(rows)


def _binary(path: Path, count: int) -> np.ndarray:
    """Read a binary kinship, whose size shows whether it has single or double precision."""
    single = path.stat().st_size in (4 * count**2, 4 * _in_triangle(count))
    return np.fromfile(path, "<f4" if single else "<f8").astype(float)


def _in_triangle(count: int) -> int:
    return count * (count + 1) // 2


def _square(values: np.ndarray, count: int, id_file: Path) -> np.ndarray:
    """The whole matrix from its lower triangle, which may be padded with zeros to a square."""
    if len(values) == count**2:
        square = values.reshape(count, count)
    elif len(values) == _in_triangle(count):
        square = np.zeros((count, count))
        square[np.tri(count, dtype=bool)] = values
    else:
        raise InputError(
            f"It holds {len(values):,} numbers, but the {count:,} samples of {id_file.name} need "
            f"a square of {count**2:,} or a triangle of {_in_triangle(count):,}."
        )
    return square if np.triu(square, 1).any() else square + np.tril(square, -1).T
