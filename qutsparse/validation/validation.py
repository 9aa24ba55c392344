"""What a validation reports. It holds no value of any one row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Design
from .measures import Measures, Predicted

_BINS = 5
_ROWS_PER_BIN = 5
_WORDS = {"needles": "The needles", "average": "The average of all the features"}
_CALIBRATED = (0.7, 1.4)  # a calibration slope outside this range gets a remark


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """A fit on rows that it has not seen.

    Attributes:
        measures: For the `covariates` alone, the `needles` and the `average`: the `loss`, which is
            the mean deviance; the `accuracy`, with its 95% interval `low` to `high`; and the
            `calibration_slope`, which is 1 if the predictions are as extreme as they should be.
        gains: The gain in accuracy over the covariates alone, with its 95% interval.
        replication: For each finding and module, its `estimate` in the new rows, and whether it is
            `replicated`: in the same direction, with a two-sided p-value below 0.05.
        calibration: The mean `observed` and `predicted` outcome in bins of the predictions.
        accuracy_name: R-squared, AUC or concordance.
        folds: Their number, or None for new rows.
    """

    measures: pd.DataFrame
    gains: pd.DataFrame
    replication: pd.DataFrame
    calibration: pd.DataFrame
    accuracy_name: str
    response_name: Any
    nobs: int
    folds: int | None
    adjusted: bool
    notes: list[str]

    @classmethod
    def of(
        cls,
        design: Design,
        measures: Measures,
        rules: dict[str, Predicted],
        replication: pd.DataFrame,
        folds: int | None,
        notes: list[str],
    ) -> "Validation":
        return cls(
            measures=measures.table,
            gains=measures.gains,
            replication=replication,
            calibration=pd.concat([_binned(design, rules[name], name) for name in _WORDS]),
            accuracy_name=measures.accuracy_name,
            response_name=design.response.name,
            nobs=design.nobs,
            folds=folds,
            adjusted=len(design.covariate_values) > 0,
            notes=notes,
        )

    def summary(self) -> Any:
        """A statsmodels `Summary` that leads with the answer in sentences."""
        from ..results.summary import FitSummary

        facts = [("Dep. Variable", self.response_name), ("No. Observations", self.nobs)]
        notes = [
            *self.notes,
            f"Accuracy is {self.accuracy_name}, with a 95% interval by the jackknife. Loss is the "
            "mean deviance. A calibration slope below 1 means that predictions are too extreme.",
        ]
        if self.folds:
            notes.append(
                "The whole fit was redone in each fold. The intervals leave out how fits vary, and "
                "a batch that all the rows share can pass. Only another cohort tests the findings."
            )
        elif len(self.replication):
            notes.append(
                "Replicated means the same direction with p < 0.05. A small cohort can miss a "
                "true effect, so read the interval."
            )
        frames = [self.measures, self.replication]
        return FitSummary("Validation", facts, frames, notes, list(self._lead()))

    def _lead(self) -> Iterator[str]:
        yield (
            f"The fit was cross-validated in {self.folds} folds of its {self.nobs:,} rows."
            if self.folds
            else f"The fit was tested on {self.nobs:,} new rows."
        )
        baseline = "the covariates alone" if self.adjusted else "a guess that uses no feature"
        for rule, words in _WORDS.items():
            own = self.measures.loc[rule]
            gain = self.gains.loc[rule]
            verdict = "better than" if gain.low > 0 else "not clearly better than"
            verdict = "worse than" if gain.high < 0 else verdict
            remark = ""
            if gain.low > 0 and own.calibration_slope < _CALIBRATED[0]:
                remark = " Its predictions are too extreme."
            elif gain.low > 0 and own.calibration_slope > _CALIBRATED[1]:
                remark = " Its predictions are too timid."
            yield (
                f"{words}: {self.accuracy_name} {own.accuracy:z.2f} ({own.low:z.2f} to "
                f"{own.high:z.2f}), which is {verdict} {baseline}, by {gain.gain:z.2f} "
                f"({gain.low:z.2f} to {gain.high:z.2f}).{remark}"
            )
        for label, row in self.replication.iterrows():
            name = f"{str(label).capitalize()} ({row.feature})"
            if np.isnan(row.p_value):
                yield f"{name} cannot be tested, since it does not vary in the new rows."
            elif row.replicated:
                yield f"{name} replicates (p = {row.p_value:.2g})."
            elif row.p_value < 0.05:
                yield f"{name} goes the other way in the new rows (p = {row.p_value:.2g})."
            else:
                yield f"{name} does not replicate (p = {row.p_value:.2g})."

    def plot(self) -> Any:
        """A matplotlib figure of the accuracy, the calibration and any replication."""
        from ..results.plots.validation import plot_validation

        return plot_validation(self)

    def __repr__(self) -> str:
        return "\n".join(self._lead())


def _binned(design: Design, rule: Predicted, name: str) -> pd.DataFrame:
    """The mean predicted and observed outcome, in bins of equal size along the predictions.

    For survival the outcome is the number of events. For several classes it is whether the
    likeliest class was right.
    """
    response = design.response
    scores = rule.scores
    rows = np.arange(design.nobs)
    if response.outputs > 1:
        chances = response.mean(scores)
        predicted = chances.max(axis=0)
        key = predicted
        observed = 1.0 * (chances.argmax(axis=0) == response.values)
    else:
        key = scores[0]
        observed = response.values if response.status is None else response.status
        if (trials := response.extras.get("trials")) is not None:
            observed = observed / trials
        if response.family == "ordinal":
            predicted = np.arange(len(response.classes)) @ response.at(scores).mean(scores)
        else:
            predicted = observed - response.residuals(scores)[0]
    bins = np.empty(design.nobs, int)
    count = int(np.clip(design.nobs // _ROWS_PER_BIN, 1, _BINS))
    bins[np.argsort(key, kind="stable")] = rows * count // design.nobs
    weights = np.bincount(bins, design.weights)
    means = {
        label: np.bincount(bins, design.weights * values) / weights
        for label, values in (("predicted", predicted), ("observed", observed))
    }
    return pd.DataFrame(means, pd.Index([name] * count, name="rule"))
