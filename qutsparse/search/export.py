"""Write a fit as a plain network with one hidden layer."""

import math
from dataclasses import replace

import numpy as np

from ..kernels.activation import activate
from ..solvers.network.proximal import Layers
from .haystack import Haystack
from .model import Candidate, Fit, polish, refit

# With this bias a neuron never leaves the straight part of its activation.
STRAIGHT_BIAS = 1e4
# The chi-square that a bent feature's own linear term must gain, on average, to be kept.
_LINEAR_TERM_CHARGE = 4.0


def tie_slopes(hay: Haystack, fit: Fit) -> Fit:
    """The fit with tilted neurons in place of bends and free slopes, if that fits about as well.

    A tilted neuron is a plain softplus or ReLU unit, whose linear part is tied to its bend.
    """
    model = fit.model
    if not model.neurons or len(model.coef) > 1:
        return fit
    along = np.linalg.lstsq(model.weights.T, model.linear[0], rcond=None)[0]
    tilts = np.where(along * model.out[0] < 0, -1.0, 1.0)
    bends = np.vstack([model.biases, model.log_sharpness, tilts])
    allowed = _LINEAR_TERM_CHARGE * model.weights.any(axis=0).sum() * fit.noise
    tied = refit(hay, replace(model, bends=bends))
    if tied.deviance > fit.deviance + allowed:
        return fit
    return polish(hay, tied.model)


def as_layers(hay: Haystack, fit: Fit) -> Layers:
    """The fit as the (weights, biases) of a hidden layer and an output layer.

    The hidden layer holds the model's neurons, and then a straight neuron for each output that has
    a linear part left.
    """
    model = fit.model
    bias = model.biases
    sharpness = np.exp(model.log_sharpness)
    tilts = model.tilts
    out = model.out * (4 + sharpness) / sharpness**2
    if hay.relu:
        out = out * sharpness
        sharpness = np.ones(model.neurons)
    signed = np.where(tilts < 0, -sharpness, sharpness)
    weights = model.weights * signed[:, None]
    # The even part of the activation is twice the activation, less its input.
    linear = model.linear - (out * (tilts == 0)) @ weights
    sizes = np.linalg.norm(linear, axis=1)
    first = np.vstack([weights, linear[sizes > 0] / sizes[sizes > 0, None]])
    biases = np.append(bias * signed, np.full(len(first) - model.neurons, STRAIGHT_BIAS))
    last = np.hstack([2 * out, np.diag(sizes)[:, sizes > 0]])
    values, _ = activate(first @ hay.matrix[model.columns] + biases[:, None], hay.relu)
    less_covariates = fit.state.eta - model.coef[:, 1 : len(hay.fixed)] @ hay.fixed[1:]
    intercepts = (less_covariates - last @ values).mean(axis=1)
    return [(first, biases), (last, intercepts)]


def as_model(hay: Haystack, first: np.ndarray, biases: np.ndarray, most: int) -> Candidate:
    """A starting model made of the `most` largest weights of a first layer on all the columns."""
    cutoff = np.sort(np.abs(first), axis=None)[-min(max(most, 1), first.size)]
    kept = (np.abs(first) >= cutoff) & (first != 0) & (hay.matrix.squares > 0)
    model = Candidate.empty(hay).with_groups(hay, hay.group_of[kept.any(axis=0)])
    for row, wired, bias in zip(first, kept, biases, strict=True):
        straight = abs(bias) > math.sqrt(STRAIGHT_BIAS) * np.linalg.norm(row)
        if wired.any() and not straight and model.neurons < hay.most_neurons:
            model = model.with_neuron(hay, np.flatnonzero(wired), row[wired], bias, 1.0)
    return model
