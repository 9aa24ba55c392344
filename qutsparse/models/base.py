"""What the four model classes share: their data, formulas and row subsets."""

import re
from typing import Any, Self

import numpy as np
import pandas as pd

from ..design.arguments import ROW_ARGUMENTS
from ..design.containers import as_table
from ..design.design import Design


class Model:
    """A model is a `design` and a `spec`, the frozen dataclass of its own arguments."""

    design: Design
    spec: Any

    @classmethod
    def assemble(cls, design: Design, spec: Any) -> Self:
        """A model of data that are already checked."""
        model = object.__new__(cls)
        model.design = design
        model.spec = spec
        return model

    @classmethod
    def from_formula(cls, formula: str, data: Any, **options: Any) -> Self:
        """Build the model from a formula such as `"y ~ . - batch + log(dose)"`.

        An argument with a value for each row may name a column of `data`, which `.` then leaves
        out. Covariates and a named `treatment` join the formula if it lacks them.
        """
        from ..design.formula import read_formula

        table = as_table(data, "data", options.get("layer"))
        reserved = {name for name in table.sample_names if name not in table.position}
        words = re.findall(r"[\w.]+", str(formula))  # one that is a feature too is refused
        table = table.with_samples([*reserved, *words, *map(options.get, ROW_ARGUMENTS)])
        for argument in ROW_ARGUMENTS:
            if isinstance(name := options.get(argument), str):
                table.locate(name, f"{argument}=")
                reserved.add(name)
        covariates = options.get("unpenalized")
        if (
            isinstance(covariates, pd.Series)
            and covariates.dtype == bool
            and covariates.index.isin(table.names).all()
        ):
            covariates = covariates.index[covariates].tolist()
            options["unpenalized"] = covariates
        names = [] if covariates is None else np.ravel(covariates).tolist()
        for name in [*names, options.get("treatment")]:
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
        return self.design.held_out().coded(self.design.coded_columns).T

    @property
    def exog_names(self) -> list[Any]:
        return [self.design.coding.labels[column] for column in self.design.coded_columns]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.nobs} rows, {len(self.design.matrix)} columns>"
