"""Prediction by R's conventions: NA in gives NA out, and a path predicts between its steps."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.inputs import Inputs
from ..design.table import Table
from ..errors import InputError
from ..fitted.path import Steps
from ..fitted.predictor import Predictor
from ..fitted.treatment import in_arms
from ..models.loading import load
from ..storage import archive
from .objects import counted_from_one
from .rows import in_order, index_of, taken


def predict(model: bytes, x: Any = None, **options: Any) -> Any:
    return _predict(counted_from_one(load(model)), x, options)


def predict_path(model: bytes, path: bytes, places: Any, x: Any = None, **options: Any) -> Any:
    """Predict at `places` on a path, which count its steps from 1 and may lie between them."""
    fit = counted_from_one(load(model))
    steps = archive.read(path)
    return [_predict(_between(fit, steps, at - 1), x, options) for at in np.atleast_1d(places)]


def _between(fit: Any, steps: Steps, place: float) -> Any:
    """The fit with its coefficients interpolated linearly between two steps of the path."""
    if steps.effect is None:
        raise InputError("This path was made before paths could predict. Make it again.")
    shares = np.maximum(1 - np.abs(np.arange(len(steps.table)) - place), 0)

    def mixed(stacked: Any) -> np.ndarray:
        return np.tensordot(shares, np.split(stacked, len(shares)), 1)

    effect = replace(steps.effect, coef=mixed(steps.effect.coef))
    predictor = Predictor(steps.inputs, effect, mixed(steps.offsets), mixed(steps.covariate_coef))
    scores = predictor.scores(fit.model_for("A path").design.held_out())[0]
    in_sample = replace(fit.in_sample, scores=scores)
    return replace(fit, predictor=predictor, in_sample=in_sample, response=fit.response.at(scores))


def _predict(fit: Any, x: Any, options: dict[str, Any]) -> Any:
    """Predict for the complete rows of `x`, and give NA for the others."""
    index = fit.rows_for("Predicting without newx").index if x is None else index_of(x)
    rows = in_order(index, options, "newx")
    precomputed = hasattr(fit, "kernels") and fit.kernels[0].kind == "precomputed"
    if not isinstance(x, Table) or precomputed:
        return fit.predict(x, **options | rows)
    own = fit.answers.get("average").predictor if options.get("average") else fit
    count = len(x.index)
    complete = np.ones(count, bool)
    if (arms := fit.inputs.coding.arms) is not None:
        options.pop("treatment", None)
        given = rows.pop("treatment", None)
        x = in_arms(
            fit.inputs.coding, x, arms.levels[0] if options.get("which") == "benefit" else given
        )
    predictor = getattr(own, "predictor", own)
    for inputs in getattr(predictor, "all_inputs", [own.inputs]):
        complete &= ~_incomplete(inputs, x)
    for values in rows.values():
        if np.shape(values) == complete.shape:
            complete &= ~pd.isna(values)
    # With no rows to show the form of the answer, the fit's own error names the gap.
    formless = fit.rows is None and not complete.any()
    if complete.all() or formless:
        return fit.predict(x, **options | rows)
    if len(kept := np.flatnonzero(complete)):
        rows = {key: taken(values, kept, count, key) for key, values in rows.items()}
        found = fit.predict(x.take(kept), **options | rows)
    else:  # the fit's own rows show the form of the answer
        found = fit.predict(**{k: v for k, v in options.items() if k not in rows}).iloc[:0]
    found = found.convert_dtypes(convert_string=False, convert_floating=False)
    return found.set_axis(kept).reindex(range(count)).set_axis(x.index)


def _incomplete(inputs: Inputs, x: Table) -> np.ndarray:
    """Flags for the rows that lack something which the fit needs and would not fill."""
    gaps = np.zeros(len(x.index), bool)
    columns = np.append(inputs.columns, inputs.covariates.columns)
    if inputs.fills is None:
        table = inputs.coding.match(x, columns)
        for part in np.array_split(columns, 1 + len(columns) * len(gaps) // 10**6):
            gaps |= np.isnan(inputs.coding.encode(table, part)).any(axis=0)
    return gaps
