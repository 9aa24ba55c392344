"""From a noiseless score to a response of each family."""

from typing import Any

import numpy as np

FAMILIES = ("gaussian", "binomial", "multinomial", "cox")
_CENSORING_MEAN = 2.5  # against a unit hazard, this censors 2 times in 7


def truth(family: str, score: np.ndarray) -> np.ndarray:
    """The mean, the class probabilities or the log relative hazard."""
    from scipy.special import expit, softmax

    if family == "multinomial":
        return softmax(np.outer(score, [-1.0, 0.0, 1.0]), axis=1)
    return expit(score) if family == "binomial" else score


def respond(
    family: str, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    """The response and the arguments that a model needs for it. Only numbers take the `noise`."""
    if family == "gaussian":
        return score + noise, {}
    if family == "binomial":
        return rng.binomial(1, truth(family, score)), {"family": family}
    if family == "multinomial":
        return rng.multinomial(1, truth(family, score)).argmax(axis=1), {"family": family}
    event = rng.exponential(np.exp(-score))
    censoring = rng.exponential(_CENSORING_MEAN, len(score))
    status = (event <= censoring).astype(int)
    return np.minimum(event, censoring), {"family": "cox", "status": status}
