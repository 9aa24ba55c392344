"""Probabilities as a summary words them."""

import numpy as np

from ..fitted.confidence import UNSETTLED, Confidence

_NEAREST_MISSES = 3


def chance(probability: float, error: float = 0.0) -> str:
    """Sampling never shows certainty. If the chains disagree, a range of two standard errors."""
    if error > UNSETTLED:
        return f"{max(probability - 2 * error, 0):.1f} to {min(probability + 2 * error, 1):.1f}"
    return (
        ">0.99" if probability > 0.99 else "<0.01" if probability < 0.01 else f"{probability:.2f}"
    )


def likeliest(confidence: Confidence) -> str:
    best = np.argsort(-confidence.probability, kind="stable")[:_NEAREST_MISSES]
    return ", ".join(
        f"{confidence.names[j]} ({chance(confidence.probability[j], confidence.errors[j])})"
        for j in best
        if confidence.probability[j] > 0
    )
