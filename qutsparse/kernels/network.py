"""The constrained network's passes, and accelerated proximal descent on it.

The parameters are one vector. For each layer it holds the weights, row by row, and then a head.
A hidden layer's head is each neuron's t in [0, 1], which puts its bias at min + t * (max - min)
of its inputs, so that the bound moves with the weights. The last layer's head is each output's
coefficients of the rows of `fixed`. Rows after the first layer have unit norm.
"""

import math
from typing import NamedTuple

import numpy as np

from .activation import LOG2, soft_tail
from .jit import inner, kernel
from .losses import Target, deviance_gradient

RANGE, BIAS, MEAN = range(3)  # the columns of `Pass.ranges`


class Pass(NamedTuple):
    """A network's shape, its data and its scratch space. Build it with `make_pass`.

    `units` holds the input columns, then each layer's values; layer k starts at row `rows[k]` and
    its parameters at `offsets[k]`. `side` is 1 for the published bound on the biases, and -1 for
    its mirror image, which keeps each bend inside the data. `floor` is added to a Gaussian
    deviance, whose root has no gradient at zero.

    `extremes` holds the rows with each neuron's least and greatest input. `ranges` holds the range
    of those inputs and the neuron's bias, or for an output its mean before centring.
    """

    widths: np.ndarray
    rows: np.ndarray
    offsets: np.ndarray
    units: np.ndarray
    slopes: np.ndarray
    back: np.ndarray
    extremes: np.ndarray
    ranges: np.ndarray
    fixed: np.ndarray
    relu: bool
    side: float
    floor: float


def make_pass(
    inputs: np.ndarray, fixed: np.ndarray, widths: list[int], relu: bool, side: float, floor: float
) -> Pass:
    """`widths` runs from the first hidden layer to the outputs. `fixed[0]` is a row of ones."""
    sizes = [len(inputs), *widths]
    rows = [0]
    offsets = [0]
    for k, size in enumerate(sizes):
        rows.append(rows[-1] + size)
        if k:
            offsets.append(offsets[-1] + size * (sizes[k - 1] + (k < len(widths) or len(fixed))))
    units = np.empty((rows[-1], inputs.shape[1]))
    units[: len(inputs)] = inputs
    slopes, back = np.empty((2, *units.shape))
    shape = (np.array(sizes), np.array(rows), np.array(offsets))
    extremes = np.zeros((rows[-1], 2), np.int64)
    ranges = np.zeros((rows[-1], 3))
    return Pass(*shape, units, slopes, back, extremes, ranges, fixed, relu, side, floor)


@inner
def _weights(net: Pass, theta: np.ndarray, k: int) -> np.ndarray:
    start = net.offsets[k]
    height = net.widths[k + 1]
    width = net.widths[k]
    return theta[start : start + height * width].reshape(height, width)


@inner
def _activate(net: Pass, unit: int, t: float) -> None:
    """Turn a neuron's inputs into its values and slopes, with the bias that t sets."""
    value = net.units[unit]
    slope = net.slopes[unit]
    lowest = highest = 0
    low = high = value[0]
    for i in range(len(value)):
        if value[i] < low:
            low = value[i]
            lowest = i
        if value[i] > high:
            high = value[i]
            highest = i
    bias = net.side * (low + t * (high - low))
    net.extremes[unit, 0] = lowest
    net.extremes[unit, 1] = highest
    net.ranges[unit, RANGE] = high - low
    net.ranges[unit, BIAS] = bias
    if net.relu:
        for i in range(len(value)):
            u = value[i] + bias
            value[i], slope[i] = (u, 1.0) if u >= 0 else (0.0, 0.0)
    else:
        for i in range(len(value)):
            u = value[i] + bias
            tail, chance = soft_tail(abs(u))
            value[i] = 0.5 * (u + abs(u)) + tail - LOG2
            slope[i] = chance if u > 0 else 1.0 - chance


