"""Competing risks: from the hazard of each cause to the chance of each by some time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .predictor import Predictor
from .survival import LifeTable

_BLOCK_VALUES = 1 << 21


@dataclass(frozen=True)
class Competitor:
    """The Cox model of another cause, with its `scores` on the rows of the fit."""

    predictor: Predictor
    life_table: LifeTable
    scores: np.ndarray

    def without_rows(self) -> "Competitor":
        return replace(self, scores=np.empty((0, 0)))


@dataclass(frozen=True)
class Hazard:
    """A cause's cumulative `baseline` (strata x times), and each row's multiple of it."""

    baseline: np.ndarray
    risks: np.ndarray

    @classmethod
    def of_rows(
        cls, response: Any, fitted: np.ndarray, scores: np.ndarray, times: np.ndarray
    ) -> "Hazard":
        return cls(response.baseline(fitted, times), _relative(scores, fitted.max()))

    @classmethod
    def of_table(cls, table: LifeTable, scores: np.ndarray, times: np.ndarray) -> "Hazard":
        baseline = np.array([np.interp(times, table.times, own) for own in table.hazards])
        return cls(baseline, _relative(scores, table.score))


def _relative(scores: np.ndarray, reference: float) -> np.ndarray:
    return np.exp(np.minimum(scores[0] - reference, 300))


def event_free_and_incidence(
    hazards: list[Hazard], strata: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chance of no event, and of the first cause, as rows x the times at `places`.

    It is the estimate of Aalen and Johansen (1978). Those who leave the event-free state in a step
    are shared among the causes in proportion to the hazards in that step.
    """
    event_free = np.empty((len(strata), len(places)))
    incidence = np.empty(event_free.shape)
    steps = [np.diff(own.baseline, prepend=0.0) for own in hazards]
    count = 1 + _BLOCK_VALUES // steps[0].shape[1]
    for rows in (slice(first, first + count) for first in range(0, len(strata), count)):
        each = [
            own.risks[rows, None] * step[strata[rows]]
            for own, step in zip(hazards, steps, strict=True)
        ]
        total = np.sum(each, axis=0)
        remaining = np.exp(-total.cumsum(axis=1))
        leaving = -np.diff(remaining, prepend=1.0)
        event_free[rows] = remaining[:, places]
        incidence[rows] = (leaving * each[0] / np.maximum(total, 1e-300)).cumsum(axis=1)[:, places]
    return event_free, incidence
