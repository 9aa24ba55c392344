"""The posterior mean of the score, background included, as a function of the features."""

from dataclasses import replace

import numpy as np

from ..fitted.effects import AveragedEffect, NetworkEffect, RankEffect
from ..fitted.predictor import Average, ByArm, Predictor
from ..posterior.chain import Fit
from ..posterior.draws import Posterior
from ..posterior.likelihood import contrasts_of, unit_of
from ..terms.background import Background
from ..terms.base import Neuron, Slopes
from ..terms.features import Features
from .benefit import arm_inputs

# The ridge with which a kinship's background is regressed on the features, in mean eigenvalues.
_KINSHIP_RIDGE = 0.1


def average_of(posterior: Posterior) -> Average:
    """The model-averaged prediction. The intercept and covariates are refitted beside it."""
    problem = posterior.problem
    features = problem.dictionary.features
    design = features.design
    coef = np.zeros((len(problem.dictionary.columns), problem.response.free_outputs))
    for fit in posterior.fits:
        coef[fit.columns] += fit.coef / len(posterior.fits)
    u = _mean_background(posterior)

    response, center, scale = design.response.standardised()
    to_scores = scale * contrasts_of(response.outputs)
    if not response.least_squares:
        to_scores *= unit_of(problem) * _moderation(posterior, coef, u)
    slopes = problem.dictionary.slopes(coef @ to_scores)
    slopes.shapes[:, 0] += _carried_by_features(u, features, problem.background) @ to_scores
    effect = _effect(features, slopes)

    values = effect.on(design.matrix)
    by_arm = None
    if slopes.by_arm is not None and problem.dictionary.modifying is not None:
        by_arm = _by_arm(features, problem.dictionary.modifying, slopes.by_arm)
        values += by_arm.scores(design.held_out())
    response = replace(response, weights=problem.response.weights)
    rest = response.fit(design.nuisance, response.ridge + 1e-8, values / scale)
    offset = center + scale * rest.intercept
    gamma = scale * design.covariate_coef(rest.coef)
    scores = offset[:, None] + gamma @ design.nuisance[: gamma.shape[1]] + values
    inputs = design.inputs(np.arange(len(design.matrix)))
    return Average(Predictor(inputs, effect, offset, gamma, by_arm), scores)


def _by_arm(features: Features, modifying: Features, slopes: Slopes) -> ByArm:
    candidates = modifying.design
    inputs = candidates.inputs(np.arange(len(candidates.matrix)))
    outputs = slopes.linear.shape[1]
    effect = _effect(modifying, slopes)
    change = Predictor(inputs, effect, np.zeros(outputs), np.zeros((outputs, 0)))
    return ByArm(arm_inputs(features.design, candidates), change)


def _of_terms(posterior: Posterior, fit: Fit) -> np.ndarray:
    return fit.coef.T @ posterior.problem.dictionary.columns[fit.columns]


def _mean_background(posterior: Posterior) -> np.ndarray:
    """The posterior mean of the background u in each row, as outputs x n."""
    problem = posterior.problem
    background = problem.background
    mean = np.mean([fit.background_coef for fit in posterior.fits], axis=0).T @ background.axes
    if background.rest:
        beyond = np.zeros(mean.shape)
        for fit in posterior.fits:
            variance = background.sizes[fit.h_index] * background.rest * problem.power
            beyond += variance / (1 + variance) * (problem.residual - _of_terms(posterior, fit))
        beyond -= beyond @ background.axes.T @ background.axes
        mean += beyond / len(posterior.fits)
    return mean


def _moderation(posterior: Posterior, coef: np.ndarray, u: np.ndarray) -> float:
    """The factor, at most 1, by which the mean score is shrunk to calibrate class probabilities.

    It is fitted to approximate leave-one-out scores: the mean score, less the posterior variance
    times the row's mean gradient (Opper and Winther 2000). One variance serves for all the rows.
    """
    problem = posterior.problem
    response = problem.response
    if not response.classes:
        return 1.0
    features = problem.dictionary.features
    mean = coef.T @ problem.dictionary.columns + u
    axes = problem.background.axes
    spreads = []
    for fit in posterior.fits:
        draw = _of_terms(posterior, fit) + fit.background_coef.T @ axes
        # Variation along the mean itself moves no row to another class, so it is left out.
        along_mean = mean * np.vdot(draw, mean) / (np.vdot(mean, mean) or 1)
        spreads.append(np.mean((draw - along_mean) ** 2))
    variance = np.mean(spreads)
    gradient = np.mean([fit.gradient for fit in posterior.fits if fit.gradient is not None], axis=0)
    left_out = contrasts_of(response.outputs).T @ (mean - variance * gradient)
    left_out *= unit_of(problem) / features.root
    nuisance = features.design.nuisance
    base = response.fit(nuisance, response.ridge).scores(nuisance)
    return response.tempered(base, left_out, 0.0, 1.0)[1]


def _carried_by_features(u: np.ndarray, features: Features, given: Background) -> np.ndarray:
    """The minimum-norm slopes on the features that reproduce u, as columns x outputs.

    A user's kinship says nothing of new rows, so its background is also regressed on the features.
    """
    if not u.any():
        return np.zeros((len(features.ranked), len(u)))
    from_features = features.design.kinship is None
    background = given if from_features else Background.of_features(features)
    ridge = 0.0 if from_features else _KINSHIP_RIDGE
    along = u @ background.axes.T
    dual = along / (background.eigenvalues + ridge) @ background.axes
    if background.rest:
        dual += (u - along @ background.axes) / (background.rest + ridge)
    slopes = features.ranked.products(dual * features.root) / features.multiplicity[:, None]
    return slopes / background.divisor


def _effect(features: Features, slopes: Slopes) -> AveragedEffect:
    design = features.design
    outputs = slopes.linear.shape[1]
    curved = np.flatnonzero(slopes.shapes[:, 1:].any(axis=(1, 2)))
    wired, neurons = _network(slopes.neurons, outputs)
    on_ranks = RankEffect(
        scale=features.rank_scale,
        slopes=slopes.shapes[:, 0].T.copy(),
        pairs=np.array(list(slopes.products), np.int64).reshape(-1, 2),
        products=np.array(list(slopes.products.values())).reshape(-1, outputs).T.copy(),
    )
    return AveragedEffect(
        linear=slopes.linear.T.copy(),
        curved=curved,
        bends=slopes.shapes[curved, 1:].transpose(2, 0, 1).copy(),
        wired=wired,
        neurons=neurons,
        reach=(design.nobs / design.weights.min()) ** 0.5,
        on_ranks=on_ranks,
    )


def _network(neurons: list[Neuron], outputs: int) -> tuple[np.ndarray, NetworkEffect]:
    """The columns that the neurons read, and the neurons as one network on those."""
    wired = np.unique(np.concatenate([np.zeros(0, np.int64), *(own.columns for own in neurons)]))
    weights = np.zeros((len(neurons), len(wired)))
    for row, neuron in zip(weights, neurons, strict=True):
        np.add.at(row, np.searchsorted(wired, neuron.columns), neuron.weights)
    biases = np.array([neuron.bias for neuron in neurons], float)
    out = np.array([neuron.output for neuron in neurons]).reshape(-1, outputs).T
    return wired, NetworkEffect([(weights, biases), (out, np.zeros(outputs))], "softplus")
