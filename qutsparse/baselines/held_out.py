"""How well a rule predicts the rows that it did not see."""

import numpy as np

from ..design.design import Design
from ..errors import FitError
from ..models.cross_validation import HeldOutDeviance, mean_over_folds
from ..results.measures import concordance, probabilities
from .rule import Rule


def measure(rule: Rule, design: Design, held: np.ndarray) -> dict[str, float]:
    """The mean deviance of the rows flagged in `held`, and how well their scores rank them."""
    response, deviance = design.response, HeldOutDeviance(design, held)
    scores = rule.scores(design.held_out(deviance.rows))
    if not np.isfinite(scores).all():
        raise FitError("some of its predictions are not finite.")
    found = {"error": deviance(scores) / design.weights[held].sum()}
    if response.status is not None:
        found["concordance"] = concordance(
            response.values[held], response.status[held], scores[0, held]
        )
    elif response.classes:
        found["auc"] = _auc(response.values[held], scores, design.weights[held])
    return found


def _auc(codes: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    """The area under the ROC curve; beyond two classes, the mean of each against the rest."""
    from sklearn.metrics import roc_auc_score

    present = np.unique(codes).astype(int)
    if len(present) < 2:
        return np.nan
    if len(scores) == 1:
        return float(roc_auc_score(codes, scores[0], sample_weight=weights))
    chances = probabilities(scores)
    areas = [roc_auc_score(codes == k, chances[k], sample_weight=weights) for k in present]
    return float(np.mean(areas))


def summarise(folds: list[dict[str, float]], weights: np.ndarray) -> dict[str, float]:
    """Each measure's mean over the folds that define it, and the standard error.

    Ranks are compared within a fold. Pooled over folds, a rule with no needles would rank rows
    by their fold's intercept, and score below a half.
    """
    summary = {}
    for name in folds[0]:
        values = np.array([fold[name] for fold in folds])
        known = ~np.isnan(values)
        pair = mean_over_folds(values[known], weights[known]) if known.sum() > 1 else [np.nan] * 2
        summary[name], summary[f"{name}_se"] = map(float, pair)
    return summary
