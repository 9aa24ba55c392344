"""Moves that grow or rewire a fit, each with its expected fall in deviance.

That fall is the score statistic U' I^-1 U of the new terms, given the parameters already fitted.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np

from ..families.jacobian import Jacobian
from ..kernels.threads import thread_map
from .charges import Charges
from .directions import Direction, anchor_count, find_directions, find_waves, normalised
from .haystack import Haystack, largest
from .model import Candidate, Fit

Proposal = tuple[Candidate, float]  # a model, and its expected fall in deviance

# Of each kind, this many candidates are measured against the fit, and a few are put forward.
# Longer lists take longer, and the results hardly depend on them.
_SHORTLIST = 16
_PUT_FORWARD = 3
_NEEDLES_PUT_FORWARD = 2
_SWAPS_PUT_FORWARD = 2
# A new neuron is tried with its bend at these places, in sd, and at this sharpness.
_KNOTS = (0.0, -0.9, 0.9)
_SHARPNESS = 3.0
# A scan stands in for a neuron with sqrt(u^2 + this), which is cheaper. A wave's bends are sharper.
_ROUNDING = 0.2
_WAVE_ROUNDING = 0.05
# A cosine or a triple product gains nothing from one bend, so these sets of knots enter whole.
_WAVES = (-1.0, 1.0), (-1.0, 0.0, 1.0), (-1.35, -0.45, 0.45, 1.35)
_CROSSED = 5  # the strongest neurons, whose sums and differences fit nested functions
_LEAST_CROSSED_SD = 0.1  # below this, two neurons' directions have all but cancelled
_SMALL_CROSSED_WEIGHT = 0.05  # a weight below this share of the largest is left out
# This many of a needle's closest columns are tried in its place.
_NEIGHBOURS = 4
_LEAST_CORRELATION = 0.5  # less alike columns enter as needles of their own
_BLOCK_VALUES = 1 << 21  # bounds the memory of the candidates that are measured at once


def propose(charges: Charges, fit: Fit, *, wide: bool) -> Iterator[Proposal]:
    """Yield new needles, swaps, weights and neurons.

    A `wide` scan looks only for new neurons: among many more pairs of columns, several at once
    along one direction, and along the sums and differences of those that exist.
    """
    hay = charges.hay
    if not wide:
        yield from _needles(hay, charges, fit)
        yield from _swaps(hay, fit)
        if fit.model.neurons:
            yield from _weights(hay, charges, fit)
    if fit.model.neurons >= hay.most_neurons:
        return
    if not wide or anchor_count(hay, wide=True) > anchor_count(hay, wide=False):
        yield from _neurons(hay, charges, fit, find_directions(hay, fit, wide))
    if wide:
        yield from _waves(hay, fit)
        if 2 <= fit.model.neurons <= hay.most_neurons - 2:
            yield _crossing(hay, fit)


def _adjusted_information(
    hay: Haystack, fit: Fit, own: np.ndarray, shared: np.ndarray
) -> np.ndarray:
    """Each candidate's information given the fitted parameters: own - shared H^-1 shared'.

    `own` is the Hessian within a candidate's terms, `shared` that between them and the fitted
    parameters, and H that of the fit.
    """
    count, each, _ = own.shape
    adjusted = (shared @ fit.covariance).reshape(count, each, -1)
    guard = 1e-7 * own.max(axis=(1, 2), keepdims=True) + hay.response.ridge + 1e-12
    return own - adjusted @ shared.reshape(adjusted.shape).swapaxes(1, 2) + guard * np.eye(each)


def _score_and_information(
    hay: Haystack, fit: Fit, moves: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score and the adjusted information along each of `moves` (candidates x outputs x n)."""
    flat = moves.reshape(len(moves), -1)
    curved = hay.response.curved(fit.state.eta, flat)
    own = np.einsum("ci,ci->c", flat, curved)[:, None, None]
    shared = fit.jacobian.along(curved.reshape(moves.shape))
    information = _adjusted_information(hay, fit, own, shared)[:, 0, 0]
    return flat @ fit.state.gradient.ravel(), information


