"""Move the background, the covariates and h under a family's own likelihood."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.jit import inner, lean_kernel, multiply
from ...kernels.losses import deviance_gradient
from .algebra import copy
from .random import accepts, by_weight, normal, uniform
from .scores import Scores, gradient_in_sum
from .slots import BACKGROUND, RESIZE

_LEAPFROGS = 4
_RESIZES = 4


class Prior(NamedTuple):
    """For each value of h, its prior probability and the prior variance along each axis."""

    chances: np.ndarray
    variances: np.ndarray


class Point(NamedTuple):
    """A value of the axes' coefficients, and the likelihood's gradient there.

    Attributes:
        of_terms: The sum of the terms, to which the background is added.
        axis_coef: The coefficients of the background and the covariates, as free outputs x axes.
        eta: The family's scores.
        in_scores: The gradient of the log likelihood in `eta`.
        gradient: Its gradient in the sum of the terms.
        slope: Its gradient in `axis_coef`.
    """

    of_terms: np.ndarray
    axis_coef: np.ndarray
    eta: np.ndarray
    in_scores: np.ndarray
    gradient: np.ndarray
    slope: np.ndarray

    @classmethod
    def at(cls, scores: Scores, of_terms: np.ndarray, axis_coef: np.ndarray) -> "Point":
        return cls(
            of_terms=of_terms,
            axis_coef=axis_coef.copy(),
            eta=np.empty(scores.offset.shape),
            in_scores=np.empty(scores.offset.shape),
            gradient=np.empty(of_terms.shape, np.float32),
            slope=np.empty(axis_coef.shape, np.float32),
        )


@lean_kernel
def evaluate(scores: Scores, point: Point) -> float:
    """Return the log likelihood, and fill in the point's scores and gradients.

    A chain calls it before any kernel does, so the same machine code serves every process.
    """
    outputs, classes = scores.contrasts.shape
    for k in range(classes):
        copy(point.eta[k], scores.offset[k])
    for output in range(outputs):
        in_rows = point.gradient[output]
        copy(point.slope[output], point.axis_coef[output])
        multiply(point.slope[output], scores.axes, in_rows)
        for k in range(classes):
            contrast = scores.contrasts[output, k]
            for i in range(len(in_rows)):
                total = point.of_terms[output, i] + in_rows[i]
                point.eta[k, i] += contrast * scores.row_scales[i] * total
    deviance = deviance_gradient(scores.target, point.eta, point.in_scores)
    for output in range(outputs):
        gradient_in_sum(scores, point.in_scores, output, point.gradient[output])
        multiply(scores.axes, point.gradient[output], point.slope[output])
    return -deviance / 2


@lean_kernel
def move_background(
    scores: Scores,
    prior: Prior,
    h_index: int,
    information: float,
    step_size: float,
    axis_coef: np.ndarray,
    point: Point,
    momentum: np.ndarray,
    moves: np.ndarray,
    stream: np.ndarray,
) -> tuple[int, bool]:
    """Make a Hamiltonian step for `axis_coef`, and then several Metropolis steps for h.

    The proposals for h come in turn from its prior and from its neighbours on the grid. The `point`
    starts and ends at `axis_coef`. Returns the new index of h, and whether the Hamiltonian step was
    accepted.
    """
    variances = prior.variances[h_index]
    accepted, value = _hamiltonian_step(
        scores, variances, information, step_size, axis_coef, point, momentum, stream
    )
    moves[BACKGROUND, 0] += 1
    moves[BACKGROUND, 1] += accepted

    for attempt in range(_RESIZES):
        if attempt % 2:
            other = h_index + (1 if uniform(stream) < 0.5 else -1)
        else:
            other = by_weight(stream, prior.chances)
        if other == h_index or not 0 <= other < len(prior.chances):
            continue
        log_ratio = _resize(
            prior, h_index, other, 1 / information, axis_coef, point.axis_coef, stream
        )
        if attempt % 2:
            log_ratio += math.log(prior.chances[other] / prior.chances[h_index])
        proposed = evaluate(scores, point)
        moves[RESIZE, 0] += 1
        if accepts(stream, log_ratio + proposed - value):
            moves[RESIZE, 1] += 1
            h_index = other
            value = proposed
            _copy_rows(axis_coef, point.axis_coef)
    _copy_rows(point.axis_coef, axis_coef)
    evaluate(scores, point)
    return h_index, accepted


@inner
def _copy_rows(target: np.ndarray, source: np.ndarray) -> None:
    for row in range(len(target)):
        copy(target[row], source[row])


@inner
def _hamiltonian_step(
    scores: Scores,
    variances: np.ndarray,
    information: float,
    step_size: float,
    axis_coef: np.ndarray,
    point: Point,
    momentum: np.ndarray,
    stream: np.ndarray,
) -> tuple[bool, float]:
    """Hamiltonian Monte Carlo (Neal 2011). Returns the acceptance, and the new log likelihood.

    Each coefficient's mass is its approximate posterior precision.
    """
    step_size *= 0.5 + 0.7 * uniform(stream)
    before = 0.0
    after = 0.0
    log_ratio = 0.0
    for step in range(_LEAPFROGS + 1):
        after = evaluate(scores, point)
        first = step == 0
        last = step == _LEAPFROGS
        before = after if first else before
        for output in range(len(axis_coef)):
            for axis in range(len(variances)):
                if variances[axis] == 0:
                    continue
                position = point.axis_coef[output, axis]
                spread = math.sqrt(variances[axis] / (1 + information * variances[axis]))
                force = spread * (point.slope[output, axis] - position / variances[axis])
                own = normal(stream) if first else momentum[output, axis]
                if first:
                    log_ratio += (own * own + position * position / variances[axis]) / 2
                own += step_size * force / (2 if first or last else 1)
                if last:
                    log_ratio -= (own * own + position * position / variances[axis]) / 2
                else:
                    point.axis_coef[output, axis] += step_size * spread * own
                momentum[output, axis] = own
    if not accepts(stream, log_ratio + after - before):
        return False, before
    _copy_rows(axis_coef, point.axis_coef)
    return True, after


@inner
def _resize(
    prior: Prior,
    h_index: int,
    other: int,
    noise: float,
    axis_coef: np.ndarray,
    out: np.ndarray,
    stream: np.ndarray,
) -> float:
    """Propose the background for another h, by the surrogate data of Murray and Adams (2010).

    Surrogate data are drawn about the background, with the variance `noise`. The proposal in `out`
    has the same standardised residual from its posterior given those data. Returns the log ratio of
    their marginal densities.
    """
    log_ratio = 0.0
    for axis in range(axis_coef.shape[1]):
        old_total = prior.variances[h_index, axis] + noise
        new_total = prior.variances[other, axis] + noise
        old_share = prior.variances[h_index, axis] / old_total
        new_share = prior.variances[other, axis] / new_total
        log_ratio += len(axis_coef) / 2 * math.log(old_total / new_total)
        for output in range(len(axis_coef)):
            surrogate = axis_coef[output, axis] + math.sqrt(noise) * normal(stream)
            log_ratio += surrogate * surrogate * (1 / old_total - 1 / new_total) / 2
            if old_share > 0:
                place = (axis_coef[output, axis] - old_share * surrogate) / math.sqrt(
                    old_share * noise
                )
            else:
                place = normal(stream)
            out[output, axis] = new_share * surrogate + math.sqrt(new_share * noise) * place
    return log_ratio
