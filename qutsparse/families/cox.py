"""Survival times with censoring, by Cox's partial likelihood with Efron's rule for ties.

`layout` is the order of the rows by time, then the offsets in it at which a new time starts.
"""

import math
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..kernels.jit import inner
from ..wording import listed
from .base import SMALLEST_VARIANCE, Response

_FEWEST_EVENTS = 2  # one event can always be explained by some feature
_TINY = 1e-150  # keeps a risk set's total positive when every score in it underflows
_SMALLEST_RISK = 1e-100  # relative to the largest, for the same reason
_EVENT_BLOCK = 256  # pairs are compared in blocks, so that memory does not grow as n squared
_CENSORING_MEAN = 2.5  # against a unit hazard, a simulation censors 2 times in 7


@inner
def _risk_sets(y: Any, w: Any, layout: Any, eta: Any) -> tuple[float, np.ndarray, np.ndarray]:
    """The deviance, each row's weighted risk, and sums over each time's Efron steps.

    Step l of d tied events has the denominator D = (risk set) - f * (risk of the events), with
    f = l / d. With the events' mean weight m, the columns of the sums total m / D, m f / D,
    m / D^2, m f / D^2 and m f^2 / D^2.
    """
    order, ties = layout[: len(w)], layout[len(w) :]
    risk, sums = np.empty(len(w)), np.zeros((len(ties), 5))
    top, at_risk, loglik = eta[0, 0], _TINY, 0.0
    for i in range(len(w)):
        top = max(top, eta[0, i])
    for t in range(len(ties) - 2, -1, -1):
        tied, count, mass = 0.0, 0, 0.0
        for place in range(ties[t], ties[t + 1]):
            i = order[place]
            risk[i] = w[i] * math.exp(eta[0, i] - top)
            at_risk += risk[i]
            if y[0, i] > 0:
                tied, count, mass = tied + risk[i], count + 1, mass + w[i]
                loglik += w[i] * (eta[0, i] - top)
        for step in range(count):
            f, mean = step / count, mass / count
            inverse = 1.0 / (at_risk - f * tied)
            loglik += mean * math.log(inverse)
            sums[t, 0] += mean * inverse
            sums[t, 1] += mean * f * inverse
            sums[t, 2] += mean * inverse * inverse
            sums[t, 3] += mean * f * inverse * inverse
            sums[t, 4] += mean * f * f * inverse * inverse
    return -2.0 * loglik, risk, sums


def _deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    order, ties, hazard = layout[: len(w)], layout[len(w) :], 0.0
    total, risk, sums = _risk_sets(y, w, layout, eta)
    for t in range(len(ties) - 1):
        hazard += sums[t, 0]
        for place in range(ties[t], ties[t + 1]):
            i = order[place]
            gradient[0, i] = w[i] * y[0, i] - risk[i] * (hazard - y[0, i] * sums[t, 1])
    return total


def _hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    order, ties = layout[: len(w)], layout[len(w) :]
    (_, risk, sums), totals = _risk_sets(y, w, layout, eta), np.empty((len(ties), 2))
    for m in range(len(vectors)):
        v, at_risk, hazard, mean = vectors[m], 0.0, 0.0, 0.0
        for t in range(len(ties) - 2, -1, -1):
            tied = 0.0
            for place in range(ties[t], ties[t + 1]):
                i = order[place]
                at_risk += risk[i] * v[i]
                tied += y[0, i] * risk[i] * v[i]
            totals[t, 0] = at_risk * sums[t, 2] - tied * sums[t, 3]
            totals[t, 1] = at_risk * sums[t, 3] - tied * sums[t, 4]
        for t in range(len(ties) - 1):
            hazard, mean = hazard + sums[t, 0], mean + totals[t, 0]
            for place in range(ties[t], ties[t + 1]):
                i = order[place]
                own = v[i] * sums[t, 1] - totals[t, 1]
                out[m, i] = risk[i] * (v[i] * hazard - mean - y[0, i] * own)
    return 0.0


