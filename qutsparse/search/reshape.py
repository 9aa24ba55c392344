"""Fit a deeper or narrower network than the search's to the needles that it found."""

import math
from dataclasses import replace

import numpy as np

from ..kernels.activation import LOG2
from ..kernels.threads import thread_map
from ..matrix.dense import Dense
from ..solvers.network.proximal import Iterate, Layers, NetworkProblem
from ..solvers.network.starts import null_head, random_start
from .export import STRAIGHT_BIAS
from .haystack import Haystack
from .model import Fit

# The starts try both signs of an output weight, with and without the search's neurons.
_STARTS = 4
# Each descends for at most this many rounds of this many steps.
_ROUNDS = 6
_STEPS = 500
_TOLERANCE = 1e-9
# The response is scaled so that its noise is about 1, which lets softplus bend sharply enough.
_LARGEST_SCALE = 30.0
# A light penalty keeps separated classes finite and lets spare neurons die.
_LAM = 0.05


def reshape(
    hay: Haystack, fit: Fit, shallow: Layers, hidden: tuple[int, ...], seed: int
) -> tuple[Layers, np.ndarray]:
    """Fit layers within the widths `hidden`. Returns them and the coefficients of the covariates.

    The shallow network, passed straight through the later layers, stays if it has the better
    Bayesian information criterion.
    """
    model = fit.model
    gamma = model.coef[:, 1 : len(hay.fixed)]
    shallow_weights, _ = shallow[0]
    narrow_enough = len(shallow_weights) <= hidden[0] and len(gamma) <= min(hidden)
    if not model.groups or (narrow_enough and not model.neurons):
        return _passed_through(shallow, len(hidden), hay.relu), gamma
    scale = min(1 / math.sqrt(fit.noise), _LARGEST_SCALE)
    response = replace(hay.response, values=hay.response.values * scale)
    count = len(model.columns)
    needles = Dense(hay.matrix[model.columns])
    groups = np.arange(count + 1)
    problem = NetworkProblem(
        needles, hay.fixed, response, groups, np.ones(count), hay.relu, side=-1.0
    )
    head = null_head(problem)

    def train(start: int) -> Iterate:
        rng = np.random.default_rng([seed, start, 2])
        point = random_start(problem, np.arange(count), hidden, head, rng, (-1.0) ** start)
        if start % 4 < 2:
            seeds = np.stack([model.weights, -model.weights], axis=1).reshape(-1, count)
            first_weights, _ = point.layers[0]
            first_weights[: len(seeds)] = seeds[: hidden[0]] * scale / 2
        for _ in range(_ROUNDS):
            point.run(_LAM, _STEPS, _TOLERANCE)
            if point.settled:
                break
        return point

    points = thread_map(train, range(_STARTS), hay.threads)
    best = min(points, key=lambda point: point.objective)
    live, layers, own_gamma = best.export()
    live_weights, first_biases = layers[0]
    first = np.zeros((len(live_weights), count))
    first[:, live] = live_weights
    layers[0] = (first, first_biases)
    last_weights, last_biases = layers[-1]
    layers[-1] = (last_weights / scale, last_biases / scale)

    def bic(value: float, parameters: int) -> float:
        chi_square = hay.response.misfit_unit(hay.n) * hay.response.misfit(value, 1.0)
        return chi_square + parameters * math.log(hay.n)

    scores = best.last.units[best.last.rows[-2] :]  # the values of the last layer
    deviance = hay.response.deviance(scores / scale)
    size = sum(np.count_nonzero(part) for layer in layers for part in layer) + gamma.size
    if narrow_enough and bic(fit.deviance, len(fit.theta)) <= bic(deviance, int(size)):
        return _passed_through(shallow, len(hidden), hay.relu), gamma
    return layers, own_gamma / scale


def _passed_through(shallow: Layers, depth: int, relu: bool) -> Layers:
    """The shallow network with `depth` hidden layers, of which the later ones change nothing."""
    first, (weights, biases) = shallow
    identity = np.eye(len(biases))
    offset = np.full(len(biases), 0.0 if relu else LOG2)
    middle = [(identity, offset)] * (depth - 2)
    return [first, (weights, biases + STRAIGHT_BIAS), *middle, (identity, offset - STRAIGHT_BIAS)]
