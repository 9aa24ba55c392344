"""Validate a fit on new rows, or by cross-validation of the whole fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..design.folds import make_folds
from ..errors import InputError, inner_fits, warn_of_data
from ..fitted.predictor import Predictor
from ..fitted.selection import SelectedFit
from ..fitted.treatment import in_arms
from ..kernels.threads import on_threads
from ..progress import progress_bar
from .cohort import read_cohort
from .measures import RULES, Predicted, measure
from .replication import no_replication, replicate
from .validation import Validation

_FOLDS = 5
_ANOTHER_SCALE = -3.0  # if every rule's R-squared is below this, the response's units are in doubt


def validate(
    res: Any, endog: Any = None, exog: Any = None, *, folds: Any = None, **arguments: Any
) -> Validation:
    """How well a fit predicts rows that it has not seen, and whether its findings hold in them.

    Args:
        endog: The new rows' response, or the name of its column in `exog`.
        exog: Their features and covariates, as `predict(average=True)` takes them.
        folds: Without new rows, the number of folds, 5 by default, or a label for each row.
        arguments: Those with a value for each row, such as `status` or `treatment`, and `missing`.
    """
    if (endog is None) != (exog is None):
        raise InputError("Give both endog and exog of the new rows, or neither to cross-validate.")
    if endog is None and (given := [k for k, value in arguments.items() if value is not None]):
        raise InputError(f"{given[0]}= is for new rows. Cross-validation uses the fit's own.")
    if endog is not None and folds is not None:
        raise InputError("folds= is for cross-validation, and new rows need none.")
    with on_threads(res.options.n_jobs):
        if endog is None:
            return _by_folds(res, folds)
        return _on_new_rows(res, endog, exog, arguments)


def _predictors(fit: SelectedFit) -> dict[str, Predictor]:
    covariates = fit.answers.get("covariates_only")
    average = fit.answers.get("average").predictor
    return dict(zip(RULES, (covariates, fit.predictor, average), strict=True))


def _on_new_rows(fit: SelectedFit, endog: Any, exog: Any, arguments: dict[str, Any]) -> Validation:
    predictors = _predictors(fit)
    exog = in_arms(fit.inputs.coding, exog, arguments.pop("treatment", None))
    cohort = read_cohort(fit, endog, exog, arguments)
    design = cohort.design
    response = design.response
    present = np.zeros(1, int)
    if fit.response.outputs > 1:
        present = np.array(response.classes, int)
        response = replace(response, values=present[response.values.astype(int)] * 1.0)
        response = replace(response, classes=fit.response.classes)
    elif not response.classes:
        response = replace(response, parameters=fit.response.parameters)
        design = design.but(response=response)

    rules = {}
    for name, predictor in predictors.items():
        scores = predictor.scores(exog)[0][:, cohort.places]
        loss = response.deviance(scores) / design.nobs
        rules[name] = Predicted(scores[present], scores[present], loss)
    measures = measure(design, rules)
    notes = list(cohort.notes)
    if response.least_squares and measures.table["accuracy"].max() < _ANOTHER_SCALE:
        notes.append(
            "The new response seems to be on another scale than the fit's. Check its units."
        )
        warn_of_data(notes[-1])
    return Validation.of(design, measures, rules, replicate(fit, cohort), None, notes)


def _by_folds(res: Any, folds: Any) -> Validation:
    design = res.model_for("Cross-validation").design
    units = design.nobs if design.units is None else design.units.max() + 1
    folds = make_folds(design, min(_FOLDS, units) if folds is None else folds, res.options.seed)
    count = int(folds.max()) + 1
    response = replace(design.response, parameters=res.response.parameters)
    scores, ranked = np.zeros((2, len(RULES), response.outputs, design.nobs))
    losses = np.zeros(len(RULES))
    with progress_bar(count, "Validating", res.options.progress) as bar:
        for fold in range(count):
            held = folds == fold
            with inner_fits():
                predictors = _predictors(res.fit_rows(np.flatnonzero(~held)))
            each = np.array([own.scores(design.held_out())[0] for own in predictors.values()])
            losses += [response.held_out_deviance(own, held) for own in each]
            scores[..., held] = each[..., held]
            # Ranked by their folds' intercepts, rows would score below chance.
            ranked[..., held] = each[..., held] - predictors["covariates"].offset[:, None]
            bar.update()
    each_rule = map(Predicted, scores, ranked, losses / design.nobs)
    rules = dict(zip(RULES, each_rule, strict=True))
    design = design.but(response=response)
    return Validation.of(design, measure(design, rules), rules, no_replication(), count, [])
