"""The mean of the posterior's predictions, background included."""

import numpy as np

from ..kernels.bends import bends_of
from ..results.effects import AveragedEffect, NetworkEffect
from ..results.selection import Average, Predictor
from .background import Spectrum, spectrum_of
from .chains import Posterior
from .fits import Fits, fits_of
from .terms import Dictionary

_DRAWS = 256  # more change no held-out loss
_FAINT = 1e-9
_CARRIED = 0.1  # the ridge, over the features' mean eigenvalue, with which they follow a kinship


def average_of(posterior: Posterior) -> Average:
    """Every family is least squares on its null gradient here. Its own likelihood then turns that
    prediction into a score, judged on rows that are left out in turn.
    """
    problem = posterior.problem
    dictionary, spectrum, y = problem.dictionary, problem.spectrum, problem.y
    assert spectrum is not None
    design, root = dictionary.design, dictionary.root
    which, terms, blocks = fits_of(posterior, _DRAWS)
    coef = np.zeros((len(terms.columns) + 1, len(y)))
    background = 0 * spectrum.rotate(y)
    errors = []
    for fits in blocks:
        np.add.at(coef, fits.places, fits.coef / _DRAWS)
        background += np.einsum("dki,di->ki", fits.residual, fits.variances) / _DRAWS
        errors.append(_left_out(fits, spectrum, dictionary))
    effect = _effect(dictionary, which, coef[:-1], _slopes(dictionary, spectrum, background))

    residuals, logs = (np.concatenate(part) for part in zip(*errors, strict=True))
    # Leaving a row out reweights the draws by how badly they predict it (Gelfand, Dey and Chang
    # 1992). The weights are truncated, as Ionides (2008) advises.
    weights = np.exp(logs - logs.max(axis=0))
    weights = np.minimum(weights, weights.mean(axis=0) * len(weights) ** 0.5)
    left_out = (y - np.einsum("dki,di->ki", residuals, weights) / weights.sum(axis=0)) / root

    response, center, scale = design.response.standardised()
    response = response.take(slice(None), problem.response.weights)
    null, values = response.fit(design.nuisance), effect.on(design.matrix)
    shift, slope = response.calibration(null.scores(design.nuisance), left_out)
    shared = np.linalg.lstsq((design.with_intercept * root).T, (values * root).T, rcond=None)[0].T
    offset = center + scale * (null.intercept + shift - slope * shared[:, 0])
    gamma = scale * design.covariate_coef(null.coef - slope * shared[:, 1:])
    inputs = design.inputs(np.arange(len(design.matrix)))
    scores = offset[:, None] + gamma @ design.nuisance[: gamma.shape[1]] + scale * slope * values
    return Average(Predictor(inputs, effect.times(scale * slope), offset, gamma), scores)


def _left_out(
    fits: Fits, spectrum: Spectrum, dictionary: Dictionary
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's residual in each draw's fit without it, and minus its log predictive density."""
    rank, precisions = len(spectrum.axes), 1 / (1 + fits.variances)
    diagonal = precisions[:, :rank] @ (squares := spectrum.axes**2)
    if spectrum.spare:
        diagonal += precisions[:, -1:] * (
            1 - squares.sum(axis=0) - (dictionary.fixed**2).sum(axis=0)
        )
    diagonal = np.maximum(diagonal - np.square(spectrum.restore(fits.spread)).sum(axis=1), _FAINT)
    residuals = spectrum.restore(fits.residual) / diagonal[:, None]
    variances = fits.noise[:, None] / diagonal
    free = dictionary.design.response.free_outputs
    return residuals, (np.square(residuals).sum(axis=1) / variances + free * np.log(variances)) / 2


def _slopes(dictionary: Dictionary, spectrum: Spectrum, background: np.ndarray) -> np.ndarray:
    """The least slopes on every column that give the background, which comes in rotated rows.

    A user's kinship says nothing of new rows, so its background too is carried by the features.
    """
    design = dictionary.design
    if design.kinship is not None:
        background, spectrum = spectrum.restore(background), spectrum_of(dictionary, None)
        background = spectrum.rotate(background)
    values = spectrum.eigenvalues
    ridge = (
        0.0
        if design.kinship is None
        else _CARRIED * np.average(values, weights=spectrum.dimensions)
    )
    dual = spectrum.restore(background * (values > 0) / np.maximum(values + ridge, 1e-300))
    return design.matrix.products(dual * dictionary.root).T


def _effect(
    dictionary: Dictionary, which: np.ndarray, coef: np.ndarray, linear: np.ndarray
) -> AveragedEffect:
    """`coef` is on the terms' orthogonal columns, which are mixtures of plain functions."""
    design, units, terms = dictionary.design, dictionary.units, dictionary.terms(which)
    source, shapes = dictionary.source[which], len(dictionary.shapes)

    def unmixed(plain: np.ndarray, places: np.ndarray) -> np.ndarray:
        basis = dictionary.cleared(plain)
        fitted = coef[places].swapaxes(-1, -2) @ terms.columns[places]
        gram = basis @ basis.swapaxes(-1, -2)
        gram += _FAINT * np.eye(gram.shape[-1]) * (1 + gram.max(axis=(-1, -2), keepdims=True))
        return np.linalg.solve(gram, basis @ fitted.swapaxes(-1, -2))

    lone = np.flatnonzero((source >= 0) & (units.widths[source.clip(0)] == 1))
    own, first = np.unique(source[lone], return_index=True)
    z = design.matrix[curved := units.first[own]]
    plain = np.concatenate([z[:, None], bends_of(z, shapes - 1)], axis=1)
    found = unmixed(plain, terms.first[lone[first], None] + np.arange(shapes))
    linear[:, curved] += found[:, 0].T
    wired, weights, biases, out = [], [], [], [np.zeros((0, len(linear)))]
    for place in np.setdiff1d(np.arange(len(which)), lone):
        places = terms.first[place] + np.arange(terms.size[place])
        if source[place] >= 0:
            columns = units.columns(source[[place]])
            linear[:, columns] += unmixed(design.matrix[columns], places).T
            continue
        joint, variant = dictionary.variants[-1 - source[place]]
        columns, signs = joint.columns[variant], joint.signs[variant]
        slopes, outer = np.split(unmixed(joint.values(design, variant), places), [len(columns)])
        np.add.at(linear.T, columns, slopes * signs[:, None])
        wired += [columns] * len(outer)
        weights += list(joint.weights * signs)
        biases += list(joint.biases)
        out.append(outer)
    inputs = np.unique(np.concatenate([np.zeros(0, np.int64), *wired]))
    first_layer = np.zeros((len(wired), len(inputs)))
    for row, columns, values in zip(first_layer, wired, weights, strict=True):
        np.add.at(row, np.searchsorted(inputs, columns), values)
    layers = [(first_layer, np.array(biases, float)), (np.vstack(out).T, np.zeros(len(linear)))]
    neurons, reach = NetworkEffect(layers, "softplus"), (design.nobs / design.weights.min()) ** 0.5
    return AveragedEffect(linear, curved, found[:, 1:].transpose(2, 0, 1), inputs, neurons, reach)
