"""A response with its outliers pulled in, for a second search."""

import numpy as np

from ..huber import HUBER, NO_SPREAD, about_median
from .haystack import Haystack
from .model import Fit, refit

# A response is calmed only if that is worth this many times as many rows.
_LEAST_EFFICIENCY = 1.25
_CALMINGS = 2


def calmed(hay: Haystack, fit: Fit) -> Haystack | None:
    """The data with the outliers about this fit pulled in, or None if the tails are light."""
    root, calm = np.sqrt(hay.target.weights), None
    for _ in range(_CALMINGS if hay.gaussian else 0):
        residual, spread = about_median((hay.target.y - fit.state.eta)[0] * root)
        if spread < NO_SPREAD:
            break
        limit = HUBER * spread
        clipped = np.clip(residual, -limit, limit) / np.mean(np.abs(residual) < limit)
        if calm is None and residual.var() < _LEAST_EFFICIENCY * clipped.var():
            break
        calm = hay.with_response(fit.state.eta + clipped / root)
        fit = refit(calm, fit.model)
    return calm
