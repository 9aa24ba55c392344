"""Probabilities as a summary words them."""

import numpy as np

from ..fitted.confidence import UNSETTLED, Confidence

_NEAREST_MISSES = 3


def chance(probability: float, error: float = 0.0) -> str:
    """A probability as text, never 0 or 1, since sampling cannot show certainty.

    If its Monte Carlo `error` is large, it is a range of two standard errors on each side.
    """
    if error > UNSETTLED:
        return f"{max(probability - 2 * error, 0):.1f} to {min(probability + 2 * error, 1):.1f}"
    if probability > 0.99:
        return ">0.99"
    if probability < 0.01:
        return "<0.01"
    return f"{probability:.2f}"


def likeliest(confidence: Confidence) -> str:
    """The few features with the highest inclusion probabilities, as text."""
    best = np.argsort(-confidence.probability, kind="stable")[:_NEAREST_MISSES]
    return ", ".join(
        f"{confidence.names[j]} ({chance(confidence.probability[j], confidence.errors[j])})"
        for j in best
        if confidence.probability[j] > 0
    )
