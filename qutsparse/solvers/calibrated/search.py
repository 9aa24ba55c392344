"""From a threshold to the needles: search, verify, and decide whether to report anything."""

from dataclasses import dataclass

import numpy as np

from .charges import Charges
from .climb import climb, prune
from .evidence import Passes, stands_alone, verify
from .haystack import Haystack
from .model import Fit, Model, refit
from .subsets import best_subset

FINAL_STEPS, FINAL_TOLERANCE = 200, 1e-7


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
    start, tried, agreeing = null, 1, 1
    if hay.gaussian and not hay.grouped:
        residual = null.state.gradient[0] / hay.target.weights
        columns, tried, agreeing = best_subset(hay, charges, residual, starts)
        start = refit(hay, null.model.with_groups(hay, columns))
    rivals = [start]
    if hay.most_neurons or start is null:
        rivals.append(climb(hay, charges, start))
    if given is not None:
        rivals.append(climb(hay, charges, prune(hay, charges, refit(hay, given))))
    rivals.sort(key=lambda fit: charges.score(fit.model, fit.deviance, among_rivals=True))

    fit, strengths = verify(hay, charges, rivals[0], passes)
    if leader[1] > 1 and not fit.model.groups:
        fit = refit(hay, null.model.with_groups(hay, np.array(leader[:1])))
        strengths = dict([leader])
    elif leader[1] <= 1 and fit.model.groups and not stands_alone(hay, charges, fit, null, alpha):
        fit, strengths = null, {}
    fit = refit(hay, fit.model, FINAL_STEPS, FINAL_TOLERANCE)
    return Finding(fit, charges.score(fit.model, fit.deviance), strengths, tried, agreeing)
