"""The checks of a fit's data, made again on the rows that it predicts."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..wording import listed
from .missing_codes import CODES, about_code

# A code for missing is noticed this many sd from the mean. Skewed columns reach further upwards.
_FAR_BELOW = 4
_FAR_ABOVE = 10


def check_gaps(values: np.ndarray, names: list[Any], essential: bool) -> None:
    """Warn of columns that are missing in every new row, and so are filled with the fit's mean.

    If they are `essential` and there are several rows, it is an error instead.
    """
    empty = np.flatnonzero(np.isnan(values).all(axis=1))
    if not len(empty) or not values.shape[1]:
        return
    fault = f"The new data have no value of {listed(dict.fromkeys(names[j] for j in empty))}"
    if essential and values.shape[1] > 1:
        raise InputError(f"{fault}, which the prediction rests on: it is missing in every row.")
    warn_of_data(f"{fault}, so the fit's mean is used.")


def check_codes(
    values: np.ndarray, standardised: np.ndarray, names: list[Any], index: pd.Index
) -> None:
    """Warn of usual codes for missing that lie far from the values of the fit."""
    far = (standardised < -_FAR_BELOW) | (standardised > _FAR_ABOVE)
    extremes = values[far]
    for code in np.intersect1d(extremes, CODES):
        # Among thousands of counts some far value is 99 by chance, as others are 98 and 101.
        if np.count_nonzero((np.abs(extremes / code - 1) < 0.2) & (extremes != code)) > 1:
            continue
        cells = far & (values == code)
        found = [(names[j], index[cells[j]]) for j in np.flatnonzero(cells.any(axis=1))]
        warn_of_data(about_code(code, found).warning)
