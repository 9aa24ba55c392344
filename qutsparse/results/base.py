"""What the results of all four models share."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Rows
from ..families import Response


def part(path: str) -> Any:
    """An attribute of one of a value's parts, as the value's own."""
    return property(attrgetter(path))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fitted:
    """`fit_arguments` are those of `fit` that repeat this fit, beyond any `options`."""

    response: Response
    rows: Rows
    objective: float
    converged: bool
    fit_arguments: dict[str, Any]

    @property
    def nobs(self) -> int:
        return len(self.rows.index)

    def _by_row(self, values: np.ndarray, index: pd.Index | None, name: Any = None) -> Any:
        """Pandas in, pandas out. One column for each class always comes as a frame."""
        if values.ndim == 2 and len(values) > 1:
            return pd.DataFrame(values.T, index=index, columns=list(self.response.classes))
        return values.ravel() if index is None else pd.Series(values.ravel(), index, name=name)

    @property
    def _index(self) -> pd.Index | None:
        return self.rows.index if self.rows.indexed else None
