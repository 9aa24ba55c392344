"""A model's solutions along a grid of penalties, and their cross-validated errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..design.inputs import Inputs


@dataclass(frozen=True, eq=False, repr=False)
class Steps:
    """One step for each `lam`, from the largest down; for best subset, one for each size.

    Attributes:
        table: For each step, `lam`, `n_needles`, the share of the deviance `explained`,
            `objective`, `gap` and `converged`. Best subset adds `size` and `exact`, and
            cross-validation adds `cv_error` (the mean held-out deviance) and `cv_se`.
        slopes: Steps x outputs x the columns of `inputs`, in the user's units, then covariates.
        selected: Steps x the columns of `inputs`.
        effect, offsets, covariate_coef: As in a fit, with every step's outputs in turn.
    """

    table: pd.DataFrame
    inputs: Inputs
    classes: tuple[Any, ...]
    slopes: np.ndarray
    intercepts: np.ndarray
    selected: np.ndarray
    effect: Any = None
    offsets: np.ndarray | None = None
    covariate_coef: np.ndarray | None = None

    @property
    def lams(self) -> np.ndarray:
        return self.table["lam"].to_numpy(copy=True)

    @property
    def params(self) -> pd.DataFrame:
        """Steps x columns, as a fit's `params`. A multinomial's columns are (class, column)."""
        steps, outputs, _ = self.slopes.shape
        labels: Any = list(self.inputs.coding.labels)
        values = np.zeros((steps, outputs, len(labels)))
        values[:, :, np.append(self.inputs.columns, self.inputs.covariates.columns)] = self.slopes
        if outputs > 1:
            labels = pd.MultiIndex.from_product([self.classes, labels])
        return pd.DataFrame(values.reshape(steps, -1), columns=labels, copy=False)

    @property
    def intercept(self) -> Any:
        """One for each step, and for a multinomial one column for each class."""
        if self.intercepts.shape[1] > 1:
            return pd.DataFrame(self.intercepts, columns=list(self.classes))
        return pd.Series(self.intercepts[:, 0])

    @property
    def support(self) -> np.ndarray:
        """Steps x the columns of `exog`: whether each is selected."""
        support = np.zeros((len(self.table), len(self.inputs.coding.names)), dtype=bool)
        steps, places = self.selected.nonzero()
        support[steps, self.inputs.features[places]] = True
        return support

    @property
    def step_min(self) -> int:
        """The step with the least cross-validated error."""
        if "cv_error" not in self.table:
            raise AttributeError("This path was not cross-validated. Call path(folds=10).")
        return int(self.table["cv_error"].argmin())

    @property
    def step_1se(self) -> int:
        """The first step whose error is within one standard error of the least."""
        best = self.table.iloc[self.step_min]
        return int((self.table["cv_error"] <= best["cv_error"] + best["cv_se"]).argmax())

    @property
    def lam_min(self) -> float:
        return float(self.lams[self.step_min])

    @property
    def lam_1se(self) -> float:
        return float(self.lams[self.step_1se])

    def __repr__(self) -> str:
        return f"<Path: {len(self.table)} steps, up to {self.table['n_needles'].max()} needles>"
