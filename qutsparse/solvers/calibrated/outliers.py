"""A response with its outliers pulled in, for a second search."""

import numpy as np

from ..huber import HUBER, NO_SPREAD, about_median
from .haystack import Haystack
from .model import Fit

# A response is calmed only if that is worth this many times as many rows.
_LEAST_EFFICIENCY = 1.25


def calmed(hay: Haystack, fit: Fit) -> Haystack | None:
    """The data with the outliers about this fit pulled in, or None if the tails are light."""
    root = np.sqrt(hay.target.weights)
    residual, spread = about_median((hay.target.y - fit.state.eta)[0] * root)
    if not hay.gaussian or spread < NO_SPREAD:
        return None
    limit = HUBER * spread
    clipped = np.clip(residual, -limit, limit) / np.mean(np.abs(residual) < limit)
    if residual.var() < _LEAST_EFFICIENCY * clipped.var():
        return None
    return hay.with_response(fit.state.eta + clipped / root)
