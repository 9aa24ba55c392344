"""A baseline that the user supplies: a function of a `Sample`, as in a study."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Design, HeldOut
from ..errors import InputError
from .rule import Baseline, Rule, Task
from .sample import Sample, as_selection


class Supplied(Baseline):
    def __init__(self, label: str, function: Callable[[Sample], Any]) -> None:
        self.labels = (label,)
        self.function = function

    def fit(self, task: Task) -> list[Rule]:
        design = task.design
        rows = task.design.rows
        coding = design.coding
        response = design.response
        columns = design.coded_columns

        def frame(source: Design) -> pd.DataFrame:
            values = source.held_out().coded(columns)
            return pd.DataFrame(values.T, columns=[str(coding.labels[j]) for j in columns])

        arguments = {
            "family": response.family,
            **response.extras,
            "unpenalized": [str(coding.labels[j]) for j in design.covariate_columns] or None,
            "weights": rows.weights if rows.weighted else None,
            "strata": rows.strata,
            "clusters": rows.clusters,
        }
        given = {
            name: value.copy() if isinstance(value, np.ndarray) else value
            for name, value in arguments.items()
            if value is not None
        }
        new = None if task.rows is None else frame(task.whole)
        sample = Sample(response.labels.copy(), frame(design), (), new, None, given, seed=task.seed)
        selection = as_selection(self.function(sample), sample)
        chosen = columns[replace(sample, support=selection.support).support]
        features = np.unique(coding.feature_of[np.intersect1d(chosen, design.columns)])

        def scores(held: HeldOut) -> np.ndarray:
            return _as_scores(selection.predictions, task.whole)[:, held.rows]

        return [Rule([coding.names[feature] for feature in features], scores)]


def _as_scores(predictions: Any, design: Design) -> np.ndarray:
    """Scores from means, class probabilities or relative hazards."""
    if predictions is None:
        raise InputError("it returned no predictions at sample.X_new.")
    response = design.response
    means = np.atleast_2d(np.array(predictions, dtype=float).T)
    right_outputs = len(means) in (response.outputs, len(response.classes))
    right_rows = means.shape[1:] == (design.nobs,)
    if not (right_outputs and right_rows):
        raise InputError(
            f"its predictions at {design.nobs} rows have shape {np.shape(predictions)}."
        )
    return response.scores_of(means)
