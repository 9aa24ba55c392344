"""How well one run did."""

import numpy as np

from ..baselines.sample import Sample, Selection
from ..families import FAMILIES

SHARES = ("exact_recovery", "true_positive_rate", "false_discovery_rate", "screening", "any_needle")
MEASURES = (*SHARES, "selected", "prediction_error", "seconds")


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
    return FAMILIES[sample.arguments.get("family", "gaussian")].prediction_error(predicted, truth)
