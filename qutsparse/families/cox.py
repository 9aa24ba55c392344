"""Survival times with censoring and late entry, with a baseline hazard for each stratum.

As in `risk_sets`, a moment is a stratum and a time at which some row ends.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..values import group_codes, refuse_rows
from ..wording import listed, plain
from . import risk_sets
from .base import Response
from .jacobian import Jacobian
from .likelihood import SMALLEST_VARIANCE
from .ranks import somers_d
from .status import as_status, split_causes

_FEWEST_EVENTS = 2  # one event can always be explained by some feature
_SMALLEST_RISK = 1e-100  # relative to the largest, so that a risk set's total stays positive
_EVENT_BLOCK = 256  # pairs are compared in blocks, so that memory does not grow as n squared
_CENSORING_MEAN = 2.5  # against a unit hazard, a simulation censors 2 times in 7


@dataclass(frozen=True)
class Cox(Response):
    """Cox's proportional hazards model. `values` are the times.

    With a `cause`, events of other causes count as censored. The extra "competing" then numbers
    those causes from 1, and is 0 in the other rows.
    """

    cause: Any = None

    family = "cox"
    functions = (risk_sets.deviance, risk_sets.hessian)
    has_intercept = False
    arguments: ClassVar = {"status": "1 for an event, 0 for a censored time"}
    options: ClassVar = ("entry", "strata")
    score_name = "log relative hazard"
    residual_names = ("Martingale residual", "Deviance residual")
    ratio_name = "hazard ratio"
    sets_note = "Each of the {count} strata has a baseline hazard of its own."

    @property
    def status(self) -> np.ndarray:
        return self.extras["status"]

    @property
    def entries(self) -> np.ndarray:
        return self.extras.get("entry", np.full(len(self.values), -np.inf))

    @property
    def sets(self) -> np.ndarray | None:
        return self.extras["strata"].astype(int) if "strata" in self.extras else None

    @property
    def _strata(self) -> np.ndarray:
        return np.zeros(len(self.values), int) if self.sets is None else self.sets

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        numbers = {key: column for key, column in extras.items() if key != "strata"}
        response = super().read(name, endog, numbers | {"status": as_status(extras["status"])})
        codes = np.unique(response.status[~np.isnan(response.status)])
        if not np.isin(codes, [0, 1]).all():
            raise InputError(
                "status must be 1 for an event and 0 for censoring, but holds "
                f"{listed(pd.Series(codes).convert_dtypes())}. If those are kinds of event, say "
                "which is of interest with cause=."
            )
        entries = response.entries
        times = response.values
        pairs = (f"entry {a:g} and time {b:g}" for a, b in zip(entries, times, strict=True))
        refuse_rows(entries >= times, f"entry must be before {name!r}", pairs, endog.index)
        if "strata" not in extras:
            return response
        codes, levels = group_codes(extras["strata"])
        return replace(response, extras=response.extras | {"strata": codes}, levels=levels)

    @classmethod
    def of_cause(
        cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series], cause: Any
    ) -> Self:
        status, competing = split_causes(extras["status"], cause)
        response = cls.read(name, endog, extras | {"status": status, "competing": competing})
        return replace(response, cause=plain(cause))

    def other_causes(self) -> list[Self]:
        """The response of each competing cause that occurs."""
        codes = self.extras.get("competing", np.zeros(0))
        statuses = (1.0 * (codes == code) for code in np.unique(codes[codes > 0]))
        return [replace(self, extras=self.extras | {"status": own}) for own in statuses]

    def check(self) -> None:
        if self.status.sum() < _FEWEST_EVENTS:
            raise InputError(
                f"A survival fit needs at least {_FEWEST_EVENTS} events, but status marks "
                f"{int(self.status.sum())} in {len(self.status)} rows."
            )
        if self.values.min() < 0:
            raise InputError(f"Survival times cannot be negative: {self.values.min():g}.")
        if self.status.all() and np.ptp(self.values) == 0:
            raise InputError("Every row has its event at the same time.")

    def balance(self) -> tuple[np.ndarray, dict[Any, int]]:
        return self.status, {"events": int(self.status.sum())}

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        layout = risk_sets.layout_of(self.values, self.entries, self._strata)
        return np.array([self.status]), layout

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        w = self.weights
        rows = np.ascontiguousarray(rows, dtype=float)
        risk = w * np.maximum(np.exp(eta[0] - eta.max()), _SMALLEST_RISK)
        expected = np.maximum(w * self.status - gradient[0], SMALLEST_VARIANCE * w)
        _, layout = self.arrays
        return risk_sets.innovations(layout, risk, expected, gradient[0], rows)

    def _event_sums(self, eta: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each row's last moment, followed by the two results of `risk_sets.event_sums`."""
        y, layout = self.arrays
        _, _, last, _ = risk_sets.parts_of(layout, len(self.values))
        moments = last.astype(int)
        arrays = map(np.ascontiguousarray, (eta, vectors))
        return moments, *risk_sets.event_sums(y, self.weights, layout, *arrays)

    def contributions(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        """The score residuals of Lin and Wei (1989)."""
        rows = jacobian.rows
        moments, _, sums = self._event_sums(eta, rows)
        events = self.weights * self.status
        means = sums / np.maximum(np.bincount(moments, events), 1e-300)
        return events * (rows - means[:, moments]) - self.curved(eta, rows)

    def residuals_in_time(self, eta: np.ndarray) -> np.ndarray:
        """Martingale residuals in which each moment counts by its centred rank among the events.

        Their product with a column is the score of a hazard ratio that changes with time.
        """
        events = self.weights * self.status
        _, layout = self.arrays
        _, first, last, _ = map(np.int64, risk_sets.parts_of(layout, len(events)))
        _, (steps, tied), _ = self._event_sums(eta, eta[:0])
        order = np.unique(self.values, return_inverse=True)[1]
        at_time = np.bincount(order, events)
        ranks = (at_time.cumsum() - at_time / 2)[order] / events.sum() - 0.5
        of_moment = np.zeros(len(steps))
        of_moment[last] = ranks
        running = np.append(0, (of_moment * steps).cumsum())
        exposure = running[last + 1] - running[first] - self.status * ranks * tied[last]
        return events * ranks - self.weights * np.exp(eta[0] - eta.max()) * exposure

    def survival(
        self, fitted: np.ndarray, scores: np.ndarray, strata: np.ndarray | None, times: np.ndarray
    ) -> np.ndarray:
        strata = np.zeros(scores.size, int) if strata is None else strata
        hazards = self.baseline(fitted, times)[strata]
        return np.exp(-hazards * np.exp(np.minimum(scores.T - fitted.max(), 300)))

    def baseline(self, fitted: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The cumulative hazard of a row with the largest fitted score, as strata x times.

        It is Breslow's estimate, with Efron's rule for ties, as in R's `survfit`.
        """
        moments, (steps, _), _ = self._event_sums(fitted, fitted[:0])
        first = np.unique(moments, return_index=True)[1]
        hazards = np.zeros((self._strata.max() + 1, len(times)))
        for stratum in np.unique(self._strata):
            own = self._strata[first] == stratum
            ends = self.values[first][own]
            totals = np.append(0, steps[own].cumsum())
            hazards[stratum] = totals[np.searchsorted(ends, times, side="right")]
        return hazards

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores)

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        if means.min() < 0:
            raise InputError("its predictions are negative, so not relative hazards.")
        return np.log(np.maximum(means, np.finfo(float).tiny))

    def held_out_deviance(self, scores: np.ndarray, held: np.ndarray) -> float:
        """The deviance of all the rows, less that of the rows that are not `held` out.

        A few rows alone would make poor risk sets (Verweij and van Houwelingen 1993).
        """
        return self.deviance(scores) - super().held_out_deviance(scores, ~held)

    def ranking(self, scores: np.ndarray) -> dict[str, float]:
        """Harrell's C: the share of comparable pairs whose earlier event has the higher risk.

        Tied risks count a half. A censored time is later than an event at the same time. A pair
        must be at risk together, in one stratum.
        """
        time = self.values
        risk = scores[0]
        events = np.flatnonzero(self.status)
        entries = self.entries
        strata = self._strata
        pairs = 0.0
        agreeing = 0.0
        for start in range(0, len(events), _EVENT_BLOCK):
            own = events[start : start + _EVENT_BLOCK, None]
            later = (time > time[own]) | ((time == time[own]) & (self.status == 0))
            later &= (entries < time[own]) & (strata == strata[own])
            pairs += later.sum()
            agreeing += (later & (risk < risk[own])).sum() + (later & (risk == risk[own])).sum() / 2
        return {"concordance": float(agreeing / pairs) if pairs else np.nan}

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        concordance = self.ranking(scores)["concordance"]
        facts = [("No. Events", int(self.status.sum())), ("Concordance", concordance)]
        if self.cause is None:
            return facts
        competing = int(np.count_nonzero(self.extras["competing"]))
        return [("Cause", str(self.cause)), *facts, ("Competing events", competing)]

    def for_glmnet(self) -> dict[str, Any]:
        # Only the order of the times matters, and glmnet refuses a time of zero.
        times = [self.entries, self.values] if "entry" in self.extras else [self.values]
        ranks = 1 + np.unique(times, return_inverse=True)[1].reshape(len(times), -1)
        return {"family": "cox", "y": np.vstack([ranks, self.status]), "strata": self.sets}

    def normal_residuals(self, scores: np.ndarray) -> np.ndarray:
        """The deviance residuals, sign(r) sqrt(-2 (r + d log(d - r))), with d the status."""
        residuals = self.residuals(scores)[0]
        expected = np.maximum(self.status - residuals, np.finfo(float).tiny)
        squares = np.maximum(-2 * (residuals + self.status * np.log(expected)), 0)
        return np.sign(residuals) * np.sqrt(squares)

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        event = rng.exponential(np.exp(-score))
        end = rng.exponential(_CENSORING_MEAN, len(score))
        return np.minimum(event, end), {"family": cls.family, "status": (event <= end).astype(int)}

    @staticmethod
    def prediction_error(predicted: np.ndarray, truth: np.ndarray) -> float:
        """The share of pairs in the wrong order, since a hazard is known only up to a factor."""
        return (1 - somers_d(truth, predicted)) / 2
