"""Measures of fit, for the rows of a fit or for held-out ones."""

import numpy as np

# Pairs are compared in blocks of this many events, so that memory does not grow as n squared.
_EVENT_BLOCK = 256


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Class probabilities (classes x n) from one binomial score or one score for each class."""
    if len(scores) == 1:
        scores = np.vstack([np.zeros_like(scores), scores])
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def concordance(time: np.ndarray, status: np.ndarray, risk: np.ndarray) -> float:
    """Harrell's C: the share of comparable pairs in which the earlier event has the higher risk.

    Tied risks count a half. A censored time is later than an event at the same time.
    """
    events = np.flatnonzero(status)
    pairs = agreeing = 0.0
    for start in range(0, len(events), _EVENT_BLOCK):
        own = events[start : start + _EVENT_BLOCK, None]
        later = (time > time[own]) | ((time == time[own]) & (status == 0))
        pairs += later.sum()
        agreeing += (later & (risk < risk[own])).sum() + (later & (risk == risk[own])).sum() / 2
    return float(agreeing / pairs) if pairs else np.nan
