"""The table of effects with their intervals, and the needles' curves."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

ENDS = ["estimate", "low", "high"]
RATIOS = ["ratio", "ratio_low", "ratio_high"]
MOST_LEVELS = 12  # a feature with no more values than this has its curve at each of them
# One unit is far outside the data, or far too small to read, if the sd is beyond these.
_READABLE_SPREADS = (0.02, 50.0)


@dataclass(frozen=True)
class Signal:
    """A finding's leading feature: its `columns` in the design, with their refitted `slopes` as
    contrasts x columns. If it is `curved`, the needles' score has its shape.
    """

    columns: np.ndarray
    slopes: np.ndarray
    curved: bool


@dataclass(frozen=True)
class Estimates:
    """What `effects()` returns, and the warnings that go with it.

    Attributes:
        spreads: For each row of `table`, the sd of its column, or 1 for a level of a factor.
        curves: For each needle that has one, what `curve()` returns.
        signals: One for each finding.
        spans: For each curved column, the distance between the values that its slope compares.
    """

    table: pd.DataFrame
    cautions: tuple[str, ...]
    spreads: np.ndarray | None = None
    curves: dict[Any, pd.DataFrame] = field(default_factory=dict)
    signals: list[Signal] = field(default_factory=list)
    spans: dict[Any, float] = field(default_factory=dict)

    def per_sd(self) -> pd.DataFrame:
        if self.spreads is None:
            raise InputError("This model was saved before per='sd' existed, which needs a new fit.")
        return self._times(self.spreads)

    def readable(self) -> pd.DataFrame:
        """Each row for one unit or for one sd, whichever can be read. `per` says which.

        A curve's mean slope says nothing beyond the two values that it compares. Where one unit
        will not do, it is given for the step between those.
        """
        spreads = np.ones(len(self.table)) if self.spreads is None else self.spreads
        low, high = _READABLE_SPREADS
        by_sd = (spreads < low) | (spreads > high)
        spans = np.array([self.spans.get(term, np.nan) for term in self.table.index])
        per = np.select([~by_sd, np.isnan(spans)], ["unit", "sd"], "step")
        factors = np.select([~by_sd, np.isnan(spans)], [1.0, spreads], spans)
        return self._times(factors).assign(per=per)

    def _times(self, factors: np.ndarray) -> pd.DataFrame:
        table = self.table.copy()
        table[ENDS] = table[ENDS].to_numpy() * factors[:, None]
        if "ratio" in table:
            with np.errstate(over="ignore"):
                table[RATIOS] = np.exp(table[ENDS].to_numpy())
        return table