@inner
def _forward(net: Pass, target: Target, theta: np.ndarray) -> float:
    """The loss. The outputs' rows of `back` receive its gradient in the scores."""
    rows = net.rows
    last = len(net.widths) - 2
    w = target.weights
    n = len(w)
    for k in range(last + 1):
        below = net.units[rows[k] : rows[k + 1]]
        above = net.units[rows[k + 1] : rows[k + 2]]
        np.dot(_weights(net, theta, k), below, above)
        head = net.offsets[k] + len(above) * len(below)
        for j in range(len(above)):
            if k < last:
                _activate(net, rows[k + 1] + j, theta[head + j])
                continue
            # Centring the network's output keeps the intercept apart from the weights.
            score = above[j]
            mean = 0.0
            for i in range(n):
                mean += w[i] * score[i]
            net.ranges[rows[k + 1] + j, MEAN] = mean / n
            for c in range(len(net.fixed)):
                coefficient = theta[head + j * len(net.fixed) + c] - (mean / n if c == 0 else 0.0)
                for i in range(n):
                    score[i] += coefficient * net.fixed[c, i]
    back = net.back[rows[last + 1] :]
    deviance = deviance_gradient(target, net.units[rows[last + 1] :], back)
    loss = math.sqrt(deviance + net.floor) if target.least_squares else deviance / 2
    factor = -1.0 / loss if target.least_squares else -1.0
    for j in range(len(back)):
        for i in range(n):
            back[j, i] *= factor
    return loss


@inner
def _backward(net: Pass, w: np.ndarray, theta: np.ndarray, gradient: np.ndarray) -> None:
    """The gradient after `_forward`. `back` is left with it in each neuron's weighted input."""
    rows = net.rows
    last = len(net.widths) - 2
    n = len(w)
    for k in range(last, -1, -1):
        below = net.units[rows[k] : rows[k + 1]]
        above = net.back[rows[k + 1] : rows[k + 2]]
        head = net.offsets[k] + len(above) * len(below)
        for j in range(len(above)):
            back = above[j]
            unit = rows[k + 1] + j
            total = 0.0
            if k == last:
                for c in range(len(net.fixed) - 1, -1, -1):
                    total = 0.0
                    for i in range(n):
                        total += back[i] * net.fixed[c, i]
                    gradient[head + j * len(net.fixed) + c] = total
                for i in range(n):
                    back[i] -= w[i] * total / n
            else:
                slope = net.slopes[unit]
                for i in range(n):
                    back[i] *= slope[i]
                    total += back[i]
                gradient[head + j] = net.side * total * net.ranges[unit, RANGE]
                back[net.extremes[unit, 0]] += net.side * total * (1 - theta[head + j])
                back[net.extremes[unit, 1]] += net.side * total * theta[head + j]
        weights = _weights(net, theta, k)
        change = _weights(net, gradient, k)
        np.dot(above, below.T, change)
        if k == 0:
            break
        np.dot(weights.T, above, net.back[rows[k] : rows[k + 1]])
        for j in range(len(weights)):
            radial = 0.0
            for c in range(len(below)):
                radial += change[j, c] * weights[j, c]
            for c in range(len(below)):
                change[j, c] -= radial * weights[j, c]


@inner
def _project(net: Pass, theta: np.ndarray) -> None:
    """Restore the constraints: each t in [0, 1], and unit rows after the first layer."""
    last = len(net.widths) - 2
    for k in range(last + 1):
        weights = _weights(net, theta, k)
        head = net.offsets[k] + weights.size
        for j in range(len(weights)):
            if k < last:
                theta[head + j] = min(max(theta[head + j], 0.0), 1.0)
            if k > 0:
                norm = 0.0
                for c in range(weights.shape[1]):
                    norm += weights[j, c] * weights[j, c]
                for c in range(weights.shape[1]):
                    weights[j, c] = weights[j, c] / math.sqrt(norm) if norm > 0 else 1.0 * (c == 0)


