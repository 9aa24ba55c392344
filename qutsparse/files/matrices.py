"""Files that keep a matrix apart from its table of samples: PLINK's .bed and AnnData's .h5ad."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..design.measurements import Measurements, is_anndata
from ..errors import InputError, extra
from . import plink
from .frames import note_left_out
from .names import find
from .options import ReadOptions
from .sources import refusing_damage
from .tools import tallies_among, tools_of
from .unpacking import BED, HDF5

_FOR_TABLES = ("sheet", "separator", "header", "skip_rows", "transpose", "samples")


def open_matrix(
    source: Any, options: ReadOptions, spared: Collection[str] = ()
) -> Measurements | None:
    """The matrix, or None if the source is a table. The `spared` options serve another file."""
    if (matrix := _open(source, options.layer)) is None:
        if options.layer is not None:
            raise InputError("layer= picks a layer of an .h5ad file, and this is a table.")
        return None
    if options.layer not in (None, matrix.layer):
        raise InputError(f"It has no layer {options.layer!r}.")
    for name in _FOR_TABLES:
        if name not in spared and getattr(options, name) not in (None, ()):
            raise InputError(f"{name}= is for tables, not for .bed or .h5ad.")
    names = matrix.columns.tolist()
    dropped = [names[find(name, names)] for name in options.drop]
    if matrix.sites is None:
        tallies = tallies_among([str(name) for name in names], tools_of([]))
        note_left_out({name: why for name, why in tallies.items() if name not in dropped})
        dropped += tallies
    return matrix[:, ~matrix.columns.isin(dropped)] if dropped else matrix


def _open(source: Any, layer: str | None) -> Measurements | None:
    if isinstance(source, Measurements):
        return source
    if is_anndata(source):
        return Measurements.of_anndata(source, layer)
    if not isinstance(source, str | os.PathLike):
        return None
    if not (path := Path(source).expanduser()).is_file():
        return None
    with refusing_damage():
        with path.open("rb") as file:
            start = file.read(len(HDF5))
        if start == HDF5:
            return Measurements.of_anndata(extra("anndata", "anndata").read_h5ad(path), layer)
        if start.startswith(BED) or (path.suffix == ".bed" and _has(path, ".bim")):
            return plink.read_plink(path)
    if path.suffix in (".bim", ".fam") and _has(path, ".bed"):
        raise InputError(f"It describes {path.with_suffix('.bed')}. Give that file.")
    return None


def _has(path: Path, suffix: str) -> bool:
    return path.with_suffix(suffix).exists()
