"""Find the correlated features that would fit nearly as well in a needle's place."""

import math
from collections.abc import Callable

import numpy as np

from ..design.design import Design
from ..families.newton import FAINT_RIDGE

# A stand-in is among the needle's closest features, and at least this correlated with it.
_CLOSEST = 10
_LEAST_CORRELATION = 0.7
# The data must be less than 100 times likelier with the needle than with its stand-in.
_DEVIANCE_MARGIN = 2 * math.log(100)
# A selection larger than this is a prediction rule, not a list of findings.
_MOST_NEEDLES = 50


def find_stand_ins(
    design: Design, used: np.ndarray, effect: Callable[[np.ndarray], np.ndarray]
) -> list[list[int]]:
    """For each column in `used`, those that can stand in for it, the best first."""
    matrix = design.matrix
    nuisance = design.nuisance
    response = design.response.standardised()[0]
    spare = design.nobs - len(used) - len(nuisance) - 2
    if len(used) > _MOST_NEEDLES or spare < 1:
        return [[] for _ in used]

    def misfit(values: np.ndarray) -> float:
        scores = effect(values)
        scores = scores - scores.mean(axis=1, keepdims=True)
        scores /= np.abs(scores).max() or 1.0
        fit = response.fit(np.vstack([scores, values, nuisance]), max(response.ridge, FAINT_RIDGE))
        return response.misfit_unit(spare) * response.misfit(max(fit.deviance, 1e-12), 1.0)

    correlations = matrix.products(matrix[used] * design.weights).T / (design.nobs - 1)
    correlations[:, used] = 0
    found = []
    limit = None
    for place, correlation in enumerate(correlations):
        close = np.flatnonzero(np.abs(correlation) >= _LEAST_CORRELATION)
        misfits = {}
        for other in close[np.argsort(-np.abs(correlation[close]), kind="stable")][:_CLOSEST]:
            swapped = matrix[used]
            if limit is None:  # the needles' own fit is needed only if some feature is close
                limit = misfit(swapped) + _DEVIANCE_MARGIN
            swapped[place] = np.sign(correlation[other]) * matrix[[other]][0]
            if (value := misfit(swapped)) < limit:
                misfits[int(other)] = value
        found.append(sorted(misfits, key=misfits.__getitem__))
    return found
