"""What the user believes of each feature beforehand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..values import as_numbers, refuse_rows
from ..wording import listed
from .labels import as_text, is_numbered


def read_prior(prior: Any, names: pd.Index, wanted: np.ndarray) -> np.ndarray:
    """The relative odds of the features at the places `wanted` among the `names`.

    `prior` has labels, or else a value for each of the names or for each that is wanted.
    """
    if not isinstance(prior, Mapping | pd.Series) and np.ndim(prior) != 1:
        raise InputError("prior= must have one number for each feature, by its name or in order.")
    labelled = isinstance(prior, Mapping | pd.Series)
    odds = pd.Series(prior)
    own = names[wanted]
    if labelled and (not is_numbered(odds.index) or own.isin(odds.index).all()):
        labels = as_text(odds.index)
        if labels.has_duplicates:
            raise InputError(f"prior= names {listed(labels[labels.duplicated()])} more than once.")
        places = labels.get_indexer(as_text(own))
        if (places < 0).any():
            raise InputError(
                f"prior= has no odds for {listed(own[places < 0])}. Give every feature some, such "
                "as 1 for those of which nothing is known."
            )
        odds = odds.iloc[places]
    elif len(odds) == len(names):
        odds = odds.iloc[wanted]
    elif len(odds) != len(wanted):
        raise InputError(
            f"prior= has {len(odds):,} values, but there are {len(wanted):,} features."
        )
    values = as_numbers(odds.set_axis(own), "prior=")
    usable = np.isfinite(values) & (values > 0)
    refuse_rows(~usable, "prior= must hold positive, finite odds", values, own)
    return values / values.max()
