"""What every storage of the features offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.threads import in_parts

# Columns are handled in blocks of about this many values, which stay in the processor's cache.
BLOCK_VALUES = 1 << 17


class Matrix(ABC):
    """p columns of n values. Arrays hold one column to a row, so that each is contiguous.

    A storage must give `shape` and `matrix[which]`. It may override the rest for speed.
    """

    shape: tuple[int, int]

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @abstractmethod
    def __getitem__(self, which: Any) -> np.ndarray:
        """The columns at a slice or an array of positions, in double precision. Only read them."""

    def block(self, which: Any) -> np.ndarray:
        """The same in single precision, for scans."""
        return self[which].astype(np.float32)

    def parts(self, values: int = BLOCK_VALUES) -> list[slice]:
        """Runs of consecutive columns with about this many values each."""
        step = max(1, values // self.shape[1])
        return [slice(k, min(k + step, len(self))) for k in range(0, len(self), step)]

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """The products with m vectors as p x m, in the vectors' precision."""
        return np.vstack([vectors[:, :0].T, *self.products_in(self.parts(), vectors)])

    def products_in(self, parts: Iterable[slice], vectors: np.ndarray) -> Iterator[np.ndarray]:
        """The rows of `products`, a part at a time."""
        read = self.block if vectors.dtype == np.float32 else self.__getitem__
        return (read(part) @ vectors.T for part in parts)

    def refresh(self, which: np.ndarray, vectors: np.ndarray, products: np.ndarray) -> None:
        """Bring the rows `which` of `products` up to date."""
        products[which] = self[which] @ vectors.T

    @cached_property
    def squares(self) -> np.ndarray:
        """Each column's sum of squares, which is 0 for one that was constant."""
        blocks = map(self.__getitem__, self.parts())
        return np.concatenate([[], *(np.einsum("ij,ij->i", block, block) for block in blocks)])

    def scan(self, task: Callable[[np.ndarray, slice], object], threads: int) -> None:
        """Call `task` with each block and its part, on several threads if that pays."""
        parts = self.parts()

        def run(share: slice) -> None:
            for part in parts[share]:
                task(self.block(part), part)

        in_parts(run, len(parts), self.size, threads)
