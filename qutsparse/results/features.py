"""The frame with a row for every feature."""

import numpy as np
import pandas as pd

from ..design.inputs import Inputs
from .confidence import Association, Confidence


def features_frame(
    inputs: Inputs, table: pd.DataFrame, confidence: Confidence, association: Association
) -> pd.DataFrame:
    """In the order of `exog`. A group's members share its figures, and a covariate has none."""
    coding, group, sets = inputs.coding, confidence.of_feature, confidence.sets
    names, needles = pd.Index(coding.names, name="feature"), inputs.support
    roles = np.full(len(names), "", dtype=object)
    roles[names.isin([name for others in table["stand_ins"] for name in others])] = "stand-in"
    for k in range(confidence.found):
        if np.isin(group[needles], sets[k]).any():
            roles[np.isin(group, sets[k])] = "stand-in"
    roles[needles] = "needle"
    roles[coding.feature_of[inputs.covariates.columns]] = "covariate"
    figures = {"probability": confidence.probability} | vars(association)
    columns = {name: np.append(values, np.nan)[group] for name, values in figures.items()}
    if "group" in table:
        columns = {"group": np.array([*confidence.names, None], dtype=object)[group]} | columns
    frame = pd.DataFrame(columns | {"role": roles}, names)
    return coding.located(frame[(group >= 0) | (roles == "covariate")])
