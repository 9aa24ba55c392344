"""Features whose columns each take few values, so that a cell need only say which."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..memory import require
from .base import Matrix, Tally
from .scaling import varies


class Compact(Matrix):
    """Column j's values are the `levels` from `bounds[j]`, and `gaps` marks those that were NaN.

    Centring, scaling, clipping and filling change only the levels, so the cells are never copied.
    """

    levels: np.ndarray
    bounds: np.ndarray
    gaps: np.ndarray | None
    n: int

    @property
    def shape(self) -> tuple[int, int]:  # type: ignore[override]
        return len(self.bounds) - 1, self.n

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """Some rows, with their levels as they are."""

    @abstractmethod
    def _written(self, which: np.ndarray, precision: type) -> np.ndarray:
        """The columns `which` as a dense array."""

    @abstractmethod
    def _summer(self, vector: np.ndarray) -> Callable[[Any], np.ndarray]:
        """A function that sums the vector over the rows with each level of some columns."""

    def _places(self, which: Any) -> np.ndarray:
        if isinstance(which, slice):
            return np.arange(*which.indices(len(self)))
        return np.arange(len(self))[which]

    def __getitem__(self, which: Any) -> np.ndarray:
        return self._columns(which, np.float64)

    def block(self, which: Any) -> np.ndarray:
        return self._columns(which, np.float32)

    def _columns(self, which: Any, precision: type) -> np.ndarray:
        places = self._places(which)
        what = f"Writing out {places.size:,} columns of {self.n:,} rows, as this method must,"
        require(3 * 8 * places.size * self.n, what)
        return self._written(places.ravel(), precision).reshape(*places.shape, self.n)

    def but(self, **changes: Any) -> Self:
        """A copy with other levels or gaps. It keeps the counts, since the cells are the same."""
        other: Any = self
        other = replace(other, **changes)
        if "counts" in vars(self):
            vars(other)["counts"] = self.counts
        return other

    def each_level(self, values: np.ndarray) -> np.ndarray:
        """A value for each column, repeated for each of its levels."""
        return np.repeat(values, np.diff(self.bounds))

    def _by_column(self, values: np.ndarray, reduce: Any = np.add) -> np.ndarray:
        return reduce.reduceat(values, self.bounds[:-1])

    def totals(self, vector: np.ndarray) -> np.ndarray:
        """The vector's sum over the rows with each level."""
        return np.concatenate(self._in_tasks(self._summer(vector), 1))

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows that have each level."""
        return self.totals(np.ones(self.n, np.float32))

    @cached_property
    def squares(self) -> np.ndarray:
        return self._by_column(self.levels**2 * self.counts)

    def row_squares(self) -> np.ndarray:
        return self._row_sums(self.levels**2)

    def _row_sums(self, levels: np.ndarray) -> np.ndarray:
        return self.but(levels=levels).combined(np.ones((1, len(self)), np.float32))[0]

    def ends(self) -> np.ndarray:
        seen = np.where(self.counts > 0, self.levels, np.nan)
        return np.array([self._by_column(seen, end) for end in (np.fmin, np.fmax)])

    def across(self, parts: Iterable[slice], vectors: np.ndarray) -> Iterator[np.ndarray]:
        return (products.T.copy() for products in self.products_in(parts, vectors))

    def refresh(self, which: np.ndarray, vectors: np.ndarray, products: np.ndarray) -> None:
        products[which] = self._multiplier(vectors)(which)

    @property
    def _compression(self) -> float:
        return self.size / max(len(self.levels), 1)

    def _tallier(self, vectors: np.ndarray) -> Callable[[slice], Tally]:
        summers = [None if (vector == 1).all() else self._summer(vector) for vector in vectors]
        counts = self.counts

        def tally(part: slice) -> Tally:
            bounds = self.bounds[part.start : part.stop + 1]
            own = slice(bounds[0], bounds[-1])
            sums = np.array([summer(part) if summer else counts[own] for summer in summers])
            return self.levels[own].astype(np.float32), bounds - bounds[0], sums

        return tally

    def having(self, marks: np.ndarray) -> np.ndarray:
        """The columns in which some row has a marked level."""
        return np.flatnonzero(self._by_column(marks & (self.counts > 0), np.logical_or))

    def empty(self) -> np.ndarray:
        """The columns that are missing in every row."""
        return np.setdiff1d(np.arange(len(self)), self.having(~np.isnan(self.levels)))

    def rows_having(self, marks: np.ndarray) -> np.ndarray:
        """Whether each row has a marked level in some column."""
        if not len(self.having(marks)):
            return np.zeros(self.n, bool)
        return self._row_sums(1.0 * marks) > 0.5

    @cached_property
    def marks(self) -> Self | None:
        """A matrix with a 1 in each gap."""
        return None if self.gaps is None else self.but(levels=1.0 * self.gaps)

    def standardised(self, weights: np.ndarray) -> tuple[Self, np.ndarray, np.ndarray]:
        """As `scaling.standardize`, once each gap holds the mean of its column's other rows."""
        unseen = self.counts == 0 if self.gaps is None else (self.counts == 0) | self.gaps
        shares = self.totals(weights) if np.ptp(weights) else self.counts * weights[:1]
        levels = np.where(unseen, np.nan, self.levels)
        origin = np.nan_to_num(self._by_column(levels, np.fmin))
        levels -= self.each_level(origin)
        levels[unseen] = shares[unseen] = 0
        reach = self._by_column(levels, np.maximum)
        varying = varies(reach, origin)
        reach[~varying] = 1
        levels *= self.each_level(varying / reach)
        mean = self._by_column(levels * shares) / np.maximum(self._by_column(shares), 1e-300)
        levels -= self.each_level(mean)
        levels[unseen] = 0
        shares *= levels
        spread = np.sqrt(self._by_column(shares * levels) / (self.n - 1))
        spread[~varying] = 1
        levels *= self.each_level(1 / spread)
        return self.but(levels=levels), origin + mean * reach, spread * reach
