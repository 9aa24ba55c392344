"""The calls of a PLINK .bed file, left on disk."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, extra
from ..memory import require
from .genotypes import Genotypes


@dataclass(frozen=True, eq=False)
class Bed:
    """Some `rows` and `columns` of a file that has `whole` samples x variants.

    A call counts the first allele of the .bim, or for the file's variants `flipped` the second.
    """

    path: Path
    whole: tuple[int, int]
    rows: np.ndarray
    columns: np.ndarray
    flipped: np.ndarray

    dtype = np.dtype(float)

    @classmethod
    def at(cls, path: Path, whole: tuple[int, int]) -> "Bed":
        rows, columns = map(np.arange, whole)
        return cls(path.resolve(), whole, rows, columns, np.zeros(whole[1], bool))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def __getitem__(self, key: tuple[Any, Any]) -> "Bed":
        return replace(self, rows=self.rows[key[0]], columns=self.columns[key[1]])

    def with_flipped(self, places: np.ndarray) -> "Bed":
        flipped = self.flipped.copy()
        flipped[self.columns[places]] ^= True
        return replace(self, flipped=flipped)

    def _calls(self, part: slice) -> np.ndarray:
        """Columns x rows, with 129 for a missing call."""
        columns = self.columns[part]
        open_bed = extra("bed_reader", "plink").open_bed
        try:
            with open_bed(self.path, *self.whole) as file:
                calls = file.read((self.rows, columns), "int8", "F", num_threads=1).T.view(np.uint8)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path} can no longer be read: {error}") from None
        own = self.flipped[columns]
        calls[own] = np.where(calls[own] > 2, calls[own], 2 - calls[own])
        return calls

    def toarray(self) -> np.ndarray:
        n, count = self.shape
        require(10 * n * count, f"Writing out {n:,} x {count:,} calls")
        return np.append(np.arange(3.0), np.full(253, np.nan))[self._calls(slice(None))].T

    def packed(self) -> Genotypes:
        return Genotypes.of(self._calls, self.shape[::-1])
