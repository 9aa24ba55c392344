"""What a fit reads from new rows, and how it puts them on its own scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from ..matrix.base import Matrix
from ..matrix.dense import Dense
from .coding import Coding, refuse_non_finite
from .covariates import Covariates
from .new_rows import check_codes, check_gaps

_FEW_COLUMNS = 40  # a prediction from more columns than this can do without any one
_READ_AT_ONCE = 1 << 23  # values; more are read a block at a time, each time that they are needed


@runtime_checkable
class CodedRows(Protocol):
    """Rows that are already coded, as those held out of a design are."""

    rows: np.ndarray

    def coded(self, columns: np.ndarray, gaps: bool = False) -> np.ndarray: ...


class _OnDemand(Matrix):
    """A matrix whose columns are computed by `read` each time that they are asked for."""

    def __init__(self, read: Callable[[np.ndarray], np.ndarray], shape: tuple[int, int]) -> None:
        self.read = read
        self.shape = shape

    def __getitem__(self, which: Any) -> np.ndarray:
        return self.read(np.arange(len(self))[which])


@dataclass(frozen=True)
class Inputs:
    """The coded columns that a fit uses, with the centres and scales that it gave them.

    `fills` go in the gaps of those columns and then the covariates'. Without them a gap is refused.
    """

    coding: Coding
    columns: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    covariates: Covariates
    fills: np.ndarray | None = None

    @property
    def features(self) -> np.ndarray:
        return self.coding.feature_of[self.columns]

    @property
    def support(self) -> np.ndarray:
        return np.bincount(self.features, minlength=len(self.coding.names)) > 0

    def places(self, name: Any) -> np.ndarray:
        """Where a feature's columns are among those used."""
        return np.flatnonzero(self.features == self.coding.names.index(name))

    @property
    def needed(self) -> list[Any]:
        """The names of the columns that new data must have."""
        return self.coding.sources(np.concatenate([self.columns, self.covariates.columns]))

    def _filled(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        if self.fills is None:
            return values
        return np.where(np.isnan(values), self.fills[places, None], values)

    def read(self, exog: Any) -> tuple[np.ndarray, np.ndarray, pd.Index | None]:
        """New rows as standardised columns, expanded covariates and their index, if any."""
        used, covariates, index = self.view(exog)
        return used[:], covariates, index

    def view(self, exog: Any, reach: float = np.inf) -> tuple[Matrix, np.ndarray, pd.Index | None]:
        """As `read`, but the columns come as a `Matrix` and are clipped at `reach` sd."""
        columns = np.concatenate([self.columns, self.covariates.columns])
        coding = self.coding
        table = None if isinstance(exog, CodedRows) else coding.match(exog, columns)
        low = self.covariates.low
        high = self.covariates.high
        center = np.append(self.center, (low + high) / 2)
        # A covariate's sd is not kept, so its range is taken to span 6 sd.
        scale = np.append(self.scale, np.where(high > low, (high - low) / 6, 1))
        few = len(self.columns) <= _FEW_COLUMNS

        def values(places: np.ndarray) -> np.ndarray:
            wanted = columns[places]
            if table is None:
                return self._filled(exog.coded(wanted, gaps=True), places)
            own = coding.encode(table, wanted)
            names = [coding.names[j] for j in coding.feature_of[wanted]]
            if self.fills is not None:
                check_gaps(own, names, essential=few)
            own = self._filled(own, places)
            refuse_non_finite(own, names, table.index, " Drop or fill it before predicting.")
            check_codes(own, (own - center[places, None]) / scale[places, None], names, table.index)
            return own

        def standardised(places: np.ndarray) -> np.ndarray:
            own = (values(places) - center[places, None]) / scale[places, None]
            return np.ascontiguousarray(own.clip(-reach, reach, out=own))

        shape = len(self.columns), len(exog.rows if table is None else table.index)
        covariates = self.covariates.expand(values(np.arange(shape[0], len(columns))))
        index = table.index if table is not None and table.indexed else None
        used: Matrix = _OnDemand(standardised, shape)
        if used.size <= _READ_AT_ONCE:
            used = Dense(used[:])
        return used, covariates, index
