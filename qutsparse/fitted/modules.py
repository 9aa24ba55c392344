"""Groups of features that move together and follow the response."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Module:
    """Its `members` are places among the features or groups, strongest first.

    Attributes:
        columns: The members' columns in the design.
        signs: Whether each rises or falls as the leading member rises.
        strengths: Each member's statistic over the family-wise threshold.
        direction: How each of the family's scores moves as the leading member rises.
    """

    members: np.ndarray
    columns: np.ndarray
    signs: np.ndarray
    strengths: np.ndarray
    direction: np.ndarray
    p_adjusted: float


def modules_frame(modules: list[Module], names: tuple[Any, ...]) -> pd.DataFrame:
    members = [[names[j] for j in module.members] for module in modules]
    columns = {
        "members": pd.Series(members, dtype=object).to_numpy(),
        "size": np.array([len(own) for own in members], int),
        "p_adjusted": np.array([module.p_adjusted for module in modules], float),
    }
    return pd.DataFrame(columns, pd.Index([own[0] for own in members], name="feature"))
