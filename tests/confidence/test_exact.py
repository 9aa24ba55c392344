"""The sampler against the sum over every model."""

from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, log_expit, logsumexp

import qutsparse as qs
from qutsparse.confidence import chains, priors


@pytest.fixture(autouse=True)
def long_chains(monkeypatch):
    monkeypatch.setattr(chains, "_PRECISE", 0.002)


def correlated(rng, n, p):
    X = rng.standard_normal((n, p)) + 1.5 * np.repeat(rng.standard_normal((n, p // 2)), 2, axis=1)
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


def every_model(n, p):
    """Each model's prior variances, with 0 for a feature that is out, and its log prior."""
    scales, typical, near = priors.scale_priors(n, False)
    if not np.ptp(scales):
        scales, typical, near = scales[:1], np.ones(1), np.eye(1)
    states = np.array(list(product(range(len(scales) + 1), repeat=p)))
    k = np.count_nonzero(states, axis=1)
    of_scales = typical @ np.hstack([np.ones((len(near), 1)), near])[:, states].prod(axis=2)
    log_prior = gammaln(k + 1) + k * np.log(priors.ODDS / p) + np.log(of_scales)
    return np.append(0, scales)[states], log_prior


def normal_evidence(X, y, variances, noise=None):
    """With a flat intercept, Jeffreys' prior on the noise, and this covariance of the rows."""
    n, roots = len(y), np.sqrt(variances)
    noise = np.eye(n) if noise is None else noise
    y, precision = y - y.mean(), np.linalg.inv(noise)
    gram = np.eye(X.shape[1]) + roots[:, :, None] * (X.T @ precision @ X) * roots[:, None]
    along = roots * (X.T @ precision @ y)
    left = y @ precision @ y - np.sum(along * np.linalg.solve(gram, along[..., None])[..., 0], 1)
    return -(np.linalg.slogdet(gram)[1] + np.linalg.slogdet(noise)[1] + (n - 1) * np.log(left)) / 2


def inclusion(variances, logs):
    return np.exp(logs - logsumexp(logs)) @ (variances > 0)


def one_scale(monkeypatch):
    """The sampler starts at the second scale, so it is given the same one twice."""
    same = np.ones(2), np.full(2, 0.5), np.full((2, 2), 0.5)
    monkeypatch.setattr(priors, "scale_priors", lambda *_: same)


@pytest.mark.parametrize(("p", "pool"), [(12, 500), (12, 5), (6, 500)])
def test_probabilities_are_those_of_exact_enumeration(p, pool, monkeypatch):
    """A dozen features with one scale, with and without a partial pool, and six with them all."""
    if p == 12:
        one_scale(monkeypatch)
    if pool < p:
        monkeypatch.setattr(chains, "_chances", lambda _, size: np.linspace(0.2, 0.8, len(size)))
    rng = np.random.default_rng(p)
    X = correlated(rng, 40, p)
    y = 0.7 * X[:, 0] - 0.5 * X[:, 4] + rng.uniform(-1.7, 1.7, 40)
    variances, log_prior = every_model(40, p)
    exact = inclusion(variances, log_prior + normal_evidence(X, y, variances))
    assert ((exact > 0.1) & (exact < 0.9)).sum() >= 2
    # These pools often leave out the best term, so the chains need longer.
    found = qs.SparseLinear(y, X).fit(effort=40 if pool < p else 4).features["probability"]
    np.testing.assert_allclose(found, exact, atol=0.015)


def test_a_kinship_is_summed_over_exactly(monkeypatch):
    one_scale(monkeypatch)
    rng, n = np.random.default_rng(1), 40
    X = correlated(rng, n, 6)
    shared = np.hstack([X[:, :1], rng.standard_normal((n, 5))])
    shared -= shared.mean(axis=0)
    y = shared @ np.full(6, 0.5) + 0.5 * X[:, 3] + rng.uniform(-1.7, 1.7, n)
    kinship, (variances, log_prior) = shared @ shared.T, every_model(n, 6)
    shapes = [np.linalg.matrix_power(kinship, power) for power in priors.BACKGROUND_POWERS]
    noises = [
        np.eye(n) + size * shape * (n - 1) / shape.trace()
        for size, shape in product(priors.BACKGROUND_SIZES, shapes)
    ]
    each = [normal_evidence(X, y, variances, noise) - np.log(len(noises)) for noise in noises]
    evidence = logsumexp([normal_evidence(X, y, variances), *each], axis=0)
    found = qs.SparseLinear(y, X, background=kinship).fit(effort=8).features["probability"]
    np.testing.assert_allclose(found, inclusion(variances, log_prior + evidence), atol=0.02)


def test_laplace_is_near_the_integral_for_two_classes(monkeypatch):
    one_scale(monkeypatch)
    rng, n = np.random.default_rng(2), 80
    X = correlated(rng, n, 2)
    y = 0.7 * X.sum(axis=1) + rng.logistic(size=n) > 0
    variances, log_prior = every_model(n, 2)
    nodes = np.linspace(-2, 3, 41)
    evidence = []
    for own in variances / y.var(ddof=1):
        grid = np.array(list(product(nodes, *(nodes if v else [0.0] for v in own))))
        spread, coef = own[own > 0], grid[:, 1:][:, own > 0]
        density = np.log(np.diff(nodes)[0] / np.sqrt(2 * np.pi * spread)) - coef**2 / spread / 2
        fit = log_expit((grid[:, :1] + grid[:, 1:] @ X.T) * (2 * y - 1)).sum(axis=1)
        evidence.append(logsumexp(fit + density.sum(axis=1)))
    found = qs.SparseLinear(y, X, family="binomial").fit(effort=4).features["probability"]
    np.testing.assert_allclose(found, inclusion(variances, log_prior + evidence), atol=0.02)
