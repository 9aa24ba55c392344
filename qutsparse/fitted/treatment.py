"""What a fit says of a treatment: its modifiers, and each row's benefit."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.coding import Coding
from ..design.containers import as_table
from ..design.design import HeldOut
from ..design.given import as_vector
from ..design.measurements import is_anndata
from ..errors import InputError
from .confidence import Confidence
from .predictor import Predictor


@dataclass(frozen=True)
class Modification:
    """Whether anything changes the treatment's effect, and what does.

    Attributes:
        p_value: The family-wise p-value of the strongest modifier.
        confidence: The credible sets of modifiers, if that p-value is at most alpha.
        curves: For each set's leader, the benefit of each `arm` at each `value`, with a band.
    """

    p_value: float
    confidence: Confidence | None = None
    curves: dict[Any, pd.DataFrame] = field(default_factory=dict)

    @property
    def frame(self) -> pd.DataFrame:
        confidence = self.confidence or Confidence.of_nothing()
        return confidence.frame(range(confidence.found))


def in_arms(coding: Coding, exog: Any, treatment: Any) -> Any:
    """The new rows with `treatment` as their arms: one arm, an arm for each, or a column's name."""
    if coding.arms is None and treatment is not None:
        raise InputError("treatment= is for a fit that had one, and this had none.")
    if coding.arms is None or treatment is None:
        return exog
    if exog is None or isinstance(exog, HeldOut):
        raise InputError("treatment= is for new rows. The fit's own rows have their arms.")
    if isinstance(exog, pd.Series):
        exog = exog.to_frame().T.infer_objects()
    name = coding.arms.name
    table = as_table(exog, layer=coding.layer if is_anndata(exog) else None)
    by_position = not table.named or not (coding.named or set(table.names) <= set(coding.names))
    lacks_arms = coding.names[-1] == name and len(table.names) == len(coding.names) - 1
    if by_position and (lacks_arms or len(table.names) == len(coding.names)):
        table = replace(table, names=coding.names[: len(table.names)], named=True)
    if isinstance(treatment, str) and treatment not in coding.arms.levels:
        table = table.with_samples([treatment])
        arms = table.column(table.locate(treatment, "treatment="))
    elif np.isscalar(treatment):
        arms = pd.Series(treatment, table.index)
    else:
        arms = as_vector(treatment, table, "treatment")
    return table.with_column(name, arms)


def benefit(predictor: Predictor, exog: Any, classes: tuple[Any, ...]) -> Any:
    """Each row's score under each other arm, less that under the first. Two arms give a vector."""
    coding = predictor.inputs.coding
    if coding.arms is None:
        raise InputError("which='benefit' needs a fit with treatment=.")
    if isinstance(exog, HeldOut):
        count = len(exog.rows)
        index = exog.design.rows.index[exog.rows] if exog.design.rows.indexed else None
    else:
        exog = in_arms(coding, exog, coding.arms.levels[0])
        count = len(exog.index)
        index = exog.index if exog.indexed else None
    changes = predictor.by_arm.changes(exog) if predictor.by_arm else np.zeros(count)
    values = (predictor.mean_benefit[..., None] + changes).reshape(-1, count)
    arms = list(coding.arms.levels[1:])
    if len(values) > len(arms):
        return pd.DataFrame(values.T, index, [f"{arm}: {own}" for arm in arms for own in classes])
    if len(arms) > 1:
        return pd.DataFrame(values.T, index, arms)
    return values[0] if index is None else pd.Series(values[0], index, name="benefit")
