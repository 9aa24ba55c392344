"""How well one run did."""

import numpy as np

from .methods import Selection
from .sample import Sample

MEASURES = (
    "exact_recovery",
    "true_positive_rate",
    "false_discovery_rate",
    "screening",
    "any_needle",
    "selected",
    "prediction_error",
    "seconds",
)


def score(selection: Selection, sample: Sample) -> dict[str, float]:
    """Every measure but the time. Unpenalised covariates count neither for nor against."""
    candidates = ~sample._mask(sample.arguments.get("unpenalized", ()))
    chosen = sample._mask(selection.support) & candidates
    true = sample.support & candidates
    found, selected, needles = int((chosen & true).sum()), int(chosen.sum()), int(true.sum())
    return {
        "exact_recovery": float(found == selected == needles),
        "true_positive_rate": found / needles if needles else np.nan,
        "false_discovery_rate": (selected - found) / max(selected, 1),
        "screening": float(found == needles),
        "any_needle": float(selected > 0),
        "selected": float(selected),
        "prediction_error": _prediction_error(selection, sample),
    }


def _prediction_error(selection: Selection, sample: Sample) -> float:
    if selection.predictions is None or sample.truth_new is None:
        return np.nan
    predicted = np.asarray(selection.predictions, dtype=float)
    truth = np.asarray(sample.truth_new, dtype=float)
    if predicted.ndim == 2 and truth.ndim == 1 and predicted.shape[1] <= 2:
        predicted = predicted[:, -1]  # of two classes, the second is the positive one
    if predicted.shape != truth.shape:
        raise ValueError(f"Predictions have shape {predicted.shape}; expected {truth.shape}.")
    if not np.isfinite(predicted).all():
        raise ValueError("Some predictions are not finite.")
    if sample.arguments.get("family") != "cox":
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))
    # A hazard is known only up to a factor, so count the pairs put in the wrong order.
    if np.ptp(truth) == 0:
        return np.nan
    if np.ptp(predicted) == 0:
        return 0.5
    from scipy.stats import kendalltau, rankdata

    def untied_pairs(values: np.ndarray) -> float:
        return float((rankdata(values, method="min") - 1).sum())

    tau = kendalltau(truth, predicted).statistic
    return float(1 - tau * np.sqrt(untied_pairs(predicted) / untied_pairs(truth))) / 2
