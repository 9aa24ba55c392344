"""What the four model classes share: their data, formulas and row subsets."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import numpy as np

from ..design.build import ROW_ARGUMENTS
from ..design.design import Design
from ..design.table import as_table
from ..errors import ConvergenceWarning, FitError, callers_level

_inner = ContextVar("inner", default=False)


class Model:
    """A model is a `design` and a `spec`, the frozen dataclass of its own arguments."""

    design: Design
    spec: Any
    stored = ("design", "spec")

    @classmethod
    def assemble(cls, design: Design, spec: Any) -> Self:
        """A model of data that are already checked."""
        model = object.__new__(cls)
        model.design, model.spec = design, spec
        return model

    @classmethod
    def from_formula(cls, formula: str, data: Any, **options: Any) -> Self:
        """Build the model from a formula such as `"y ~ . - batch + log(dose)"`.

        `status`, `weights`, `strata` and `clusters` may name columns of `data`, which `.` then
        leaves out. Covariates named in `unpenalized` join the formula if it lacks them.
        """
        from ..design.formula import read_formula

        table, reserved = as_table(data, "data"), set()
        for argument in ROW_ARGUMENTS:
            if isinstance(name := options.get(argument), str):
                options[argument] = table.column(table.locate(name, f"{argument}="))
                reserved.add(name)
        covariates = options.get("unpenalized")
        for name in [] if covariates is None else np.ravel(covariates).tolist():
            if isinstance(name, str) and name in table.position:
                formula = f"{formula} + `{name}`"
        build: Any = cls
        return build(*read_formula(formula, table, reserved), **options)

    def take(self, rows: np.ndarray) -> Self:
        """The same model of the rows at these positions, standardised afresh."""
        return self.assemble(self.design.take(rows), self.spec)

    @property
    def nobs(self) -> int:
        return self.design.nobs

    @property
    def endog(self) -> np.ndarray:
        return self.design.response.labels.copy()

    @property
    def endog_names(self) -> Any:
        return self.design.response.name

    @property
    def exog(self) -> np.ndarray:
        """The features and covariates as numbers in the user's units, under `exog_names`."""
        return self.design.held_out(np.arange(self.nobs)).values(self._coded_columns()).T

    @property
    def exog_names(self) -> list[Any]:
        return [self.design.coding.labels[column] for column in self._coded_columns()]

    def _coded_columns(self) -> np.ndarray:
        return np.union1d(self.design.columns, self.design.covariate_columns)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.nobs} rows, {len(self.design.xt)} columns>"


def check_outcome(objective: float, converged: bool) -> None:
    """Raise if a fit diverged, and warn once if it only stopped early."""
    if not np.isfinite(objective):
        raise FitError("The fit diverged: its objective is not finite. There is no result.")
    if not converged:
        message = "The solver stopped before it converged. Treat the result with caution."
        warnings.warn(message, ConvergenceWarning, stacklevel=callers_level())


def warn_of(cautions: Iterable[str]) -> None:
    for caution in () if _inner.get() else cautions:
        warnings.warn(caution, ConvergenceWarning, stacklevel=callers_level())


@contextmanager
def inner_fits() -> Iterator[None]:
    """Fits to folds and subsamples, whose cautions would be taken for those of the whole fit."""
    token = _inner.set(True)
    try:
        yield
    finally:
        _inner.reset(token)
