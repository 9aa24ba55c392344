"""How the columns of a table become numbers, at fit and again at prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from ..dates import as_dates, in_days
from ..errors import InputError
from ..values import as_numbers, label_codes, parse_numbers, sorted_labels
from ..wording import listed, plain
from .compositions import LogRatios, geometric_means
from .containers import as_table
from .libraries import MOST_POOLS, Counts, Libraries
from .measurements import counted_otherwise, is_anndata
from .table import Table

_SPARSE_BLOCKS = 8  # each is a copy
_ARMS_REMEDY = " The arms may also be given as treatment=."
LOOK_LOGGED = "these look like logarithms: they are small, and mostly not whole numbers."


@dataclass(frozen=True)
class Categories:
    """A categorical column, coded as one indicator for each level after the first."""

    name: Any
    levels: tuple[Any, ...]

    @property
    def sources(self) -> tuple[Any, ...]:
        return (self.name,)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(f"{self.name}[T.{level}]" for level in self.levels[1:] or self.levels)

    def codes(self, table: Table) -> np.ndarray:
        values = table.column(table.position[self.name])
        codes = label_codes(values, self.levels)
        if (codes < 0).any():
            raise InputError(
                f"Column {self.name!r} holds {listed(values[codes < 0].unique())}, which the fit "
                f"never saw. Its levels are {listed(self.levels)}."
            )
        return codes

    def encode(self, table: Table) -> np.ndarray:
        codes = self.codes(table)
        return np.where(np.isnan(codes), np.nan, codes == 1 + np.arange(len(self.labels))[:, None])


def is_time(values: pd.Series) -> bool:
    """Whether a column holds dates or durations."""
    return values.dtype.kind == "m" or as_dates(values) is not None


def _as_measurements(values: pd.Series) -> np.ndarray:
    """A feature's or a covariate's numbers. Times are in days."""
    if values.dtype.kind == "m":
        return in_days(values)
    dates = as_dates(values)
    return as_numbers(values, f"Column {values.name!r}") if dates is None else in_days(dates)


def categories_of(values: pd.Series) -> Categories | None:
    """The coding of a column not stored as numbers, or None if it should be read as numbers."""
    if values.dtype.kind == "c" or is_time(values):
        return None
    present = values.dropna()
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = tuple(map(plain, present.cat.remove_unused_categories().cat.categories))
    elif 2 * np.isnan(parse_numbers(present.astype(object))).sum() <= len(present):
        return None  # mostly numbers, so a stray word is an error and not a level
    else:
        levels = sorted_labels(present)
    if len(levels) == len(present) > 2:
        raise InputError(
            f"Column {values.name!r} has a different label in every row, like a column of sample "
            "names. Drop it, or make it the index."
        )
    return Categories(values.name, levels) if levels else None


@dataclass(frozen=True)
class Coding:
    """The features of `exog` and the numeric ("coded") columns that each one becomes.

    `special` holds, by position, the features that are categorical or computed by a formula.
    Each has `sources`, `labels` and `encode`. Every other feature is one numeric column.
    Those at `counted` are counts, and become the log of their share of the row's library.
    Without `libraries`, that is the row's total. With `log_ratios` they become those instead.
    `sites` and `layer` are those of `Measurements`. `blocks` names each feature's block, and
    `treatment` is the position of that column.
    """

    names: tuple[Any, ...]
    named: bool
    special: dict[int, Any]
    counted: np.ndarray | None = None
    sites: pd.DataFrame | None = None
    layer: str | None = None
    libraries: Libraries | None = None
    log_ratios: LogRatios | None = None
    blocks: np.ndarray | None = None
    treatment: int | None = None

    @property
    def arms(self) -> Categories | None:
        return None if self.treatment is None else self.special[self.treatment]

    @property
    def arm_columns(self) -> np.ndarray:
        """The coded columns that mark each arm but the first."""
        if self.treatment is None:
            return np.zeros(0, np.int64)
        return np.arange(*self.offsets[self.treatment : self.treatment + 2])

    @cached_property
    def offsets(self) -> np.ndarray:
        """Feature j owns the coded columns from `offsets[j]` up to `offsets[j + 1]`."""
        widths = np.ones(len(self.names), dtype=np.int64)
        for place, special in self.special.items():
            widths[place] = len(special.labels)
        return np.concatenate([[0], np.cumsum(widths)])

    @cached_property
    def feature_of(self) -> np.ndarray:
        """The feature that each coded column belongs to."""
        return np.repeat(np.arange(len(self.names)), np.diff(self.offsets))

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        """The name of each coded column."""
        labels = list(self.names)
        for place in sorted(self.special, reverse=True):
            labels[place : place + 1] = self.special[place].labels
        return tuple(labels)

    def located(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Put each variant's position and allele, if known, before the columns of `frame`."""
        if self.sites is None or not (frame.empty or frame.index.isin(self.sites.index).any()):
            return frame
        sites = self.sites.reindex(frame.index).drop(columns="other_allele")
        return pd.concat([sites, frame], axis=1)

    def sources(self, columns: np.ndarray) -> list[Any]:
        """The names that a table must have to give these coded columns."""
        names: list[Any] = []
        places = np.unique(self.feature_of[columns])
        if self.counted is not None and np.isin(places, self.counted).any():
            places = np.union1d(places, self.counted)
        for place in places.tolist():
            names += self.special[place].sources if place in self.special else [self.names[place]]
        return list(dict.fromkeys(names))

    def encode(self, table: Table, columns: np.ndarray) -> np.ndarray:
        """The given coded columns of `table`, one to a row. Missing cells are NaN."""
        values = self._read(table, columns)
        if self.counted is None:
            return values
        own = np.isin(self.feature_of[columns], self.counted)
        if not own.any():
            return values
        values = values.copy()
        if self.log_ratios is None:
            values[own] = log_cpm(values[own], self.totals(table))
            return values
        if table.totals is None:
            table.totals = self.geometric_means(table)
        values[own] = self.log_ratios(values[own], table.totals)
        return values

    def geometric_means(self, table: Table) -> np.ndarray:
        self.counts(table)  # which refuses negative values and empty rows
        return geometric_means(self.counted_values(table), len(table.index))

    def counted_values(self, table: Table) -> Iterator[np.ndarray]:
        """The counted columns as they are, a block at a time."""
        assert self.counted is not None
        blocks = 1 + len(self.counted) * len(table.index) // 10**6
        for part in np.array_split(self.counted, min(blocks, len(self.counted))):
            yield self._read(table, self.offsets[part])

    def totals(self, table: Table) -> np.ndarray:
        """Each row's library size. It is cached in the table, which is read a block at a time."""
        if table.totals is None:
            counts = self.counts(table)
            libraries = self.libraries or Libraries(np.ones(1), look_logged=False)
            if counts.look_logged and not libraries.look_logged:
                raise InputError(f"The fit normalises raw counts itself, but {LOOK_LOGGED}")
            table.totals = libraries.sizes(counts)
        return table.totals

    def counts(self, table: Table) -> Counts:
        """Sum the counted columns in one pass, and refuse negative values and empty rows."""
        assert self.counted is not None
        n = len(table.index)
        pools = np.arange(len(self.counted)) % MOST_POOLS
        sums = np.zeros((pools.max() + 1, n))
        largest = 0.0
        positive = 0
        fractional = 0
        for part, cells in self._counted_cells(table):
            values = np.nan_to_num(cells.data)
            if len(negative := np.flatnonzero(values < 0)):
                k = negative[0]
                name = self.names[self.counted[part[cells.col[k]]]]
                raise InputError(
                    f"normalize= is for raw counts or shares, but {name!r} has {values[k]:g} in "
                    f"row {plain(table.index[cells.row[k]])!r}."
                )
            np.add.at(sums.ravel(), n * pools[part][cells.col] + cells.row, values)
            largest = max(largest, values.max(initial=0))
            positive += int(np.count_nonzero(values))
            fractional += int(np.count_nonzero(values != values.round()))
        if len(empty := table.index[~sums.any(axis=0)]):
            raise InputError(f"The rows {listed(empty)} have no counts to normalise. Drop them.")
        return Counts(sums, largest, fractional / max(positive, 1))

    def _counted_cells(self, table: Table) -> Iterator[tuple[np.ndarray, Any]]:
        """Positions in `counted`, a block at a time, with their cells that are not zero."""
        assert self.counted is not None
        places = self._places(table, self.counted)
        stored = table.compact[places] & (not table.packed)
        for part in np.array_split(np.flatnonzero(stored), _SPARSE_BLOCKS):
            if len(part):
                yield part, table.stored(places[part]).astype(float).tocoo()
        written = np.flatnonzero(~stored)
        for part in np.array_split(written, 1 + len(written) * len(table.index) // 10**6):
            if len(part):
                yield part, coo_array(self._read(table, self.offsets[self.counted[part]]).T)

    def _places(self, table: Table, features: np.ndarray) -> np.ndarray:
        if table.names is self.names:
            return features
        return np.array([table.position.get(self.names[j], -1) for j in features], dtype=int)

    def _read(self, table: Table, columns: np.ndarray) -> np.ndarray:
        features = self.feature_of[columns]
        places = self._places(table, features)
        simple = table.numeric[places] & ~np.isin(features, list(self.special))
        if simple.all():
            return table.numbers(places)
        values = np.empty((len(columns), len(table.index)))
        if simple.any():
            values[simple] = table.numbers(places[simple])
        for feature in np.unique(features[~simple]).tolist():
            rows = np.flatnonzero(features == feature)
            if feature in self.special:
                block = self.special[feature].encode(table.source or table)
                values[rows] = block[columns[rows] - self.offsets[feature]]
            else:
                values[rows] = _as_measurements(table.column(places[rows[0]]))
        return values

    def match(self, exog: Any, columns: np.ndarray) -> Table:
        """New data as a table with the fit's names, holding all that `columns` need."""
        needed = self.sources(columns)
        if isinstance(exog, pd.Series) and set(needed) <= set(exog.index) and len(self.names) > 1:
            exog = exog.to_frame().T.infer_objects()  # one row of a frame
        table = as_table(exog, layer=self.layer if is_anndata(exog) else None).with_samples(needed)
        if table.sites is not None and self.sites is not None:
            swapped = counted_otherwise(table.sites, self.sites, needed)
            table = replace(table, data=table.data.with_flipped(swapped))
        if table.named and (self.named or set(needed) <= set(table.names)):
            by_text = {str(name): name for name in needed}
            names = tuple(by_text.get(str(name), name) for name in table.names)
            present = set(names)
            if lacking := [name for name in by_text.values() if name not in present]:
                remedy = _ARMS_REMEDY if self.arms and self.arms.name in lacking else ""
                raise InputError(
                    f"The new data lack the columns {listed(lacking, most=20)}.{remedy}"
                )
            return replace(table, names=names, totals=None)
        if not table.named and np.ndim(exog) == 1 and len(table.index) == len(self.names) > 1:
            table = as_table(table.data.T)  # one row as a flat array
        if len(table.names) != len(self.names) or not set(needed) <= set(self.names):
            raise InputError(
                f"The new data have {len(table.names)} columns and the fit had {len(self.names)}. "
                "Give the same columns in the same order, or a data frame with the fit's names."
                + (_ARMS_REMEDY if self.arms else "")
            )
        return replace(table, names=self.names, named=False, totals=None)


def log_cpm(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.log2(1 + 1e6 * counts / totals)


def coding_of(table: Table, skip: set[int]) -> Coding:
    """Decide how to code each column of `table`, apart from the positions in `skip`."""
    special = dict(table.terms)
    for place in np.flatnonzero(~table.numeric).tolist():
        if place in skip or place in special:
            continue
        if categories := categories_of(table.column(place)):
            special[place] = categories
    coding = Coding(table.names, table.named, special, sites=table.sites, layer=table.layer)
    if table.blocks is None:
        return coding
    return replace(
        coding, blocks=np.array([table.blocks.get(name) for name in table.names], object)
    )


def refuse_non_finite(values: np.ndarray, names: list[Any], index: pd.Index, remedy: str) -> None:
    """Raise an error that says where the first NaN or infinity in `values` (names x rows) is."""
    bad = ~np.isfinite(values)
    if bad.any():
        column, row = np.argwhere(bad)[0]
        missing = np.isnan(values[column, row])
        raise InputError(
            f"{names[column]!r} has {'a missing value (NaN)' if missing else 'an infinite value'} "
            f"in row {plain(index[row])!r}.{remedy if missing else ''}"
        )
