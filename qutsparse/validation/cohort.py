"""New rows, read as the fit read its own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.arguments import ROW_ARGUMENTS, DesignArguments
from ..design.containers import as_table
from ..design.design import Design
from ..design.given import Column, line_up_rows, read_input
from ..design.outcome import check_outcome, choose_rows
from ..errors import InputError, warn_of_data
from ..families import Response
from ..fitted.selection import SelectedFit
from ..matrix.base import Matrix
from ..matrix.dense import Dense
from ..values import label_codes
from ..wording import listed

# A cohort is taken to be on another scale if it passes any of these three limits.
_SHIFT = 1.5  # the root mean square shift of its features' means, in the fit's sd
_STRETCH = 3.0  # the factor by which their spread is larger or smaller
_NEEDLE_SHIFT = 3.0  # one needle's mean absolute distance from the fit's mean, in sd
_MOST_COMPARED = 500
_FAR = 6.0  # a feature that was nearly absent in the fit can lie any number of its sd away


@dataclass(frozen=True)
class Cohort:
    """The usable rows, which lie at `places` among those given.

    Attributes:
        design: Their response and covariates. Its classes are places among the fit's.
        features: Every column of every given row, standardised as in the fit.
        exog: The rows as they were given.
    """

    design: Design
    places: np.ndarray
    features: Matrix
    notes: list[str]
    exog: Any


def read_cohort(fit: SelectedFit, endog: Any, exog: Any, given: dict[str, Any]) -> Cohort:
    arguments = _arguments(fit, exog, given)
    read = line_up_rows(read_input(endog, exog, arguments))
    if fit.response.classes:
        column = read.columns["endog"]
        codes = Column(_class_codes(column.values, fit.response), column.labelled)
        read = replace(read, columns=read.columns | {"endog": codes})
    outcome = check_outcome(read, arguments)
    chosen = choose_rows(outcome, np.zeros(len(read.table.index), bool), arguments)
    if len(present := chosen.response.classes) == 1:
        raise InputError(
            f"The new rows have only one class, {fit.response.classes[int(present[0])]!r}, so they "
            "cannot show whether the fit tells the classes apart."
        )
    if not present:
        chosen.response.check()

    inputs = fit.answers.get("average").predictor.inputs
    features, covariates, _ = inputs.view(exog)
    count = len(chosen.places)
    design = Design(
        coding=inputs.coding,
        response=replace(chosen.response, name=fit.response.name),
        rows=chosen.rows,
        matrix=Dense(np.zeros((0, count))),
        center=np.zeros(0),
        scale=np.zeros(0),
        columns=np.zeros(0, int),
        starts=np.zeros(1, int),
        group_names=None,
        covariate_columns=np.arange(len(covariates)),
        covariate_values=covariates[:, chosen.places],
        adjust="linear",
    )
    notes = [*chosen.notes, *_other_scale(fit, features)]
    for note in notes:
        warn_of_data(note)
    return Cohort(design, chosen.places, features, notes, exog)


def _arguments(fit: SelectedFit, exog: Any, given: dict[str, Any]) -> DesignArguments:
    """The arguments for the new rows: those given, or else the columns that the fit named."""
    if unknown := set(given) - {*ROW_ARGUMENTS, "missing"}:
        raise InputError(
            f"validate takes missing= and the arguments with a value for each row "
            f"({', '.join(ROW_ARGUMENTS)}), but not {listed(sorted(unknown))}."
        )
    response = fit.response
    table = as_table(exog, layer=fit.inputs.coding.layer)
    named = {k: v for k, v in response.sources.items() if v in (*table.names, *table.sample_names)}
    arguments = named | {name: value for name, value in given.items() if value is not None}
    needed = {*response.arguments, *({"offset"} & set(response.extras))}
    if lacking := sorted(needed - set(arguments)):
        raise InputError(f"The fit had {lacking[0]}=, so the new rows need {lacking[0]}= too.")
    arguments.setdefault("missing", "raise" if fit.inputs.fills is None else "drop")
    arguments["cause"] = getattr(response, "cause", None)
    found = DesignArguments(family=response.family, layer=fit.inputs.coding.layer, **arguments)
    found.check()
    return found


def _class_codes(labels: pd.Series, response: Response) -> pd.Series:
    codes = label_codes(labels, response.classes)
    known = np.isin(codes, np.arange(len(response.classes)))
    if (unknown := ~known & labels.notna().to_numpy()).any():
        raise InputError(
            f"The new rows have the classes {listed(labels[unknown].unique())}, which the fit "
            f"never saw. It has {listed(response.classes)}."
        )
    return pd.Series(np.where(known, codes, np.nan), labels.index, name=labels.name)


def _other_scale(fit: SelectedFit, features: Matrix) -> list[str]:
    """A note if the new features seem to be on another scale than the fit's.

    Skewed features are compared on the fit's rank scale, where one far value counts little.
    """
    predictor = fit.answers.get("average").predictor
    inputs = predictor.inputs
    if (on_ranks := getattr(predictor.effect, "on_ranks", None)) is not None:
        features = on_ranks.scale.on(features)
    varying = np.flatnonzero(inputs.scale > 0)
    if not len(varying):
        return []
    values = features[varying[:: 1 + len(varying) // _MOST_COMPARED]].clip(-_FAR, _FAR)
    shift = np.sqrt(np.mean(values.mean(axis=1) ** 2))
    stretch = np.sqrt(np.mean(values.var(axis=1)))
    remedy = "Check the units, any logarithm and the normalisation, or the predictions mean little."
    if shift > _SHIFT or not 1 / _STRETCH < stretch < _STRETCH:
        return [
            f"The new rows seem to be on another scale: their features lie {shift:.2g} standard "
            f"deviations from the fit's means, with {stretch:.2g} times the spread. {remedy}"
        ]
    needles = np.flatnonzero(np.isin(inputs.columns, fit.inputs.columns))
    far = needles[np.abs(features[needles]).clip(max=_FAR).mean(axis=1) > _NEEDLE_SHIFT]
    if not len(far):
        return []
    names = listed(dict.fromkeys(inputs.coding.names[j] for j in inputs.features[far]))
    return [f"In the new rows, {names} seems to be on another scale. {remedy}"]
