"""Calls of 0, 1 or 2, or missing, packed four to a byte."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import InputError
from ..kernels.compact import RUN_BYTES, RUN_ROWS, code_sums, unpack
from ..kernels.threads import spare_threads, stop_if_abandoned, thread_map
from ..memory import fits
from ..progress import progress_bar
from .compact import Compact

_PACKED_AT_ONCE = 1 << 22
# For several vectors, tiles of this many columns and runs of rows are unpacked for BLAS.
_TILE_COLUMNS = 512
_TILE_RUNS = 2
_FEW_VECTORS = 4  # up to this many are summed straight from the packed bytes


@dataclass(eq=False)
class Genotypes(Compact):
    """`packed` is columns x runs x bytes. Each column has four levels, and the last is a gap."""

    n: int
    packed: np.ndarray
    levels: np.ndarray

    @classmethod
    def of(cls, calls: Callable[[slice], np.ndarray], shape: tuple[int, int]) -> Self:
        """Pack the bytes that `calls` gives for some columns x rows. Any above 2 is a gap."""
        count, n = shape
        runs = -(-n // RUN_ROWS)
        packed = _room((count, runs, RUN_BYTES))
        step = max(1, _PACKED_AT_ONCE // n)

        def pack(start: int) -> None:
            part = slice(start, start + step)
            own = packed[part].view(np.uint64)
            codes = np.zeros((len(own), runs * RUN_ROWS), np.uint8)
            np.minimum(calls(part), 3, out=codes[:, :n])
            pairs = codes.view(np.uint64).reshape(len(own), runs, 4, -1)
            own[:] = (
                pairs[:, :, 0] | pairs[:, :, 1] << 2 | pairs[:, :, 2] << 4 | pairs[:, :, 3] << 6
            )

        with progress_bar(-(-count // step), "Reading", None) as bar:
            thread_map(pack, range(0, count, step), spare_threads(), bar.update)
        return cls(n, packed, np.tile([0, 1, 2, np.nan], count))

    @cached_property
    def bounds(self) -> np.ndarray:  # type: ignore[override]
        return 4 * np.arange(len(self.packed) + 1)

    @cached_property
    def gaps(self) -> np.ndarray:  # type: ignore[override]
        return np.tile([False, False, False, True], len(self.packed))

    def take(self, rows: np.ndarray) -> Self:
        runs, within = np.divmod(rows, RUN_ROWS)
        places = runs * RUN_BYTES + within % RUN_BYTES
        shifts = 2 * (within // RUN_BYTES)
        flat = self.packed.reshape(len(self), -1)
        shifts = shifts.astype(np.uint8)
        own = self.of(lambda part: flat[part].take(places, 1) >> shifts & 3, (len(self), len(rows)))
        return own.but(levels=self.levels)

    def with_gaps_from(self, which: np.ndarray, sources: np.ndarray) -> Self:
        codes = self.but(levels=np.tile(np.arange(4.0), len(self)))[which].astype(np.uint8)
        codes = np.take_along_axis(codes, sources, axis=1)
        packed = _room(self.packed.shape)
        packed[:] = self.packed
        packed[which] = self.of(codes.__getitem__, codes.shape).packed
        return type(self)(self.n, packed, self.levels)

    def _written(self, which: np.ndarray, precision: type) -> np.ndarray:
        out: np.ndarray = np.empty((len(which), self.packed.shape[1], RUN_ROWS), precision)
        unpack(self.packed, self._levels_of(which, precision), which, 0, out)
        return np.ascontiguousarray(out.reshape(len(which), out.shape[1] * RUN_ROWS)[:, : self.n])

    def _levels_of(self, which: np.ndarray, precision: Any) -> np.ndarray:
        return self.levels.reshape(-1, 4)[which].astype(precision)

    def _padded(self, vectors: np.ndarray) -> np.ndarray:
        """The vectors as rows x vectors, with zeros to the end of the last run."""
        by_row = np.zeros((self.packed.shape[1] * RUN_ROWS, len(vectors)), vectors.dtype)
        by_row[: self.n] = vectors.T
        return by_row

    def _summer(self, vector: np.ndarray) -> Callable[[Any], np.ndarray]:
        by_pair = self._padded(vector[None]).reshape(-1, 4, RUN_BYTES).swapaxes(0, 1).reshape(4, -1)
        flat = self.packed.reshape(len(self), -1)
        total = vector.sum(dtype=float)

        def sums(part: Any) -> np.ndarray:
            which = self._places(part)
            out = np.empty((len(which), 4), vector.dtype)
            code_sums(flat, which, by_pair, out)
            out[:, 0] = total - out[:, 1] - out[:, 2] - out[:, 3]
            return out.ravel()

        return sums

    def _multiplier(self, vectors: np.ndarray) -> Callable[[Any], np.ndarray]:
        few = len(vectors) <= _FEW_VECTORS
        real = vectors.dtype
        summers = [self._summer(own) for own in vectors if few]
        by_row = self._padded(vectors)

        def products(part: Any) -> np.ndarray:
            which = self._places(part)
            levels = self._levels_of(which, real)
            out = np.zeros((len(which), len(vectors)), real)
            for m, summer in enumerate(summers):
                out[:, m] = np.einsum("jk,jk->j", summer(part).reshape(-1, 4), levels)
            for start in range(0, len(which) * (not few), _TILE_COLUMNS):
                own = slice(start, start + _TILE_COLUMNS)
                self._add_tiles(which[own], levels[own], by_row, out[own])
            return out

        return products

    def _add_tiles(
        self, which: np.ndarray, levels: np.ndarray, by_row: np.ndarray, out: np.ndarray
    ) -> None:
        room = np.empty(len(which) * _TILE_RUNS * RUN_ROWS, out.dtype)
        for run in range(0, self.packed.shape[1], _TILE_RUNS):
            stop_if_abandoned()
            own = by_row[run * RUN_ROWS : (run + _TILE_RUNS) * RUN_ROWS]
            tile = room[: len(which) * len(own)].reshape(len(which), -1)
            unpack(self.packed, levels, which, run, tile.reshape(len(which), -1, RUN_ROWS))
            out += tile @ own


def _room(shape: tuple[int, int, int]) -> np.ndarray:
    """An empty array of bytes: in memory if twice its size fits, or else in a temporary file."""
    size = shape[0] * shape[1] * shape[2]
    if fits(2 * size):
        return np.empty(shape, np.uint8)
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"The packed genotypes take {size / 1e9:,.1f} GB, which is too much for memory and for "
            f"the {free / 1e9:,.1f} GB free in {folder}. Set TMPDIR to a larger disk."
        )
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, np.uint8, "w+", shape=shape))
