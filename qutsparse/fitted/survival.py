"""Survival curves of a Cox fit, in forms that hold no row's own time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..design.design import FEWEST_ROWS
from .dependence import thinned

_THIRDS = ("Low risk", "Middle risk", "High risk")
_MOST_ROWS = 1000  # whose predicted curves are averaged


@dataclass(frozen=True)
class LifeTable:
    """The cumulative hazard of a row with the score `score`, as strata x round times.

    A stratum of fewer than five rows would give its rows away, and is NaN.
    """

    times: np.ndarray
    hazards: np.ndarray
    score: float

    @property
    def strata(self) -> np.ndarray:
        """The strata that have a hazard in the table."""
        return np.flatnonzero(~np.isnan(self.hazards[:, 0]))


@dataclass(frozen=True)
class RiskGroup:
    """A third of the rows by predicted risk, with its Kaplan-Meier and its predicted survival."""

    name: str
    rows: int
    events: int
    times: np.ndarray
    observed: np.ndarray
    predicted: np.ndarray


def round_times(response: Any) -> np.ndarray:
    """Zero, and every number of two significant digits that is needed to span the times."""
    positive = response.values[response.values > 0]
    if not len(positive):
        return np.zeros(1)
    first, last = np.floor(np.log10([positive.min(), positive.max()])).astype(int)
    times = np.array(
        [float(f"{k}e{p}") for p in range(first - 2, last + 1) for k in range(10, 100)]
    )
    start = np.searchsorted(times, positive.min()) - 1
    end = np.searchsorted(times, positive.max()) + 1
    return np.append(0, times[start:end])


def life_table(response: Any, scores: np.ndarray) -> LifeTable:
    """The baseline that suits these scores of the fit's rows."""
    times = round_times(response)
    typical = float(np.median(scores))
    hazards = response.baseline(scores, times) * np.exp(typical - scores.max())
    if response.sets is not None:
        hazards[np.bincount(response.sets) < FEWEST_ROWS] = np.nan
    return LifeTable(times, hazards, typical)


def kaplan_meier(response: Any, times: np.ndarray) -> np.ndarray:
    """The weighted estimate of survival past each of `times`."""
    ends, where = np.unique(response.values, return_inverse=True)
    weights = response.weights
    entered = np.searchsorted(ends, response.entries, side="right")
    ending = np.bincount(where, weights)
    at_risk = np.bincount(entered, weights, len(ends)).cumsum() - ending.cumsum() + ending
    events = np.bincount(where, weights * response.status)
    steps = np.cumprod(1 - (events / at_risk).clip(0, 1))
    return np.append(1, steps)[np.searchsorted(ends, times, side="right")]


def rows_by_risk(scores: np.ndarray) -> dict[str, np.ndarray]:
    """Each third's rows. Those whose scores tie are in one, so there may be fewer than three."""
    risks = scores[0].round(9)
    cuts = np.quantile(risks, [1 / 3, 2 / 3])
    # These count 0 to 4, and are odd for a score that lies on one cut. It goes to the outer third.
    halves = np.searchsorted(cuts, risks) + np.searchsorted(cuts, risks, side="right")
    thirds = np.array([0, 0, 1, 2, 2])[halves]
    if not np.ptp(thirds):
        return {"All rows": np.arange(len(risks))}
    return {_THIRDS[third]: np.flatnonzero(thirds == third) for third in np.unique(thirds)}


def risk_groups(response: Any, scores: np.ndarray) -> list[RiskGroup]:
    every_time = round_times(response)
    groups = []
    for name, rows in rows_by_risk(scores).items():
        own = response.take(rows)
        times = every_time[: np.searchsorted(every_time, own.values.max()) + 1]
        some = rows[thinned(len(rows), _MOST_ROWS)]
        strata = None if response.sets is None else response.sets[some]
        predicted = response.survival(scores, scores[:, some], strata, times)
        groups.append(
            RiskGroup(
                name=name,
                rows=len(rows),
                events=int(own.status.sum()),
                times=times,
                observed=kaplan_meier(own, times),
                predicted=np.average(predicted, 0, response.weights[some]),
            )
        )
    return groups
