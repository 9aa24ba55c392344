"""The sampler against every model written out, with every type of term and a background.

The references follow the formulas of docs/model.md, and share no code with the sampler.
"""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import betaln, expit, logsumexp, softmax
from scipy.stats import multivariate_t

import qutsparse as qs
from qutsparse.options import FitOptions
from qutsparse.posterior import pools, sampler
from qutsparse.posterior.likelihood import contrasts_of, unit_of
from qutsparse.posterior.problem import Problem
from qutsparse.terms import priors
from qutsparse.terms.background import Background
from qutsparse.terms.dictionary import Dictionary
from qutsparse.terms.features import Features
from qutsparse.terms.interactions import Neurons, Products
from qutsparse.terms.modules import Modules
from qutsparse.terms.single import CURVES, Lines, Shapes
from qutsparse.terms.units import Units


def problem_of(family, n, rank, power=1.0, blocks=False):
    """Seven terms that overlap: two lines, a group, a curve, a product, a neuron and a module."""
    rng = np.random.default_rng(3)
    X = rng.standard_normal((n, 8)) + rng.standard_normal((n, 1))
    score = 0.45 * X[:, 0] + 0.2 * X[:, 1] * X[:, 2] + 0.3 * X[:, 7]
    arguments = {"family": family, "unpenalized": [7], "adjust": "linear"}
    if family == "gaussian":
        y = score + rng.standard_normal(n) * (n / 40) ** 0.5
    elif family == "binomial":
        y = rng.binomial(1, expit(2 * score))
    elif family == "multinomial":
        y = rng.multinomial(1, softmax(np.outer(score, [-1.0, 0, 1]), axis=1)).argmax(axis=1)
    else:
        y = rng.poisson(np.exp(0.5 * score))
    groups = [0, 1, 2, 3, 3, 4, 5, 6]
    X = {"first": X[:, :1], "rest": X[:, 1:]} if blocks else X
    design = qs.SparseNetwork(y, X, groups=groups, **arguments).design
    features = Features(Units.of(design), np.sqrt(design.precisions))
    share = np.log([0.3])
    neuron = np.array([[0, 1]]), np.ones((1, 2)), np.array([[1.0, -1.0]]), np.zeros(1)
    kinds = [
        Lines(features, np.array([0, 1, 3]), share.repeat(3)),
        Shapes(features, np.array([0]), CURVES[:1], share),
        Products(features, np.array([[1, 2]]), share),
        Neurons(features, *neuron),
        Modules(features, np.arange(7), np.ones((1, 7)), share),
    ]
    dictionary = Dictionary(features, kinds)
    dictionary.log_odds[5] = -1.0  # so that the neuron is often in the model
    background = Background.of_features(features)
    background = background.truncated(rank) if family != "gaussian" else background
    sizes, chances = np.array([0, 0.05, 0.3]), np.array([0.5, 0.2, 0.3])
    background = replace(background, sizes=sizes, log_prior=np.log(chances))
    response = design.response.standardised()[0]
    residual = response.fit(design.nuisance).gradient / features.root
    problem = Problem(dictionary, background, response, residual, power, np.zeros(0, np.int64))
    chances = np.array([[0.8, 0.2], [0.3, 0.7]])
    vars(problem)["most_terms"] = len(dictionary)
    vars(problem)["scales"] = priors.Scales(np.array([0.1, 1.0]), np.array([0.6, 0.4]), chances)
    return problem


def every_model(problem):
    """Each set of terms with its log prior, and each choice of its scales with theirs."""
    dictionary, scales = problem.dictionary, problem.scales
    for flags in product([False, True], repeat=len(dictionary)):
        terms = np.flatnonzero(flags)
        modules, _, *blocks = np.bincount(dictionary.classes[terms], minlength=4)
        log_prior = dictionary.log_odds[terms].sum()
        log_prior += math.lgamma(1 + modules) + math.lgamma(1 + len(terms) - modules)
        if dictionary.features.design.blocks.any():  # the blocks' shares are integrated out
            log_prior += sum(blocks) * math.log(2) + betaln(1 + blocks[0], 1 + blocks[1])
        choices = []
        for places in product(range(2), repeat=len(terms)):
            chance = scales.typical @ scales.given_typical[:, list(places)].prod(axis=1)
            variances = scales.values[list(places)].repeat(dictionary.sizes[terms])
            choices.append((variances, math.log(chance)))
        columns = dictionary.columns[dictionary.columns_of(terms)].astype(float)
        yield flags, log_prior, columns, choices


def by_least_squares(problem, columns, choices, size):
    """The density of y, whose covariance is sigma^2 (I / power + h K + X' S X)."""
    background, y = problem.background, problem.residual[0]
    kinship = background.axes.T * background.eigenvalues @ background.axes
    base = np.eye(len(y)) / problem.power + size * kinship
    whitener = np.linalg.inv(np.linalg.cholesky(base))
    x, y = columns @ whitener.T, whitener @ y
    logs = []
    for variances, log_chance in choices:
        scaled = x * np.sqrt(variances)[:, None]
        inner = np.eye(len(x)) + scaled @ scaled.T
        squares = y @ y - (scaled @ y) @ np.linalg.solve(inner, scaled @ y)
        dof = problem.free_rows * problem.power
        logs.append(log_chance - (np.linalg.slogdet(inner)[1] + dof * np.log(squares)) / 2)
    return logsumexp(logs) + np.linalg.slogdet(whitener)[1]


