"""What every storage of the features offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.threads import spare_threads, thread_map

# Columns are handled in blocks of about this many values, which stay in the processor's cache.
BLOCK_VALUES = 1 << 17
# A pass is cut into tasks of about this many values, or this many products with several vectors.
# Each repays a thread, and ends promptly after Ctrl-C.
_TASK_VALUES = 1 << 22
_TASK_PRODUCTS = 1 << 27
_MOST_TASKS = 64
_SCAN_VECTORS = 16  # a scan is cut into tasks as a product with this many vectors is

# A tally lets one kernel scan any storage. It is (values, bounds, sums). Column j's values are
# `values[bounds[j] : bounds[j + 1]]`, and `sums[m]` holds vector m's sum over the rows with each
# value. Dense columns list all their n values, and share the vectors themselves as their sums.
Tally = tuple[np.ndarray, np.ndarray, np.ndarray]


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

    @property
    def work(self) -> int:
        """What a product costs, as a number of dense values."""
        return self.size

    @abstractmethod
    def __getitem__(self, which: Any) -> np.ndarray:
        """The columns at a slice or an array of positions, in double precision. Only read them."""

    def block(self, which: Any) -> np.ndarray:
        """The columns at `which` in single precision, for scans."""
        return self[which].astype(np.float32)

    def parts(self, values: float = BLOCK_VALUES, within: slice = slice(None)) -> list[slice]:
        """Runs of consecutive columns with about this many values each."""
        step = max(1, int(values // self.shape[1]))
        first, end, _ = within.indices(len(self))
        return [slice(k, min(k + step, end)) for k in range(first, end, step)]

    def _in_tasks(self, task: Callable[[slice], Any], vectors: int) -> list[Any]:
        """Run `task` on consecutive runs of columns, and return its results in order.

        The runs are the same on any number of threads, and so is the rounding.
        """
        values = max(min(_TASK_VALUES, _TASK_PRODUCTS / max(vectors, 1)), self.work / _MOST_TASKS)
        if values >= self.work:
            return [task(slice(0, len(self)))]
        return thread_map(task, self.parts(values * self.size / self.work), spare_threads())

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """The products with m vectors as p x m, in the vectors' precision."""
        found = self._in_tasks(self._multiplier(vectors), len(vectors))
        return found[0] if len(found) == 1 else np.vstack(found)

    def products_in(self, parts: Iterable[slice], vectors: np.ndarray) -> Iterator[np.ndarray]:
        """The rows of `products`, a part at a time."""
        return map(self._multiplier(vectors), parts)

    def across(self, parts: Iterable[slice], vectors: np.ndarray) -> Iterator[np.ndarray]:
        """Each part's products as vectors x columns, in single precision."""
        return (vectors @ self.block(part).T for part in parts)

    def _multiplier(self, vectors: np.ndarray) -> Callable[[Any], np.ndarray]:
        """A function that gives the products of some columns with these vectors."""
        read = self._reader(vectors)
        return lambda part: np.vstack(
            [vectors[:, :0].T, *(read(own) @ vectors.T for own in self.parts(within=part))]
        )

    def _reader(self, other: np.ndarray) -> Callable[[Any], np.ndarray]:
        return self.block if other.dtype == np.float32 else self.__getitem__

    def with_gaps_from(self, which: np.ndarray, sources: np.ndarray) -> "Matrix":
        """A copy in which row i of column `which[k]` holds that column's row `sources[k, i]`.

        Only gaps may take another row's value, and they are then no longer gaps.
        """
        raise NotImplementedError

    def refresh(self, which: np.ndarray, vectors: np.ndarray, products: np.ndarray) -> None:
        """Bring the rows `which` of `products` up to date."""
        products[which] = self[which] @ vectors.T

    def combined(self, coef: np.ndarray) -> np.ndarray:
        """`coef @ matrix[:]` as m x n, in the precision of `coef`."""
        read = self._reader(coef)
        total = np.zeros((len(coef), self.shape[1]), coef.dtype)
        for part in self.parts(_TASK_VALUES):
            total += coef[:, part] @ read(part)
        return total

    @cached_property
    def kept(self) -> dict[str, Any]:
        """A cache of results that depend on the columns alone, for other responses to use."""
        return {}

    @cached_property
    def squares(self) -> np.ndarray:
        """Each column's sum of squares, which is 0 for one that was constant."""
        blocks = map(self.__getitem__, self.parts())
        return np.concatenate([[], *(np.einsum("ij,ij->i", block, block) for block in blocks)])

    def row_squares(self) -> np.ndarray:
        """Each row's sum of squares, in single precision."""
        return np.sum([(self.block(part) ** 2).sum(axis=0) for part in self.parts(1 << 21)], axis=0)

    def ends(self) -> np.ndarray:
        """The least and the greatest value of each column, as 2 x p."""

        def task(share: slice) -> np.ndarray:
            blocks = map(self.__getitem__, self.parts(within=share))
            return np.hstack([np.empty((2, 0)), *([b.min(axis=1), b.max(axis=1)] for b in blocks)])

        return np.hstack(self._in_tasks(task, 1))

    def scan(self, kernel: Callable[..., None], vectors: Any, out: np.ndarray) -> np.ndarray:
        """Have `kernel` fill each column's entry of `out` from its `Tally`, and return `out`."""
        tallies = self._tallier(np.array(vectors, np.float32))

        def task(share: slice) -> None:
            for part in self.parts(BLOCK_VALUES * self._compression, share):
                kernel(*tallies(part), out[part])

        self._in_tasks(task, _SCAN_VECTORS)
        return out

    @property
    def _compression(self) -> float:
        """The number of cells for each value that a tally holds."""
        return 1

    def _tallier(self, vectors: np.ndarray) -> Callable[[slice], Tally]:
        def tally(part: slice) -> Tally:
            values = self.block(part).ravel()
            return values, np.arange(0, len(values) + 1, self.shape[1]), vectors

        return tally