def _gains(hay: Haystack, fit: Fit, terms: np.ndarray) -> np.ndarray:
    """The score statistic for adding each candidate's terms (candidates x terms x n) to a fit."""
    count, each, n = terms.shape
    response = hay.response
    state = fit.state
    step = max(1, _BLOCK_VALUES // (2 * each * state.eta.size))
    if count > step:
        parts = [terms[k : k + step] for k in range(0, count, step)]
        return np.concatenate(thread_map(partial(_gains, hay, fit), parts, hay.threads))
    rows = terms.reshape(-1, n)
    if response.outputs == 1:
        curved = response.curved(state.eta, rows)
        own = terms @ curved.reshape(terms.shape).swapaxes(1, 2)
        shared = curved @ state.jacobian.T
    else:
        shared = response.gram(state.eta, Jacobian.of(rows, response.outputs), fit.jacobian)
        shared = shared.reshape(-1, count, each, len(fit.theta)).swapaxes(0, 1)
        own = response.own_grams(state.eta, terms)
        shared = shared.reshape(-1, len(fit.theta))
    score = (state.gradient @ terms.swapaxes(1, 2)).reshape(count, -1)
    information = _adjusted_information(hay, fit, own, shared)
    if score.shape[1] == 1:
        return score[:, 0] ** 2 / np.abs(information[:, 0, 0])
    return (score * np.linalg.solve(information, score[..., None])[..., 0]).sum(axis=1)


def _entry_prices(hay: Haystack, charges: Charges, model: Candidate) -> np.ndarray:
    """For each column, the charge for making its group a needle, which is 0 if it is one."""
    prices = charges.prices.needles.copy()
    prices[list(model.groups)] = 0
    return prices[hay.group_of] if hay.grouped else prices


def _needles(hay: Haystack, charges: Charges, fit: Fit) -> Iterator[Proposal]:
    """Propose a new needle with a linear term."""
    gradient = fit.state.gradient
    prices = charges.prices.needles
    scores = hay.scores(gradient / (np.linalg.norm(gradient) or 1.0)) / (prices + 1)
    scores[list(fit.model.groups)] = 0
    groups = largest(scores, _SHORTLIST)
    groups = groups[(scores[groups] > 0) & (hay.dofs[groups] <= charges.most_parameters)]
    if hay.grouped:
        blocks = [hay.matrix[hay.columns(g)][None] for g in groups]
    else:
        blocks = [hay.matrix[groups][:, None]] if len(groups) else []
    gains = np.concatenate([[], *(_gains(hay, fit, b) for b in blocks)])
    for k in largest(gains / fit.noise - prices[groups], _NEEDLES_PUT_FORWARD):
        yield fit.model.with_groups(hay, groups[[k]]), gains[k]


def _weights(hay: Haystack, charges: Charges, fit: Fit) -> Iterator[Proposal]:
    """Propose a further input for a neuron that exists."""
    model = fit.model
    state = fit.state
    slopes = fit.neuron_slopes
    centred = slopes - slopes.mean(axis=1, keepdims=True)
    probes = model.out.T @ normalised(state.gradient) * centred
    probes /= np.linalg.norm(probes, axis=1, keepdims=True) + 1e-300
    prices = _entry_prices(hay, charges, model)
    merits = np.square(hay.clipped.products(probes.astype(np.float32)).T) - prices / 2
    merits[:, model.columns] = np.where(model.weights != 0, -np.inf, merits[:, model.columns])
    picks = largest(merits.ravel(), _SHORTLIST)
    neurons, columns = np.divmod(picks[np.isfinite(merits.ravel()[picks])], len(hay.matrix))
    if not len(columns):
        return
    vectors = model.out.T[neurons, :, None] * (slopes[neurons] * hay.matrix[columns])[:, None]
    score, information = _score_and_information(hay, fit, vectors)
    gains = score**2 / np.abs(information)
    for k in largest(gains / fit.noise - prices[columns], _PUT_FORWARD):
        yield model.with_weight(hay, neurons[k], columns[k]), gains[k]


def _neurons(
    hay: Haystack, charges: Charges, fit: Fit, directions: list[Direction]
) -> Iterator[Proposal]:
    """Propose a new neuron along one of the `directions`, bent at the best of the knots."""
    if not directions:
        return
    gains = np.empty((len(_KNOTS), len(directions)))
    spreads = np.empty(len(directions))
    step = max(1, _BLOCK_VALUES // hay.n)
    for start in range(0, len(directions), step):
        part = slice(start, start + step)
        along = np.array([weights @ hay.matrix[columns] for columns, weights in directions[part]])
        spreads[part] = np.sqrt(np.einsum("ij,ij->i", along, along) / hay.n) + 1e-6
        along /= spreads[part, None]
        for k, knot in enumerate(_KNOTS):
            bend = np.sqrt((along - knot) ** 2 + (0.0 if hay.relu else _ROUNDING))
            bend -= along * (np.einsum("ij,ij->i", bend, along) / hay.n)[:, None]
            gains[k, part] = _gains(hay, fit, bend[:, None])
    prices = _entry_prices(hay, charges, fit.model) + 2 * charges.prices.further_weight + 2
    merits = gains.max(axis=0) / fit.noise - [prices[columns].sum() for columns, _ in directions]
    for d in largest(merits, _PUT_FORWARD).tolist():
        knot = _KNOTS[gains[:, d].argmax()]
        spread = float(spreads[d])
        columns, weights = directions[d]
        model = fit.model.with_neuron(hay, columns, weights, -knot * spread, _SHARPNESS / spread)
        yield model, gains[:, d].max()


def _waves(hay: Haystack, fit: Fit) -> Iterator[Proposal]:
    """Propose several neurons at once along one direction."""
    if not (directions := find_waves(hay, fit)):
        return
    along = np.array([weights @ hay.matrix[columns] for columns, weights in directions])
    spreads = along.std(axis=1) + 1e-6
    along = (along / spreads[:, None])[:, None]
    for knots in _WAVES[: max(hay.most_neurons - fit.model.neurons - 1, 0)]:
        terms = np.hstack(
            [along, np.sqrt((along - np.array(knots)[:, None]) ** 2 + _WAVE_ROUNDING)]
        )
        gains = _gains(hay, fit, terms)
        sizes = np.array([len(columns) for columns, _ in directions])
        for size in np.unique(sizes):
            d = int(np.where(sizes == size, gains, -np.inf).argmax())
            model = fit.model
            for knot in knots:
                bias = -knot * spreads[d]
                sharpness = 2 * _SHARPNESS / spreads[d]
                model = model.with_neuron(hay, *directions[d], bias, sharpness)
            yield model, gains[d]


def _crossing(hay: Haystack, fit: Fit) -> Proposal:
    """Propose neurons along both the sum and the difference of two neurons' directions."""
    model = fit.model
    strongest = largest(np.abs(model.out).max(axis=0), _CROSSED)
    pairs = model.weights[np.array(list(combinations(strongest, 2)))]
    rows = np.stack([pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]], axis=1)
    along = rows @ hay.matrix[model.columns]
    gains = _gains(hay, fit, np.abs(along))
    both_vary = along.std(axis=2).min(axis=1) > _LEAST_CROSSED_SD
    best = int(np.where(both_vary, gains, 0).argmax())
    for row in rows[best][along[best].std(axis=1) > _LEAST_CROSSED_SD]:
        wired = np.abs(row) > _SMALL_CROSSED_WEIGHT * np.abs(row).max()
        model = model.with_neuron(hay, model.columns[wired], row[wired], 0.0, 2 * _SHARPNESS)
    return model, gains[best]


def _swaps(hay: Haystack, fit: Fit) -> Iterator[Proposal]:
    """Propose a correlated column in all the roles of a needle."""
    model = fit.model
    if not len(model.columns):
        return
    needles = hay.adjusted.block(model.columns)
    correlations = hay.adjusted.products(needles / (hay.n - 1)).T.copy()
    correlations[:, model.columns] = 0
    if hay.grouped:
        lone = (np.diff(hay.starts) == 1)[hay.group_of]
        correlations *= lone & lone[model.columns, None]
    sizes = np.abs(correlations)
    pairs = [
        (place, column)
        for place in np.flatnonzero(sizes.max(axis=1) > _LEAST_CORRELATION)
        for column in largest(sizes[place], _NEIGHBOURS)
        if sizes[place, column] > _LEAST_CORRELATION
    ][: 1 + _BLOCK_VALUES // fit.state.eta.size]
    if not pairs:
        return
    places, columns = np.array(pairs).T
    signs = np.sign(correlations[places, columns])
    moves = signs[:, None] * hay.matrix[columns] - hay.matrix[model.columns[places]]
    through_neurons = (model.out[None] * model.weights.T[places, None]) @ fit.neuron_slopes
    vectors = (model.linear.T[places, :, None] + through_neurons) * moves[:, None]
    score, information = _score_and_information(hay, fit, vectors)
    gains = 2 * score - information  # a swap is a step of length 1, not of the best length
    for k in largest(gains, _SWAPS_PUT_FORWARD):
        yield model.swapped(hay, places[k], columns[k], signs[k]), gains[k]