class Cox(Response):
    family, functions, has_intercept = "cox", (_deviance, _hessian), False
    arguments: ClassVar = {"status": "1 for an event, 0 for a censored time"}
    score_name, residual_names = "log relative hazard", ("Martingale residual", "Deviance residual")

    @property
    def status(self) -> np.ndarray:
        return self.extras["status"]

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        response = super().read(name, endog, extras)
        if len(odd := np.setdiff1d(response.status[~np.isnan(response.status)], [0, 1])):
            raise InputError(
                f"status must be 1 for an event and 0 for censoring, not {listed(odd)}."
            )
        return response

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
        order = np.argsort(self.values, kind="stable")
        firsts = np.unique(self.values[order], return_index=True)[1]
        return np.array([self.status]), np.concatenate([order, firsts, [len(order)]], dtype="i8")

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The Hessian sums the variances of nested risk sets. Adding rows latest first, each
        variance grows by a multiple of `(x - mean of the rows before)^2`, as in Welford's method.

        This is exact without ties. With them it is close, and the gradient is still exact.
        """
        w, order = self.weights, self.arrays[1][: eta.size][::-1]
        risk = (w * np.maximum(np.exp(eta[0] - eta.max()), _SMALLEST_RISK))[order]
        expected = np.maximum(w * self.status - gradient[0], SMALLEST_VARIANCE * w)[order]
        gradient, rows, total = gradient[0, order], rows[:, order], np.cumsum(risk)
        root = np.sqrt(expected[1:] * total[:-1] / total[1:])
        means = np.cumsum(rows * risk, axis=1)[:, :-1] / total[:-1]
        residual = (gradient - risk * np.cumsum(gradient) / total)[1:] / root
        return (rows[:, 1:] - means) * root, residual

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores)

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        if means.min() < 0:
            raise InputError("its predictions are negative, so not relative hazards.")
        return np.log(np.maximum(means, np.finfo(float).tiny))

    def held_out_deviance(self, scores: np.ndarray, held: np.ndarray) -> float:
        """A few rows make poor risk sets, so this is what they add to the partial likelihood of
        the rest (Verweij and van Houwelingen 1993).
        """
        return self.deviance(scores) - super().held_out_deviance(scores, ~held)

    def ranking(self, scores: np.ndarray) -> dict[str, float]:
        """Harrell's C: the share of comparable pairs whose earlier event has the higher risk.

        Tied risks count a half. A censored time is later than an event at the same time.
        """
        time, risk, events = self.values, scores[0], np.flatnonzero(self.status)
        pairs = agreeing = 0.0
        for start in range(0, len(events), _EVENT_BLOCK):
            own = events[start : start + _EVENT_BLOCK, None]
            later = (time > time[own]) | ((time == time[own]) & (self.status == 0))
            pairs += later.sum()
            agreeing += (later & (risk < risk[own])).sum() + (later & (risk == risk[own])).sum() / 2
        return {"concordance": float(agreeing / pairs) if pairs else np.nan}

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        concordance = self.ranking(scores)["concordance"]
        return [("No. Events", int(self.status.sum())), ("Concordance", concordance)]

    def normal_residuals(self, residuals: np.ndarray) -> np.ndarray:
        expected = np.maximum(self.status - residuals, np.finfo(float).tiny)
        squares = np.maximum(-2 * (residuals + self.status * np.log(expected)), 0)
        return np.sign(residuals) * np.sqrt(squares)

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        event, end = rng.exponential(np.exp(-score)), rng.exponential(_CENSORING_MEAN, len(score))
        return np.minimum(event, end), {"family": cls.family, "status": (event <= end).astype(int)}

    @staticmethod
    def prediction_error(predicted: np.ndarray, truth: np.ndarray) -> float:
        """A hazard is known only up to a factor, so this counts the pairs in the wrong order."""
        from scipy.stats import kendalltau, rankdata

        ours, true = ((rankdata(values, method="min") - 1).sum() for values in (predicted, truth))
        if not ours or not true:
            return 0.5 if true else np.nan
        return float(1 - kendalltau(truth, predicted).statistic * np.sqrt(ours / true)) / 2
