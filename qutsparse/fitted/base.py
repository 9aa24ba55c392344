"""What the results of all four models share."""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Self

import numpy as np
import pandas as pd

from ..design.design import RowCounts, Rows
from ..errors import InputError
from ..families import Response


def part(path: str) -> Any:
    """An attribute of one of a value's parts, as the value's own."""
    return property(attrgetter(path))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fitted:
    """A fitted model.

    Attributes:
        rows: None once the rows are left out, when `kept_counts` says how many there were.
        fit_arguments: Those of `fit` that repeat this fit, beyond any `options`.
    """

    response: Response
    rows: Rows | None
    objective: float
    converged: bool
    fit_arguments: dict[str, Any]
    kept_counts: RowCounts | None = None

    @property
    def counts(self) -> RowCounts:
        return self.kept_counts or self.rows_for("Counting").counts

    @property
    def nobs(self) -> int:
        return self.counts.nobs

    def rows_for(self, purpose: str) -> Rows:
        if self.rows is None:
            raise lacking_data(purpose)
        return self.rows

    def without_rows(self) -> Self:
        """The fit with no sample's name, response, features or residual."""
        arguments = self.fit_arguments.copy()
        if "folds" in arguments:
            arguments["folds"] = count_of_folds(arguments["folds"])
        return replace(self, rows=None, kept_counts=self.counts, fit_arguments=arguments)

    def _by_row(self, values: np.ndarray, index: pd.Index | None, name: Any = None) -> Any:
        """Pandas in, pandas out. One column for each class always comes as a frame."""
        if values.ndim == 2 and len(values) > 1:
            return pd.DataFrame(values.T, index=index, columns=list(self.response.classes))
        return values.ravel() if index is None else pd.Series(values.ravel(), index, name=name)

    @property
    def _index(self) -> pd.Index | None:
        rows = self.rows_for("A value for each row of the fit")
        return rows.index if rows.indexed else None


def lacking_data(purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs the data, but this fit was saved without them. To keep them, save it "
        "with remove_data=False."
    )


def count_of_folds(folds: Any) -> Any:
    """The number of folds, in place of a fold for each row."""
    return len(pd.unique(np.asarray(folds))) if np.ndim(folds) else folds
