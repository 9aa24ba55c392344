"""The penalised columns, from a table to the standardised matrix of the rows that are kept."""

from dataclasses import dataclass

import numpy as np

from ..matrix.base import Matrix
from ..matrix.compact import Compact
from ..matrix.dense import Dense
from ..matrix.genotypes import Genotypes
from ..matrix.scaling import standardize
from ..wording import listed
from . import suspects
from .cells import fill_gaps, read_features
from .coding import Coding
from .design import Rows
from .missing_codes import Naming, coded_columns
from .table import Table


@dataclass(frozen=True)
class Ready:
    """The standardised features of the rows kept, with any warnings. Fields are as in `Design`."""

    matrix: Matrix
    center: np.ndarray
    scale: np.ndarray
    filled: np.ndarray
    notes: list[str | Naming]


class Features:
    """The features of a table, read once and then standardised for the rows that are kept.

    `gaps` flags the rows that lack a feature. Successive responses that keep the same rows share
    one matrix.
    """

    def __init__(self, table: Table, coding: Coding, columns: np.ndarray, missing: str) -> None:
        self.coding = coding
        self.columns = columns
        self.impute = missing == "impute"
        self._source = table, coding, columns, missing
        raw, self.gaps = read_features(*self._source)
        self._unused = [raw]
        self._last: dict[bytes, Ready] = {}

    def of_rows(self, kept: np.ndarray, rows: Rows) -> Ready:
        if (key := kept.tobytes()) not in self._last:
            self._last.clear()
            self._last[key] = self._prepared(kept, rows)
        return self._last[key]

    def _prepared(self, kept: np.ndarray, rows: Rows) -> Ready:
        raw = self._unused.pop() if self._unused else read_features(*self._source)[0]
        if len(kept) < raw.shape[1]:
            raw = raw.take(kept) if isinstance(raw, Compact) else Dense(raw[:].take(kept, axis=1))
        coding = self.coding
        columns = self.columns
        notes: list[str | Naming] = []
        if isinstance(raw, Genotypes) and len(empty := raw.empty()):
            names = listed(coding.labels[column] for column in columns[empty])
            notes.append(
                f"These variants have no call in any sample, and are passed over: {names}."
            )
        if self.impute:
            raw, filled = self._filled(raw, rows.weights)
        else:
            filled = np.zeros((2, 0), int)
        notes += coded_columns(raw, columns, coding, rows.index)
        if coding.counted is None:
            plain = ~np.isin(coding.feature_of[columns], list(coding.special))
            notes += suspects.raw_counts(raw, np.flatnonzero(plain))
        if isinstance(raw, Compact):
            return Ready(*raw.standardised(rows.weights), filled, notes)
        values = raw[:]
        center, scale = standardize(values, rows.weights)
        return Ready(Dense(values), center, scale, filled, notes)

    def _filled(self, raw: Matrix, weights: np.ndarray) -> tuple[Matrix, np.ndarray]:
        """Impute gaps with column means, and list them unless the matrix marks its own."""
        if not isinstance(raw, Compact):
            return raw, fill_gaps(raw[:], self.columns, weights, self.coding)
        unknown = np.isnan(raw.levels)
        refused = np.zeros(0, int) if isinstance(raw, Genotypes) else raw.empty()[:1]
        none = fill_gaps(raw[refused], self.columns[refused], weights, self.coding)
        if len(raw.having(unknown)):
            means = raw.each_level(raw.standardised(weights)[1])
            raw = raw.but(levels=np.where(unknown, means, raw.levels))
        return raw, none