def log_likelihoods(response, eta):
    """Of scores that come as draws x outputs x n."""
    y = response.values
    if response.family == "binomial":
        return (y * eta[:, 0] - np.logaddexp(0, eta[:, 0])).sum(axis=1)
    if response.family == "poisson":
        return (y * (eta[:, 0] + response.offset) - np.exp(eta[:, 0] + response.offset)).sum(axis=1)
    own = np.take_along_axis(eta, y.astype(int)[None, None], axis=1)[:, 0]
    return (own - np.log(np.exp(eta).sum(axis=1))).sum(axis=1)


def by_importance_sampling(problem, columns, choices, size):
    """The integral of the likelihood over the coefficients of the terms, axes and covariates."""
    features, background, response = (
        problem.dictionary.features,
        problem.background,
        problem.response,
    )
    unit, nuisance = unit_of(problem), features.design.nuisance
    contrasts = contrasts_of(response.outputs)
    axes = (background.axes * np.sqrt(size * background.eigenvalues)[:, None])[: 9 * (size > 0)]
    fixed = features.fixed * math.sqrt(20 * len(features.root)) / unit
    rows = np.vstack([columns, axes, fixed]) * unit / features.root
    jacobian = np.einsum("ai,ok->aoki", rows, contrasts).reshape(
        -1, response.outputs * rows.shape[1]
    )
    offset = response.fit(nuisance, response.ridge).scores(nuisance)
    priors_ = np.array([np.append(v, np.ones(len(rows) - len(v))) for v, _ in choices])
    priors_ = priors_.repeat(len(contrasts), axis=1)
    precision = 1 / priors_.mean(axis=0)

    def cost(theta):
        deviance, gradient = response.evaluate(offset + (theta @ jacobian).reshape(offset.shape))
        value = (deviance + precision @ theta**2) / 2
        return value, precision * theta - jacobian @ gradient.ravel()

    mode = minimize(cost, np.zeros(len(jacobian)), jac=True, method="L-BFGS-B").x
    eta = offset + (mode @ jacobian).reshape(offset.shape)
    curvature = response.curved(eta, jacobian) @ jacobian.T + np.diag(precision)
    proposal = multivariate_t(mode, np.linalg.inv(curvature), df=12, seed=0)
    draws = proposal.rvs(1000)
    log_priors = -(draws**2 @ (1 / priors_.T) + np.log(2 * np.pi * priors_).sum(axis=1)) / 2
    log_prior = logsumexp(log_priors + [chance for _, chance in choices], axis=1)
    etas = offset + (draws @ jacobian).reshape(-1, *offset.shape)
    return logsumexp(log_likelihoods(response, etas) + log_prior - proposal.logpdf(draws))


def exact(problem):
    """Each term's inclusion probability, and the probability of each h."""
    marginal = by_least_squares if problem.response.least_squares else by_importance_sampling
    background, flags, logs = problem.background, [], []
    for own, log_prior, columns, choices in every_model(problem):
        flags.append(own)
        each = [marginal(problem, columns, choices, size) for size in background.sizes]
        logs.append(log_prior + background.log_prior + each)
    chances = softmax(np.array(logs))
    return chances.sum(axis=1) @ np.array(flags), chances.sum(axis=0)


@pytest.mark.parametrize(
    ("family", "n", "power"),
    [
        ("gaussian", 12, 1.0),  # the background has an axis for nearly every row
        ("gaussian", 60, 0.7),  # the rows give way to their cross-products, in two blocks
        ("binomial", 40, 1.0),
        ("poisson", 40, 1.0),
        ("multinomial", 40, 1.0),
    ],
)
def test_the_draws_have_the_law_of_every_model_written_out(family, n, power, monkeypatch):
    problem = problem_of(family, n, rank=2, power=power, blocks=n == 60)
    monkeypatch.setattr(pools, "_POOL_COLUMNS", 6)  # so that a pool holds only some of the terms
    monkeypatch.setattr(pools, "_FEWEST_TERMS", 0)
    monkeypatch.setattr(
        sampler, "pool_chances", lambda own, terms, _: pools.pool_chances(own, terms, 0)
    )
    posterior = sampler.sample(problem, FitOptions(effort=80, progress=False))
    of_terms, of_sizes = exact(problem)
    sizes = np.bincount([fit.h_index for fit in posterior.fits], minlength=3) / len(posterior.fits)
    assert np.sum((of_terms > 0.05) & (of_terms < 0.95)) >= 4  # or there would be little to check
    assert posterior.held.mean(axis=0) == pytest.approx(of_terms, abs=0.03)
    assert sizes == pytest.approx(of_sizes, abs=0.05)
    assert set(posterior.acceptance) >= {"birth", "death", "swap", "redraw"}
