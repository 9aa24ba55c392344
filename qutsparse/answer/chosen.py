"""The needles of a fit, as its effects need them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..fitted.effects import Effect


@dataclass(frozen=True)
class Chosen:
    """A fit's `effect` of the design's columns `used`, with its table of needles.

    `by_threshold` says whether the threshold set the penalty, at the level `alpha`.
    """

    used: np.ndarray
    effect: Effect
    table: pd.DataFrame
    by_threshold: bool
    alpha: float
