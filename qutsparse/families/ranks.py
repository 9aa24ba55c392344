"""How well one ordering of the rows agrees with another."""

import numpy as np


def somers_d(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Of the pairs that differ in `truth`, the share put in its order less the share reversed."""
    from scipy.stats import kendalltau, rankdata

    ours, true = ((rankdata(values, method="min") - 1).sum() for values in (predicted, truth))
    if not ours or not true:
        return 0.0 if true else np.nan
    return float(kendalltau(truth, predicted).statistic * np.sqrt(ours / true))
