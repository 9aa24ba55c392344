"""One view of arrays, sparse matrices and pandas or polars frames: named columns of values."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..matrix.bed import Bed
from ..memory import require
from ..wording import listed, plain, suggestion


@dataclass
class Table:
    """Columns with their names. `named` and `indexed` say whether the user gave those labels."""

    data: Any
    names: tuple[Any, ...]
    index: pd.Index
    named: bool
    indexed: bool
    # From a formula: the computed features by position, and the table that they are made from.
    terms: dict[int, Any] = field(default_factory=dict)
    source: "Table | None" = None
    totals: np.ndarray | None = None
    # As in `Measurements`. `joined` are the columns of `samples` that follow those of `data`.
    samples: pd.DataFrame | None = None
    joined: pd.DataFrame | None = None
    sites: pd.DataFrame | None = None
    layer: str | None = None
    blocks: dict[Any, Any] | None = None  # the block of each name
    # If this is a dict, models with the same arguments leave their features in it for the next.
    shared: dict[str, Any] | None = None

    @cached_property
    def position(self) -> dict[Any, int]:
        return {name: place for place, name in enumerate(self.names)}

    def locate(self, name: Any, argument: str) -> int:
        """The position of a column given by name or, failing that, by a position from 0."""
        name = plain(name)
        if name in self.position:
            return self.position[name]
        if isinstance(name, int) and 0 <= name < len(self.names):
            return name
        raise InputError(
            f"{argument} names the column {name!r}, which the data do not have."
            + suggestion(name, [*self.names, *self.sample_names])
        )

    @property
    def sample_names(self) -> list[Any]:
        return [] if self.samples is None else self.samples.columns.tolist()

    def with_samples(self, names: Iterable[Any]) -> "Table":
        """Append those of `names` that are columns of `samples` to the table's own columns."""
        if self.samples is None:
            return self
        held = [] if self.joined is None else self.joined.columns.tolist()
        wanted = {name for name in names if isinstance(name, str)}
        new = [name for name in self.sample_names if name in wanted and name not in held]
        if both := [name for name in new if name in self.position]:
            raise InputError(f"{listed(both)} names a feature and a column of samples. Rename one.")
        return self._joining(self.samples[new])

    def with_column(self, name: Any, values: pd.Series) -> "Table":
        """Append these values as the last column. Any column that had the name loses it."""
        others = tuple((own,) if own == name else own for own in self.names)
        samples = None if self.samples is None else self.samples.drop(columns=name, errors="ignore")
        source = self.source and self.source.with_column(name, values)
        table = replace(self, names=others, samples=samples, source=source)
        return table._joining(values.set_axis(self.index).to_frame(name))

    def _joining(self, columns: pd.DataFrame) -> "Table":
        joined = columns if self.joined is None else pd.concat([self.joined, columns], axis=1)
        return replace(self, names=(*self.names, *columns.columns), joined=joined)

    def sample_column(self, name: str, argument: str) -> pd.Series:
        if name not in self.sample_names:
            hint = " It is a feature: take it out of the features and give its values."
            raise InputError(
                f"{argument} names {name!r}, which is no column of the samples."
                + (hint if name in self.position else suggestion(name, self.sample_names))
            )
        table = self.with_samples([name])
        return table.column(table.position[name])

    def take(self, rows: np.ndarray) -> "Table":
        frames = {name: getattr(self, name) for name in ("samples", "joined")}
        taken = {name: own.iloc[rows] for name, own in frames.items() if own is not None}
        data = self.data.iloc[rows] if isinstance(self.data, pd.DataFrame) else self.data[rows, :]
        return replace(self, data=data, index=self.index[rows], totals=None, **taken)

    def select(self, places: list[int], names: list[Any]) -> "Table":
        """Some columns under new names. Those of `joined` must come last."""
        width = self.data.shape[1]
        own = np.array(places)
        if isinstance(self.data, pd.DataFrame):
            data = self.data.iloc[:, own[own < width]]
        else:
            data = self.data[:, own[own < width]]
        joined = None if self.joined is None else self.joined.iloc[:, own[own >= width] - width]
        return replace(self, data=data, names=tuple(names), joined=joined, named=True, totals=None)

    def column(self, place: int) -> pd.Series:
        if self.joined is not None and place >= self.data.shape[1]:
            return self.joined.iloc[:, place - self.data.shape[1]].rename(self.names[place])
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, place].rename(self.names[place])
        values = self.data[:, [place]].toarray()[:, 0] if self.sparse else self.data[:, place]
        return pd.Series(values, index=self.index, name=self.names[place])

    @property
    def sparse(self) -> bool:
        return not isinstance(self.data, pd.DataFrame | np.ndarray)

    @property
    def packed(self) -> bool:
        return isinstance(self.data, Bed)

    @cached_property
    def _dtypes(self) -> tuple[np.ndarray, list[Any]]:
        """Each column's place in a list of the distinct types."""
        if not isinstance(self.data, pd.DataFrame):
            return np.zeros(self.data.shape[1], int), [self.data.dtype]
        codes, kinds = pd.factorize(self.data.dtypes.to_numpy())
        return codes, list(kinds)

    def _marked(self, flags: list[bool]) -> np.ndarray:
        """Spread one flag for each distinct type over the columns. Joined columns get False."""
        own = np.array(flags, bool)[self._dtypes[0]]
        return np.append(own, np.zeros(len(self.names) - len(own), bool))

    @cached_property
    def numeric(self) -> np.ndarray:
        """Whether each column is one of `data` that is stored as real numbers or booleans."""
        return self._marked([kind.kind in "biuf" for kind in self._dtypes[1]])

    @cached_property
    def compact(self) -> np.ndarray:
        """Whether each column is numbers that are packed, or stored without their zeros."""
        fills = [getattr(kind, "fill_value", None) for kind in self._dtypes[1]]
        return self.numeric & self._marked([self.sparse or (pd.notna(f) and f == 0) for f in fills])

    def stored(self, places: np.ndarray) -> Any:
        """Sparse columns as SciPy's rows x columns, which may share the user's memory."""
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, places].sparse.to_coo().tocsc()
        whole = np.array_equal(places, np.arange(self.data.shape[1]))
        return self.data if whole else self.data[:, places]

    @cached_property
    def _is_plain(self) -> bool:
        """Whether every column is NumPy's numbers."""
        plain_types = all(isinstance(kind, np.dtype) for kind in self._dtypes[1])
        return plain_types and bool(self.numeric.all())

    def numbers(self, places: np.ndarray) -> np.ndarray:
        """Numeric columns as rows of a float array, which may share the user's memory."""
        wanted: Any = places
        if len(places) and (np.diff(places) == 1).all():
            wanted = slice(places[0], places[-1] + 1)
        if isinstance(self.data, pd.DataFrame):
            # Slicing the thousands of blocks that `read_csv` makes costs more than copying them.
            if 2 * len(places) > len(self.names) and self._is_plain:
                return self.data.to_numpy(dtype=float).T[wanted]
            return self.data.iloc[:, wanted].to_numpy(dtype=float, na_value=np.nan).T
        block = self.data[:, wanted]
        if self.sparse:
            rows = len(self.index)
            require(16 * rows * len(places), f"Writing out {rows:,} x {len(places):,} values")
        return np.asarray(block.toarray() if self.sparse else block, dtype=float).T
