"""What a prediction needs of its rows beyond their features: an offset, or a stratum."""

from typing import Any

import numpy as np
import pandas as pd

from ..design.coding import refuse_non_finite
from ..design.given import as_vector
from ..design.table import Table
from ..errors import InputError, warn_of_data
from ..values import as_numbers, label_codes
from ..wording import listed
from .incidence import Hazard, event_free_and_incidence


def _row_values(fit: Any, exog: Any, name: str, given: Any, remedy: str) -> pd.Series:
    """`given` for each row, or else the column that the fit read this argument from."""
    source = fit.response.sources.get(name)
    if exog is None:
        rows = fit.rows
        table = Table(np.empty((fit.nobs, 0)), (), rows.index, False, rows.indexed)
    else:
        table = fit.inputs.coding.match(exog, np.zeros(0, int))
        table = table.with_samples([source if given is None else given])
    if given is None and source not in table.position:
        lacking = f", and the new data lack its column {source!r}" * (source is not None)
        raise InputError(f"The fit had {name}={lacking}. Give {name}= to predict too: {remedy}")
    if given is None or (isinstance(given, str) and given in table.position):
        return table.column(table.position[source if given is None else given])
    if isinstance(given, str) and given not in fit.response.levels:
        table.locate(given, f"{name}=")
    return pd.Series(given, table.index) if np.isscalar(given) else as_vector(given, table, name)


def offsets(fit: Any, exog: Any, given: Any) -> Any:
    """The offset of each row to be predicted, or 0 if the fit had none."""
    own = fit.response.extras.get("offset")
    if own is None and given is not None:
        raise InputError("offset= is for a fit that had one, and this had none.")
    if own is None:
        return 0.0
    if exog is None and given is None:
        return own
    column = _row_values(fit, exog, "offset", given, "the log of each exposure, or 0 for rates.")
    values = as_numbers(column, "offset")
    refuse_non_finite(values[None], ["offset"], column.index, " Drop or fill it before predicting.")
    return values


def _strata(fit: Any, exog: Any, given: Any) -> np.ndarray | None:
    levels = fit.response.levels
    own = fit.response.sets
    if own is None and given is not None:
        raise InputError("strata= is for a fit with a baseline for each, and this has one in all.")
    if own is None or (exog is None and given is None):
        return own
    column = _row_values(fit, exog, "strata", given, "each has its own baseline hazard.")
    codes = label_codes(column, levels)
    known = np.unique(own) if fit.digest is None else fit.digest.baseline.life_table.strata
    if not (seen := np.isin(codes, known)).all():
        lost = "" if fit.digest is None else ", or saw in too few rows to save without the data"
        raise InputError(
            f"The rows {listed(column.index[~seen], 5)} have the strata "
            f"{listed(column[~seen].unique(), 5)}, which the fit never saw{lost}. It has "
            f"{listed(levels[k] for k in known) or 'none'}."
        )
    return codes.astype(int)


def survival_frame(
    fit: Any, exog: Any, average: bool, scores: np.ndarray, strata: Any, times: Any, which: str
) -> pd.DataFrame:
    """The survival or the cumulative incidence at these `scores`, as rows x times."""
    response = fit.response
    if response.status is None:
        raise InputError(f"which={which!r} needs family='cox', not {response.family!r}.")
    codes = _strata(fit, exog, strata)
    codes = np.zeros(scores.size, int) if codes is None else codes
    others = [] if response.cause is None else fit.answers.get("competitors")
    each = [own.scores if exog is None else own.predictor.scores(exog)[0] for own in others]

    if fit.digest is None:
        usual = np.unique(response.values[response.status > 0])
        times = _checked(usual if times is None else times, response.values.max())
        grid = np.union1d(times, response.values if others else [])
        fitted = fit.answers.get("average").scores if average else fit.scores
        hazards = [Hazard.of_rows(response, fitted, scores, grid)]
        for cause, own, new in zip(response.other_causes(), others, each, strict=True):
            hazards.append(Hazard.of_rows(cause, own.scores, new, grid))
    else:
        table = (fit.digest.averaged_baseline if average else fit.digest.baseline).life_table
        times = _checked(table.times if times is None else times, table.times[-1])
        grid = np.union1d(times, table.times if others else [])
        hazards = [Hazard.of_table(table, scores, grid)]
        for own, new in zip(others, each, strict=True):
            hazards.append(Hazard.of_table(own.life_table, new, grid))
    event_free, incidence = event_free_and_incidence(hazards, codes, np.searchsorted(grid, times))
    values = event_free if which == "survival" else incidence
    return pd.DataFrame(values, columns=pd.Index(times, name="time"))


def _checked(given: Any, end: float) -> np.ndarray:
    times = np.ravel(given)
    if times.dtype.kind not in "iuf" or not len(times) or not (times >= 0).all():
        raise InputError(
            f"times must be one or more numbers, none missing or negative, not [{listed(times)}]."
        )
    if times.max() > end:
        warn_of_data(f"Follow-up ends at {end:g}. Survival stays level after that, so is too high.")
    return times
