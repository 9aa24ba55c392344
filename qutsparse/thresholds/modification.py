"""The test of whether anything modifies a treatment's effect.

A feature's statistic is its product with the arms times the residuals. If nothing modifies the
effect, that product's sign is as likely either way in each row, whatever the main effects are and
however the noise varies. So the null flips the signs, where a permutation would undo both.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..design.design import Design
from ..design.treatment import candidates, centred_arms
from ..kernels.null import EUCLIDEAN
from ..matrix.ranks import on_ranks
from ..options import FitOptions
from .quantile import TIE, DualNorm, default_draws, simulate


@dataclass(frozen=True)
class SignFlips:
    """Draws of the `gradient`, with a random sign for each of the `units` that the rows form."""

    gradient: np.ndarray
    units: np.ndarray

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        signs = 2 * rng.integers(2, size=(count, self.units.max() + 1), dtype=np.int8) - 1
        return self.gradient.astype(np.float32)[:, None] * signs[:, self.units], np.ones(count)


def by_arm(design: Design, gradient: np.ndarray) -> np.ndarray:
    """The gradient in the effect of each arm, with the arms made uncorrelated."""
    _, sizes, arms = np.linalg.svd(centred_arms(design), full_matrices=False)
    return (arms[sizes > 1e-8, None] * gradient).reshape(-1, design.nobs)


def modification_p_value(design: Design, gradient: np.ndarray, options: FitOptions) -> float:
    """The family-wise p-value among the features and covariates, from a fit's `gradient`."""
    gradient = by_arm(design, gradient / (np.abs(gradient).max() or 1.0))
    if not gradient.any():
        return 1.0
    null = SignFlips(gradient, np.arange(design.nobs) if design.units is None else design.units)
    options = replace(options, draws=default_draws(options.alpha, np.inf), progress=False)
    draws = np.zeros(1)
    observed = 0.0
    for matrix in (design.matrix, candidates(design, np.zeros(0, int)).matrix):
        if len(matrix):  # one seed gives both the same signs
            norm = DualNorm(EUCLIDEAN, np.arange(len(matrix) + 1), np.ones(len(matrix)))
            own = simulate(on_ranks(matrix, design.weights), null, norm, options, gradient)
            draws = np.maximum(draws, own.draws)
            observed = max(observed, own.observed or 0.0)
    return float((1 + np.sum(draws >= observed * (1 - TIE))) / (1 + len(draws)))
