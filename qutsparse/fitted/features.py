"""The frame with a row for every feature."""

from typing import Any

import numpy as np
import pandas as pd

from ..design.inputs import Inputs
from .confidence import Association, Confidence, Marginal
from .modules import Module


def labels_of(confidence: Confidence, modules: list[Module]) -> np.ndarray:
    """What each column of `exog` would stand for as a needle."""
    labels = np.full(len(confidence.names) + 1, "candidate", object)
    for number, module in enumerate(modules, 1):
        labels[module.members] = f"module {number}"
    for k in range(confidence.found):
        labels[confidence.sets[k]] = f"finding {k + 1}"
    return labels[confidence.of_feature]


def marginal_columns(
    marginal: Marginal, confidence: Confidence, modules: list[Module], classes: tuple[Any, ...]
) -> dict[str, Any]:
    """The frame's columns for each feature's marginal fit, and for the number of its module."""
    columns = {name: getattr(marginal, name) for name in ("estimate", "std_error", "p_value")}
    if marginal.classes is not None:
        places = np.nan_to_num(marginal.classes, nan=-1).astype(int)
        columns = {"class": np.array([*classes, None], object)[places]} | columns
    numbers = np.full(len(confidence.names) + 1, np.nan)
    for number, module in enumerate(modules, 1):
        numbers[module.members] = number
    return columns | {"module": numbers[confidence.of_feature]}


def features_frame(
    inputs: Inputs,
    table: pd.DataFrame,
    confidence: Confidence,
    association: Association,
    further: dict[str, Any],
) -> pd.DataFrame:
    """A row for each feature, in the order of `exog`.

    A group's members share its figures, and a covariate has none.
    """
    coding = inputs.coding
    group = confidence.of_feature
    sets = confidence.sets
    names = pd.Index(coding.names, name="feature")
    needles = inputs.support
    roles = np.full(len(names), "", dtype=object)
    roles[names.isin([name for others in table["stand_ins"] for name in others])] = "stand-in"
    for k in range(confidence.found):
        if np.isin(group[needles], sets[k]).any():
            roles[np.isin(group, sets[k])] = "stand-in"
    roles[needles] = "needle"
    roles[coding.feature_of[inputs.covariates.columns]] = "covariate"
    figures = {"probability": confidence.probability} | vars(association)
    columns = {name: np.append(values, np.nan)[group] for name, values in figures.items()}
    if coding.blocks is not None:
        columns = {"block": coding.blocks} | columns
    if "group" in table:
        columns = {"group": np.array([*confidence.names, None], dtype=object)[group]} | columns
    frame = pd.DataFrame(columns | {"role": roles} | further, names)
    return coding.located(frame[(group >= 0) | (roles == "covariate")])
