"""The results of a model that selects features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Inputs
from ..errors import InputError
from ..options import FitOptions, check_choice
from .base import Results
from .effects import Effect, dominant_row, rests_on_few_rows, row_squares
from .measures import concordance, probabilities

# Beyond this many needles a summary shows the strongest and points to `table`.
_MOST_ROWS_SHOWN = 100


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SelectionResults(Results):
    """A fit's needles and its predictions.

    Attributes:
        table: One row for each needle, strongest first.
        lam: The penalty, on the scale of the model's documented objective.
        threshold: The simulated threshold, or None if `lam` was given or cross-validated.
        fit_arguments: The arguments of `fit` that repeat this fit, beyond those in `options`.
        effect: The fitted function of `used_values`, the standardised columns of the needles.
        offset: What `effect` and the covariates add to: the score's constant, for each output.
        scores: The linear predictor of the rows of the fit, as outputs x n.
        slopes: The average slope in each coded column of `exog`, as outputs x columns.
        cautions: The warnings that the fit interpolates, or sits at a limit of the search.
    """

    options: FitOptions
    fit_arguments: dict[str, Any]
    lam: float
    threshold: Any
    table: pd.DataFrame
    n_features: int
    inputs: Inputs
    effect: Effect
    used_values: np.ndarray
    offset: np.ndarray
    covariate_coef: np.ndarray
    scores: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray
    residuals: np.ndarray
    deviance: float
    null_deviance: float
    cautions: tuple[str, ...] = ()

    @property
    def needles(self) -> list[Any]:
        """The names of the selected features, strongest first."""
        return self.table.index.tolist()

    @property
    def support(self) -> np.ndarray:
        """One boolean for each column of `exog`. Covariates are not needles."""
        coding = self.inputs.coding
        return np.isin(np.arange(len(coding.names)), coding.feature_of[self.inputs.columns])

    @property
    def params(self) -> Any:
        """Each column's slope in the user's units. The intercept is separate.

        A needle has its average slope, and a covariate that of the straight line in its place.
        """
        coding = self.inputs.coding
        if len(self.slopes) > 1:
            return pd.DataFrame(self.slopes.T, list(coding.labels), list(self.response.classes))
        values = self.slopes[0].copy()
        return pd.Series(values, index=list(coding.labels)) if coding.named else values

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
        values = self.residuals.copy()
        return self._by_row(values if len(values) > 1 else values[0], self._index)

    @property
    def rsquared(self) -> float:
        """The share of the deviance that the needles, covariates and batches explain together."""
        return 1 - self.deviance / self.null_deviance

    @cached_property
    def concordance(self) -> float:
        """Harrell's C on the rows of a Cox fit."""
        if self.response.status is None:
            raise AttributeError("Only a fit with family='cox' has a concordance.")
        return concordance(self.response.values, self.response.status, self.scores[0])

    def predict(self, exog: Any = None, *, which: str = "mean") -> Any:
        """Predict for new rows, or for those of the fit.

        Args:
            exog: A frame with the needles and covariates by name, or an array with every column.
            which: "mean" gives the expected response, the probability of the positive class,
                each class's probability, or the relative hazard. "linear" gives the score. For
                classes, "class" gives the likeliest and "probabilities" a column for each.
        """
        check_choice("which", which, ("mean", "linear", "class", "probabilities"))
        family, classes = self.response.family, self.response.classes
        if which in ("class", "probabilities") and not classes:
            raise InputError(f"which={which!r} needs classes, but the family is {family!r}.")
        if exog is None:
            scores, index = self.scores.copy(), self._index
        else:
            xt, zt, index = self.inputs.read(exog)
            scores = self.offset[:, None] + self.covariate_coef @ zt + self.effect.values(xt)
        if which == "linear" or family == "gaussian":
            return self._by_row(scores if len(scores) > 1 else scores[0], index)
        if family == "cox":
            return self._by_row(np.exp(scores[0]), index)
        chances = probabilities(scores)
        if which == "class":
            return self._by_row(self.response.label(chances.argmax(axis=0)), index)
        if which == "mean" and family == "binomial":
            return self._by_row(chances[1], index, name=classes[1])
        return self._by_row(chances, index)

    def compare(self, baselines: Any = None, **options: Any) -> Any:
        """This fit beside the lasso and glmnet. See `qutsparse.baselines.compare`."""
        from ..baselines import compare

        return compare(self, baselines, **options)

    def stability(self, **options: Any) -> Any:
        """Selection frequencies over half-samples. See `qutsparse.stability.stability`."""
        from ..stability import stability

        return stability(self, **options)

    def fit_rows(self, rows: np.ndarray, **changes: Any) -> "SelectionResults":
        """Redo the whole fit, scaling and threshold included, on the rows at these positions."""
        options: dict[str, Any] = vars(self.options) | {"progress": False} | self.fit_arguments
        if np.ndim(options["folds"]):
            options["folds"] = options["folds"][rows]
        return self.model_for("Refitting").take(rows).fit(**options | changes)

    def __repr__(self) -> str:
        names = ", ".join(map(str, self.needles[:8])) + (", ..." if len(self.table) > 8 else "")
        return f"<{type(self).__name__}: {len(self.table)} of {self.n_features} features [{names}]>"

    def _facts(self) -> list[tuple[str, Any]]:
        response, threshold = self.response, self.threshold
        facts: list[tuple[str, Any]] = [
            ("Dep. Variable", response.name),
            ("Family", response.family),
            ("No. Observations", self.nobs),
            ("No. Features", self.n_features),
            ("No. Needles", len(self.table)),
        ]
        if response.family == "binomial":
            facts.append(("Positive class", str(response.classes[1])))
        if response.status is not None:
            facts += [("No. Events", int(response.status.sum())), ("Concordance", self.concordance)]
        explained = "R-squared" if response.family == "gaussian" else "Deviance explained"
        facts += [(explained, f"{self.rsquared:z.3f}"), ("Objective", f"{self.objective:.6g}")]
        facts += [("Converged", self.converged), *self._own_facts()]
        if threshold is None:
            chosen = "given" if isinstance(self.options.lam, float) else "cross-validated"
            return [*facts, ("Penalty (lam)", self.lam), ("Chosen", chosen)]
        return [
            *facts,
            ("Alpha", threshold.alpha),
            ("Threshold (lam)", threshold.lam),
            *([("Penalty, raised to", self.lam)] if self._raised else []),
            ("Monte Carlo error", f"{threshold.mc_error:.2g}"),
            ("Observed statistic", threshold.observed),
            ("Null", f"{threshold.null}, {len(threshold.draws)} draws"),
        ]

    @property
    def _raised(self) -> bool:
        return self.threshold is not None and self.lam > self.threshold.lam * (1 + 1e-9)

    def _own_facts(self) -> list[tuple[str, Any]]:
        return []

    def _frames(self) -> list[pd.DataFrame]:
        shown = self.table.head(_MOST_ROWS_SHOWN)
        empty = [name for name in ("acts_with", "stand_ins") if name in shown]
        return [shown.drop(columns=[name for name in empty if not any(shown[name])])]

    def _notes(self) -> list[str]:
        notes = [*self.cautions, self._selection_note(), *self._outlier_notes(), *self._own_notes()]
        if self._raised:
            notes.append(
                "The penalty was raised above the threshold, which other features would pass by "
                "chance on what the strongest needles leave."
            )
        if len(self.table) > _MOST_ROWS_SHOWN:
            notes.append(f"The strongest {_MOST_ROWS_SHOWN} needles are shown; see table for all.")
        if len(self.table):
            notes.append(
                "Importance is the standard deviation of a needle's part in the fitted score. The "
                "fit is measured on the rows that chose the needles, so it is optimistic."
            )
        if any(self.table["stand_ins"]):
            notes.append(
                "A stand-in is a correlated feature that fits nearly as well in the needle's "
                "place. These data cannot tell which of them matters."
            )
        if names := self.inputs.coding.sources(self.inputs.covariates.columns):
            notes.append(f"Adjusted, without penalty, for {', '.join(map(str, names))}.")
            covariates = self.inputs.covariates
            if curved := self.inputs.coding.sources(covariates.columns[covariates.terms > 1]):
                notes[-1] += (
                    f" A curve is fitted for {', '.join(map(str, curved))}; the coefficient "
                    "reported is that of a straight line in its place."
                )
        if self.rows.strata is not None:
            count = self.rows.strata.max() + 1
            notes.append(f"Rows are compared within {count} batches; predictions average them.")
        if self.rows.clusters is not None:
            notes.append(f"The rows form {self.rows.clusters.max() + 1} independent clusters.")
        elif self.rows.strata is None:
            notes.append(
                "Rows are assumed independent. For batches give strata=, and for replicates or "
                "pairs give clusters=."
            )
        return notes + super()._notes()

    def _outlier_notes(self) -> list[str]:
        coding, cases, narrow = self.inputs.coding, [], []
        owners = coding.feature_of[self.inputs.columns]
        positions = {coding.names[j]: j for j in owners.tolist()}
        for name in self.needles[:_MOST_ROWS_SHOWN]:
            own = np.flatnonzero(owners == positions[name])
            squares = row_squares(self.effect, self.used_values, own, self.rows.weights)
            if (row := dominant_row(squares)) is not None:
                label = self.rows.index[row]
                if self.rows.indexed:
                    cases.append(f"{name} (the row labelled {label})")
                else:
                    cases.append(f"{name} (row {label + 1}, counting from 1)")
            elif rests_on_few_rows(squares):
                narrow.append(str(name))
        notes = []
        if cases:
            notes.append(
                f"One row gives most of the effect of {', '.join(cases)}. Check that row, and fit "
                "again without it."
            )
        if narrow:
            notes.append(
                f"A few rows give nearly all the effect of {', '.join(narrow)}. Unusual responses "
                "in those rows can make a needle by chance."
            )
        return notes

    def _own_notes(self) -> list[str]:
        return []

    def _selection_note(self) -> str:
        if not len(self.table):
            return (
                "No feature cleared the penalty, so predictions use none. That does not show that "
                "none matters: an effect may be too weak to see in this many rows."
            )
        if self.threshold is None:
            return "The penalty was not set by the threshold, so false alarms are not controlled."
        return (
            f"If no feature mattered, about {100 * self.threshold.alpha:g}% of such fits would "
            "still report a needle."
        )