@inner
def _shrink(weights: np.ndarray, starts: np.ndarray, lams: np.ndarray, step: float) -> float:
    """Apply the penalty's proximal map to the first layer, and return the penalty."""
    penalty = 0.0
    for j in range(len(weights)):
        row = weights[j]
        lam = lams[j]
        if len(lam) == len(row):
            for c in range(len(row)):
                size = max(abs(row[c]) - step * lam[c], 0.0)
                row[c] = math.copysign(size, row[c])
                penalty += lam[c] * size
            continue
        for g in range(len(lam)):
            norm = 0.0
            for c in range(starts[g], starts[g + 1]):
                norm += row[c] * row[c]
            size = max(math.sqrt(norm) - step * lam[g], 0.0)
            for c in range(starts[g], starts[g + 1]):
                row[c] = row[c] * size / math.sqrt(norm) if size > 0 else 0.0
            penalty += lam[g] * size
    return penalty


@inner
def _fill_metric(net: Pass, metric: np.ndarray) -> None:
    """Each parameter's curvature, roughly and relative to a first-layer weight's."""
    last = len(net.widths) - 2
    n = net.units.shape[1]
    for k in range(last + 1):
        spread = 1.0 if k == 0 else 1e-300
        for unit in range(net.rows[k], net.rows[k + 1] if k else 0):
            total = squares = 0.0
            for i in range(n):
                total += net.units[unit, i]
                squares += net.units[unit, i] * net.units[unit, i]
            spread = max(spread, squares / n - (total / n) ** 2)
        head = net.offsets[k] + net.widths[k + 1] * net.widths[k]
        for c in range(net.offsets[k], net.offsets[k + 1]):
            if c < head:
                metric[c] = spread
            elif k == last:
                metric[c] = 1.0
            else:
                metric[c] = 0.01 * net.ranges[net.rows[k + 1] + c - head, RANGE] ** 2 + 1e-300
        for c in range(net.offsets[k], net.offsets[k + 1]):
            # A block that does nothing yet, as at zero weights, must not take a huge step.
            metric[c] = metric[c] if metric[c] > 1e-24 else 1.0


@kernel
def descend(
    net: Pass,
    target: Target,
    theta: np.ndarray,
    starts: np.ndarray,
    lams: np.ndarray,
    step: float,
    steps: int,
    tolerance: float,
    gradient: np.ndarray,
) -> tuple[float, float, bool]:
    """Take up to `steps` steps of FISTA with backtracking and restarts, changing `theta` in place.

    The penalty is `lams[j, g]` times the norm of neuron j's weights on column group g. Returns the
    objective, the step size, and whether a step gained less than the share `tolerance` of the
    objective. `net` and `gradient` are left at `theta`.
    """
    size = len(theta)
    ahead = np.empty(size)
    trial = np.empty(size)
    metric = np.empty(size)
    _project(net, theta)
    loss = _forward(net, target, theta)
    objective = loss + _shrink(_weights(net, theta, 0), starts, lams, 0.0)
    _fill_metric(net, metric)
    momentum = 1.0
    settled = False
    for c in range(size):
        ahead[c] = theta[c]
    for _ in range(steps):
        _backward(net, target.weights, ahead, gradient)
        step *= 1.1
        value = moved = 0.0
        for _ in range(60):
            for c in range(size):
                trial[c] = ahead[c] - step * gradient[c] / metric[c]
            penalty = _shrink(_weights(net, trial, 0), starts, lams, step)
            _project(net, trial)
            slope = moved = 0.0
            for c in range(size):
                slope += gradient[c] * (trial[c] - ahead[c])
                moved += metric[c] * (trial[c] - ahead[c]) ** 2 / (2 * step)
            value = _forward(net, target, trial) + penalty
            if value - penalty <= loss + slope + moved + 1e-14 * loss:
                break
            step *= 0.5
        if not value <= objective:
            settled = momentum == 1.0
            momentum = 1.0
            for c in range(size):
                ahead[c] = theta[c]
        else:
            settled = max(moved, objective - value) <= tolerance * value
            following = (1 + math.sqrt(1 + 4 * momentum * momentum)) / 2
            for c in range(size):
                ahead[c] = trial[c] + (momentum - 1) / following * (trial[c] - theta[c])
                theta[c] = trial[c]
            _project(net, ahead)
            objective = value
            momentum = following
        if settled:
            break
        loss = _forward(net, target, ahead)
    _forward(net, target, theta)
    _backward(net, target.weights, theta, gradient)
    return objective, step, settled
