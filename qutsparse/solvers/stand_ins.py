"""Find the correlated features that would fit nearly as well in a needle's place."""

import math
from collections.abc import Callable

import numpy as np

from ..kernels.losses import GAUSSIAN, Target
from .glm import FAINT_RIDGE, fit_glm

# A stand-in is among the needle's closest features, and at least this correlated with it.
_CLOSEST, _LEAST_CORRELATION = 10, 0.7
# The data must be less than 100 times likelier with the needle than with its stand-in.
_DEVIANCE_MARGIN = 2 * math.log(100)
# A selection larger than this is a prediction rule, not a list of findings.
_MOST_NEEDLES = 50


def find_stand_ins(
    target: Target,
    xt: np.ndarray,
    zt: np.ndarray,
    used: np.ndarray,
    effect: Callable[[np.ndarray], np.ndarray],
) -> list[list[int]]:
    """For each row in `used`, the rows of `xt` that can stand in for it, the best first."""
    n = xt.shape[1]
    spare = n - len(used) - len(zt) - 2
    if len(used) > _MOST_NEEDLES or spare < 1:
        return [[] for _ in used]
    gaussian = target.family == GAUSSIAN

    def misfit(values: np.ndarray) -> float:
        scores = effect(values)
        scores = scores - scores.mean(axis=1, keepdims=True)
        scores /= np.abs(scores).max() or 1.0
        fit = fit_glm(target, np.vstack([scores, values, zt]), FAINT_RIDGE if gaussian else 0.01)
        return spare * math.log(max(fit.deviance, 1e-12)) if gaussian else fit.deviance

    correlations = (xt[used] * target.weights) @ xt.T / (n - 1)
    correlations[:, used] = 0
    found, limit = [], None
    for place, correlation in enumerate(correlations):
        close = np.flatnonzero(np.abs(correlation) >= _LEAST_CORRELATION)
        misfits = {}
        for other in close[np.argsort(-np.abs(correlation[close]), kind="stable")][:_CLOSEST]:
            swapped = xt[used]
            limit = misfit(swapped) + _DEVIANCE_MARGIN if limit is None else limit
            swapped[place] = np.sign(correlation[other]) * xt[other]
            if (value := misfit(swapped)) < limit:
                misfits[int(other)] = value
        found.append(sorted(misfits, key=misfits.__getitem__))
    return found
