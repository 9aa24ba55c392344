"""From a threshold to the needles: search, verify, and decide whether to report anything."""

from dataclasses import dataclass, replace

import numpy as np

from .charges import Charges
from .climb import climb, prune
from .evidence import Passes, stands_alone, verify
from .haystack import Haystack
from .model import Fit, Model, polish, refit
from .outliers import calmed
from .subsets import best_subset


@dataclass(frozen=True)
class Finding:
    """`strengths` holds each group's evidence as a multiple of its charge, on a root scale."""

    fit: Fit
    score: float
    strengths: dict[int, float]
    starts: int
    agreeing: int


def find_needles(
    hay: Haystack,
    charges: Charges,
    null: Fit,
    *,
    leader: tuple[int, float],
    alpha: float,
    passes: Passes,
    starts: int | None = None,
    given: Model | None = None,
) -> Finding:
    """`leader` is the group with the largest statistic, and that statistic over the threshold."""
    found = _search(hay, charges, null, passes, starts, given)
    if (calm := calmed(hay, found.fit)) is not None:
        calm_null = refit(calm, null.model)
        calm_charges = replace(charges, hay=calm, null_deviance=calm_null.deviance)
        second = _search(calm, calm_charges, calm_null, passes, starts, found.fit.model)
        found = second if len(second.strengths) > len(found.strengths) else found
    model, strengths = found.fit.model, found.strengths
    if leader[1] > 1 and not model.groups:
        model, strengths = null.model.with_groups(hay, np.array(leader[:1])), dict([leader])
    elif leader[1] <= 1 and model.groups and not stands_alone(hay, charges, found.fit, null, alpha):
        model, strengths = null.model, {}
    fit = polish(hay, model)
    return replace(found, fit=fit, score=charges.score(model, fit.deviance), strengths=strengths)


def _search(
    hay: Haystack,
    charges: Charges,
    null: Fit,
    passes: Passes,
    starts: int | None,
    given: Model | None,
) -> Finding:
    start, tried, agreeing = null, 1, 1
    if hay.gaussian and not hay.grouped:
        residual = null.state.gradient[0] / hay.target.weights
        columns, tried, agreeing = best_subset(hay, charges, residual, starts)
        start = refit(hay, null.model.with_groups(hay, columns))
    rivals = [start]
    if hay.most_neurons or start is null:
        rivals.append(climb(hay, charges, start))
    if given is not None and given.neurons:
        rivals.append(climb(hay, charges, prune(hay, charges, refit(hay, given))))
    scores = [charges.score(fit.model, fit.deviance, among_rivals=True) for fit in rivals]
    fit, strengths = verify(hay, charges, rivals[int(np.argmin(scores))], passes)
    return Finding(fit, min(scores), strengths, tried, agreeing)
