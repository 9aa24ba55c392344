"""What a selecting model found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Inputs
from ..options import FitOptions, check_choice
from ..thresholds.quantile import Threshold
from .base import Fitted, part
from .effects import Effect
from .path import Steps


@dataclass(frozen=True)
class Predictor:
    """The score is `offset + covariate_coef @ covariates + effect(the columns of inputs)`."""

    inputs: Inputs
    effect: Effect
    offset: np.ndarray
    covariate_coef: np.ndarray

    def scores(self, exog: Any) -> tuple[np.ndarray, pd.Index | None]:
        """The scores of new rows as outputs x n, and the rows' labels if they have any."""
        used, covariates, index = self.inputs.read(exog)
        scores = self.offset[:, None] + self.covariate_coef @ covariates
        return scores + self.effect.values(used), index


@dataclass(frozen=True)
class InSample:
    """The fit on its own rows. `used_values` are the standardised columns of the needles."""

    used_values: np.ndarray
    scores: np.ndarray
    residuals: np.ndarray
    deviance: float
    null_deviance: float


@dataclass(frozen=True)
class NetworkDetails:
    """`starts` were tried, of which `starts_agreeing` reached the best fit."""

    method: str
    starts: int
    starts_agreeing: int


@dataclass(frozen=True)
class PenaltyDetails:
    """`size` and `exact` are for best subset, and `df` for the additive model."""

    penalty: str
    loss: str
    gap: float
    path: Steps | None = None
    size: int | None = None
    exact: bool | None = None
    df: int | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SelectedFit(Fitted):
    """A fit's needles and its predictions.

    Attributes:
        table: One row for each needle, strongest first.
        lam: The penalty, on the scale of the model's documented objective.
        threshold: The simulated threshold, or None if `lam` was given or cross-validated.
        slopes: The average slope in each coded column of `exog`, as outputs x columns.
        cautions: The warnings that the fit interpolates, or sits at a limit of the search.
    """

    options: FitOptions
    lam: float
    threshold: Threshold | None
    table: pd.DataFrame
    n_features: int
    predictor: Predictor
    in_sample: InSample
    slopes: np.ndarray
    intercepts: np.ndarray
    details: NetworkDetails | PenaltyDetails
    cautions: tuple[str, ...] = ()

    inputs, effect = part("predictor.inputs"), part("predictor.effect")
    offset, covariate_coef = part("predictor.offset"), part("predictor.covariate_coef")
    used_values, scores = part("in_sample.used_values"), part("in_sample.scores")
    residuals, deviance = part("in_sample.residuals"), part("in_sample.deviance")
    null_deviance = part("in_sample.null_deviance")

    @property
    def needles(self) -> list[Any]:
        """The names of the selected features, strongest first."""
        return self.table.index.tolist()

    @property
    def support(self) -> np.ndarray:
        """One boolean for each column of `exog`. Covariates are not needles."""
        return self.inputs.support

    @property
    def params(self) -> Any:
        """Each column's slope in the user's units. The intercept is separate.

        A needle has its average slope, and a covariate that of the straight line in its place.
        """
        coding = self.inputs.coding
        labelled = coding.named or len(self.slopes) > 1
        return self._by_row(self.slopes.copy(), pd.Index(list(coding.labels)) if labelled else None)

    @property
    def intercept(self) -> Any:
        """With `params`, the line that matches the average score at the average row."""
        if len(self.intercepts) > 1:
            return pd.Series(self.intercepts, index=list(self.response.classes))
        return float(self.intercepts[0])

    @property
    def fittedvalues(self) -> Any:
        return self.predict()

    @property
    def resid(self) -> Any:
        """The response minus its fitted mean; for Cox, the martingale residuals."""
        return self._by_row(self.residuals.copy(), self._index)

    @property
    def rsquared(self) -> float:
        """The share of the deviance that the needles, covariates and batches explain together."""
        return 1 - self.deviance / self.null_deviance

    @property
    def concordance(self) -> float:
        """Harrell's C on the rows of a Cox fit."""
        if (value := dict(self.response.facts(self.scores)).get("Concordance")) is None:
            raise AttributeError("Only a fit with family='cox' has a concordance.")
        return value

    def predict(self, exog: Any = None, *, which: str = "mean") -> Any:
        """Predict for new rows, or for those of the fit.

        Args:
            exog: A frame with the needles and covariates by name, or an array with every column.
            which: "mean" gives the expected response, the probability of the positive class,
                each class's probability, or the relative hazard. "linear" gives the score. For
                classes, "class" gives the likeliest and "probabilities" a column for each.
        """
        check_choice("which", which, ("mean", "linear", "class", "probabilities"))
        scores, index = (
            (self.scores.copy(), self._index) if exog is None else self.predictor.scores(exog)
        )
        values, name = (scores, None) if which == "linear" else self.response.predict(scores, which)
        return self._by_row(values, index, name)

    def __repr__(self) -> str:
        names = ", ".join(map(str, self.needles[:8])) + (", ..." if len(self.table) > 8 else "")
        return f"<{type(self).__name__}: {len(self.table)} of {self.n_features} features [{names}]>"
