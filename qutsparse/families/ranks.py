"""How well one ordering of the rows agrees with another."""

import numpy as np


def somers_d(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Somers' D: (concordant - discordant pairs) / the pairs that differ in `truth`."""
    from scipy.stats import kendalltau, rankdata

    # The number of pairs that are not tied in each.
    predicted_pairs = (rankdata(predicted, method="min") - 1).sum()
    true_pairs = (rankdata(truth, method="min") - 1).sum()
    if not predicted_pairs or not true_pairs:
        return 0.0 if true_pairs else np.nan
    return float(kendalltau(truth, predicted).statistic * np.sqrt(predicted_pairs / true_pairs))
