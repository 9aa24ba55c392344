import numba
import numpy as np
import pytest
from scipy.special import expit

from qutsparse.design.arguments import DesignArguments
from qutsparse.design.build import build_design
from qutsparse.families import FAMILIES
from qutsparse.kernels.activation import soft_tail
from qutsparse.kernels.jit import OPTIONS
from qutsparse.search.haystack import Haystack
from qutsparse.search.model import Candidate, refit
from qutsparse.solvers.network.proximal import NetworkProblem
from qutsparse.solvers.network.starts import random_start

N, P = 40, 5


def draw(family, outcome, rng):
    xt = rng.standard_normal((P, N))
    y, options = outcome(family, np.abs(xt[0] - xt[1]) + xt[2] - 1, rng)
    options |= {"weights": rng.uniform(0.5, 1.5, N), "unpenalized": [P], "adjust": "linear"}
    X = np.column_stack([xt.T, rng.standard_normal(N)])
    design = build_design(y, X, DesignArguments(**options))
    return design, design.matrix[:], design.with_intercept, design.response


def differences(function, theta, step=1e-6):
    moves = step * np.eye(len(theta))
    return np.array([function(theta + e) - function(theta - e) for e in moves]) / (2 * step)


def test_the_polynomial_softplus_keeps_its_error_bound():

    compiled = numba.njit(**OPTIONS)(lambda size: soft_tail(size))
    sizes = np.concatenate([np.linspace(0, 45, 20_001), [1e-300, 1e3, 1e300]])
    tails, chances = np.array([compiled(size) for size in sizes]).T
    assert np.abs(tails - np.log1p(np.exp(-sizes))).max() < 1e-13
    assert np.abs(chances - expit(sizes)).max() < 1e-13


def published_loss(theta, widths, xt, fixed, response):
    """Equations 3 and 4 of the paper, written out."""
    values = xt
    for k, width in enumerate(widths):
        weights, theta = np.split(theta, [width * len(values)])
        weights = weights.reshape(width, -1)
        if k:
            weights = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        values = weights @ values
        if k < len(widths) - 1:
            share, theta = np.split(theta, [width])
            bias = values.min(axis=1) + share * np.ptp(values, axis=1)
            values = np.logaddexp(0, values + bias[:, None]) - np.log(2)
    values = values - np.average(values, 1, response.weights)[:, None]
    total = response.deviance(values + theta.reshape(len(values), -1) @ fixed)
    return np.sqrt(total) if response.least_squares else total / 2


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("hidden", [(3,), (4, 3), (4, 3, 2)])
def test_the_network_gradient_matches_finite_differences(family, hidden, outcome):
    rng = np.random.default_rng(len(hidden))
    design, xt, fixed, response = draw(family, outcome, rng)
    problem = NetworkProblem(
        design.matrix, fixed, response, np.arange(P + 1), np.ones(P), relu=False
    )
    head = rng.standard_normal((response.outputs, 2))
    point = random_start(problem, np.arange(P), hidden, head, rng)
    gradient = point.run(0.0, 0, 0.0)
    theta = np.concatenate([part.ravel() for layer in point.layers for part in layer])

    def loss(theta):
        return published_loss(theta, [*hidden, len(head)], xt, fixed, response)

    assert point.objective == pytest.approx(loss(theta), rel=1e-11)
    np.testing.assert_allclose(gradient, differences(loss, theta), atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_small_models_jacobian_matches_finite_differences(family, outcome):
    design, xt, fixed, response = draw(family, outcome, np.random.default_rng(3))
    hay = Haystack(design, 4, relu=False, threads=1)
    model = Candidate.empty(hay).with_neuron(hay, np.arange(2), np.array([1.0, -1.0]), 0.1, 2.0)
    fit = refit(hay, model.with_neuron(hay, np.array([2]), np.ones(1), 0.3, 1.0), steps=2)

    def scores(theta):
        outer, bias, log_s, weights = np.split(theta, fit.inner_start + np.array([0, 2, 4]))
        along = np.array([weights[:2] @ xt[:2] / np.hypot(*weights[:2]), xt[2]])
        s = np.exp(log_s)[:, None]
        bends = 2 * np.log(np.cosh(s * (along + bias[:, None]) / 2)) * (4 + s) / s**2
        return (outer.reshape(response.outputs, -1) @ np.vstack([fixed, xt[:3], bends])).ravel()

    np.testing.assert_allclose(fit.state.eta.ravel(), scores(fit.theta), atol=1e-9)
    whole = np.array([fit.jacobian.combined(unit).ravel() for unit in np.eye(len(fit.theta))])
    np.testing.assert_allclose(whole, differences(scores, fit.theta), atol=1e-6)
