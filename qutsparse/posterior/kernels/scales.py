"""The Gibbs step for the scales of the terms, given their coefficients."""

import math

import numpy as np

from ...kernels.coordinate import dot
from ...kernels.jit import inner, lean_kernel
from ...terms.priors import Scales
from .algebra import copy
from .pools import Pool, width
from .random import by_log_weight, by_weight
from .slots import Slots


@lean_kernel
def draw_scales(
    prior: Scales,
    pool: Pool,
    slots: Slots,
    coef: np.ndarray,
    noise: float,
    work: np.ndarray,
    stream: np.ndarray,
) -> int:
    """Draw the typical scale with the terms' own summed out, and then each term's given that.

    Returns the index of the typical scale. `coef` is columns x outputs. `work` is workspace, with a
    row for each slot and one more, and a column for each scale.
    """
    log_posterior = work[-1]
    for typical in range(len(log_posterior)):
        log_posterior[typical] = math.log(prior.typical[typical])
    first = 0
    for slot in range(slots.used[0]):
        count = width(pool, slots.terms[slot])
        _likelihoods(prior.values, coef[first : first + count], noise, work[slot])
        first += count
        for typical in range(len(log_posterior)):
            log_posterior[typical] += math.log(dot(work[slot], prior.given_typical[typical]))
    typical = by_log_weight(stream, log_posterior)

    copy(slots.scale_chances, prior.given_typical[typical])
    for slot in range(slots.used[0]):
        for scale in range(len(prior.values)):
            work[slot, scale] *= slots.scale_chances[scale]
        slots.scales[slot] = by_weight(stream, work[slot])
    return typical


@inner
def _likelihoods(scales: np.ndarray, coef: np.ndarray, noise: float, out: np.ndarray) -> None:
    """The normal density of a term's coefficients at each scale, over the largest of them."""
    squares = 0.0
    for column in range(len(coef)):
        squares += dot(coef[column], coef[column]) / noise
    largest = -np.inf
    for k in range(len(scales)):
        out[k] = -(squares / scales[k] + coef.size * math.log(scales[k])) / 2
        largest = max(largest, out[k])
    for k in range(len(scales)):
        out[k] = math.exp(out[k] - largest)
