"""How a sum of terms reaches a family's likelihood, and the state that its moves share."""

from typing import NamedTuple

import numpy as np

from ...kernels.jit import inner
from ...kernels.losses import Target


class Scores(NamedTuple):
    """A sum of terms s (free outputs x n) has the scores `offset + contrasts' s * row_scales`.

    The unit of s is the noise of a row under the covariates alone, as in least squares.

    Attributes:
        axes: The background's directions and then the covariates', one to a row.
    """

    target: Target
    offset: np.ndarray
    contrasts: np.ndarray
    row_scales: np.ndarray
    axes: np.ndarray


class Coefficients(NamedTuple):
    """The state of a chain under a likelihood.

    Attributes:
        of_terms: The coefficients of the model's columns, as columns x free outputs.
        of_axes: The coefficients of the axes, as free outputs x axes.
        eta: The family's scores that they give.
    """

    of_terms: np.ndarray
    of_axes: np.ndarray
    eta: np.ndarray


@inner
def gradient_in_sum(scores: Scores, gradient: np.ndarray, output: int, out: np.ndarray) -> None:
    """From the `gradient` in the scores to that in one output of s."""
    for i in range(len(out)):
        out[i] = 0.0
    for k in range(len(gradient)):
        contrast = scores.contrasts[output, k]
        for i in range(len(out)):
            out[i] += contrast * scores.row_scales[i] * gradient[k, i]
