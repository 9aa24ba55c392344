"""How well scores predict held-out rows: accuracy with its interval, and calibration."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..design.design import Design
from ..families.prediction import Prediction

RULES = ("covariates", "needles", "average")
_GROUPS = 30  # the jackknife leaves out each of this many groups of rows in turn
_LARGEST_SLOPE = 20.0  # where classes separate, the best slope is infinite


@dataclass(frozen=True)
class Predicted:
    """One rule on the held-out rows.

    Attributes:
        scores: Outputs x n.
        ranked: The same, less any intercept that differs between folds.
        loss: The mean deviance.
    """

    scores: np.ndarray
    ranked: np.ndarray
    loss: float


@dataclass(frozen=True)
class Measures:
    """`gains` are those in accuracy over the covariates alone, each with its interval."""

    table: pd.DataFrame
    gains: pd.DataFrame
    accuracy_name: str


def measure(design: Design, rules: dict[str, Predicted]) -> Measures:
    """Each rule's loss, accuracy and calibration slope, with intervals by a grouped jackknife."""
    response = design.response
    ranking = next(iter(response.ranking(rules["average"].ranked)), None)
    groups = _jackknife_groups(design)
    count = groups.max() + 1

    def accuracies(rows: np.ndarray) -> list[float]:
        own = response.take(rows)
        if ranking:
            return [own.ranking(rule.ranked[:, rows])[ranking] for rule in rules.values()]
        total = max(own.fit(np.empty((0, len(rows)))).deviance, 1e-300)
        return [1 - own.deviance(rule.scores[:, rows]) / total for rule in rules.values()]

    accuracy = np.array(accuracies(np.arange(design.nobs)))
    with np.errstate(invalid="ignore", divide="ignore"):
        left_out = np.array([accuracies(np.flatnonzero(groups != k)) for k in range(count)])
    t = stdtrit(count - 1, 0.975)
    errors = _jackknife_error(left_out)
    if ranking:
        low, high = _share_interval(accuracy, errors, t, design.nobs)
    else:
        # What is left unexplained is a ratio of sums of squares, and is nearer normal in logs.
        unexplained = np.maximum(1 - accuracy, 1e-300)
        factor = np.exp(np.minimum(t * errors / unexplained, 50))
        low = 1 - unexplained * factor
        high = 1 - unexplained / factor

    index = pd.Index(list(rules), name="rule")
    columns = {
        "loss": [rule.loss for rule in rules.values()],
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "calibration_slope": [_calibration_slope(response, rule) for rule in rules.values()],
    }
    gain = accuracy - accuracy[0]
    half_width = t * _jackknife_error(left_out - left_out[:, :1])
    gains = pd.DataFrame({"gain": gain, "low": gain - half_width, "high": gain + half_width}, index)
    name = {"auc": "AUC", "concordance": "concordance", None: "R-squared"}[ranking]
    return Measures(pd.DataFrame(columns, index), gains.iloc[1:], name)


def _jackknife_groups(design: Design) -> np.ndarray:
    """Assign each row to a group at random. Clusters and matched sets stay whole."""
    units = np.arange(design.nobs) if design.units is None else design.units
    return np.random.default_rng(0).permutation(units.max() + 1)[units] % _GROUPS


def _jackknife_error(left_out: np.ndarray) -> np.ndarray:
    left_out = left_out[np.isfinite(left_out).all(axis=1)]
    return np.sqrt((len(left_out) - 1) * left_out.var(axis=0))


def _share_interval(share: np.ndarray, errors: np.ndarray, t: float, n: int) -> np.ndarray:
    """Wilson's interval, at the number of binomial trials that would give these standard errors.

    A perfect ranking has an error of 0, and is given n / 2 trials. If all the scores are tied, the
    interval has no width.
    """
    variances = share * (1 - share)
    trials = np.where(variances > 0, variances / np.maximum(errors**2, 1e-30), n / 2)
    middle = share + t**2 / (2 * trials)
    half_width = t * np.sqrt(variances / trials + t**2 / (4 * trials**2))
    return np.clip(np.array([middle - half_width, middle + half_width]) / (1 + t**2 / trials), 0, 1)


def _calibration_slope(response: Prediction, rule: Predicted) -> float:
    """The multiple of the scores that fits best. Below 1, the predictions are too extreme."""
    if np.ptp(rule.ranked, axis=1).max() < 1e-9 * (1 + np.abs(rule.scores).max()):
        return np.nan
    scores = rule.scores - rule.scores.mean(axis=1, keepdims=True)
    if len(scores) > 1:
        return response.tempered(np.zeros(scores.shape), scores, 0.0, _LARGEST_SLOPE)[1]
    spread = scores.std()
    slope = response.fit(scores / spread).coef[0, 0] / spread
    if not response.least_squares:
        slope = np.clip(slope, -_LARGEST_SLOPE, _LARGEST_SLOPE)
    return float(slope)
