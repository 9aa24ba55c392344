"""How well one run did."""

from typing import Any

import numpy as np

from ..baselines.sample import Sample, Selection
from ..design.containers import as_table
from ..design.groups import assign_groups
from ..families import FAMILIES

SHARES = ("exact_recovery", "true_positive_rate", "false_discovery_rate", "screening", "any_needle")
MEASURES = (*SHARES, "selected", "prediction_error", "seconds")
OF_FINDINGS = ("findings", "coverage", "power", "size")


def score(selection: Selection, sample: Sample) -> dict[str, float]:
    """Every measure but the time. Unpenalised covariates count neither for nor against."""
    candidates = ~_covariates(sample)
    chosen = sample._mask(selection.support) & candidates
    true = sample.support & candidates
    found = int((chosen & true).sum())
    selected = int(chosen.sum())
    needles = int(true.sum())
    return {
        "exact_recovery": float(found == selected == needles),
        "true_positive_rate": found / needles if needles else np.nan,
        "false_discovery_rate": (selected - found) / max(selected, 1),
        "screening": float(found == needles),
        "any_needle": float(selected > 0),
        "selected": float(selected),
        "prediction_error": _prediction_error(selection, sample),
    }


def score_findings(findings: Any, sample: Sample) -> dict[str, float]:
    """The number, coverage, power and median size of a run's findings (its credible sets).

    `findings` is a frame with `members`, or None for a method that gives no findings.
    """
    if findings is None:
        return dict.fromkeys(OF_FINDINGS, np.nan)
    sets = [set(map(str, own)) for own in findings["members"]]
    needles = set(sample.needles)
    if (groups := sample.arguments.get("groups")) is not None:
        needles = set(map(str, _groups_of(groups, sample)))
    covered = len(needles.intersection(set().union(*sets)))
    return {
        "findings": float(len(sets)),
        "coverage": sum(bool(own & needles) for own in sets) / len(sets) if sets else np.nan,
        "power": covered / len(needles) if needles else np.nan,
        "size": float(np.median(list(map(len, sets)))) if sets else np.nan,
    }


def _groups_of(groups: Any, sample: Sample) -> list[Any]:
    codes, names = assign_groups(groups, as_table(sample.X), np.flatnonzero(~_covariates(sample)))
    return [names[code] for code in codes[sample.support[~_covariates(sample)]]]


def _covariates(sample: Sample) -> np.ndarray:
    return sample._mask(sample.arguments.get("unpenalized", ()))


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
