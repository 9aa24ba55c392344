"""What the results of all four models share."""

import os
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..design.design import Rows
from ..design.response import Response
from ..errors import InputError
from . import storage

if TYPE_CHECKING:
    from .summary import FitSummary

_CLASSICAL_INFERENCE = {"bse", "pvalues", "tvalues", "conf_int", "cov_params"}
_STABILITY_HINT = " stability() shows how reliably each feature is selected."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Results:
    """`model` is None after `save(remove_data=True)`; everything else is self-contained."""

    model: Any
    response: Response
    rows: Rows
    objective: float
    converged: bool

    @property
    def nobs(self) -> int:
        return len(self.rows.index)

    def summary(self) -> "FitSummary":
        """A statsmodels `Summary`, with `as_text`, `as_html`, `as_latex` and `as_csv`."""
        from .summary import FitSummary

        return FitSummary(self._title(), self._facts(), self._frames(), self._notes())

    def plot(self, kind: str | None = None) -> Any:
        """A matplotlib figure. An unknown `kind` is an error that lists those this fit has."""
        from .plots import plot_results

        return plot_results(self, kind)

    def save(self, path: str | os.PathLike[str] | IO[bytes], *, remove_data: bool = False) -> None:
        """Write a file for `qutsparse.load`. If that fails, an earlier file stays as it was.

        `remove_data=True` leaves out the features that the fit does not use. The loaded fit then
        predicts, summarises and plots, but cannot be refitted by `compare` or `stability`.
        """
        storage.write(replace(self, model=None) if remove_data else self, path)

    def model_for(self, purpose: str) -> Any:
        """The model with its data, for work that refits it."""
        if self.model is None:
            raise InputError(f"{purpose} needs the data, but this fit was saved without them.")
        return self.model

    def _by_row(self, values: np.ndarray, index: pd.Index | None, name: Any = None) -> Any:
        """Pandas in, pandas out. One column for each class always comes as a frame."""
        if values.ndim == 2:
            return pd.DataFrame(values.T, index=index, columns=list(self.response.classes))
        return values if index is None else pd.Series(values, index=index, name=name)

    @property
    def _index(self) -> pd.Index | None:
        return self.rows.index if self.rows.indexed else None

    def _title(self) -> str:
        raise NotImplementedError

    def _facts(self) -> list[tuple[str, Any]]:
        raise NotImplementedError

    def _frames(self) -> list[pd.DataFrame]:
        return []

    def _notes(self) -> list[str]:
        notes = []
        if not self.converged:
            notes.append("The solver stopped before it converged. Treat the result with caution.")
        if self.rows.dropped:
            notes.append(f"Rows left out for a missing value or no weight: {self.rows.dropped}.")
        return notes

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in _CLASSICAL_INFERENCE:
                raise AttributeError(
                    f"There is no {name}: the same data chose the model, so classical standard "
                    "errors and p-values would be too small."
                    + (_STABILITY_HINT if hasattr(type(self), "stability") else "")
                )
            return object.__getattribute__(self, name)
