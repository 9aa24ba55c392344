"""A Markov chain over sets of terms.

A step takes out one term or none, scores every term of a pool in its place, and proposes one of
them or none in proportion. The exact evidence then accepts or refuses the proposal.

The pool is drawn afresh every few steps. It holds the model's terms, and each other term with its
own `chance`. Dividing a term's prior odds by that chance leaves the posterior exact, so the chances
decide only where the work goes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .evidence import extend_factor
from .jit import inner, kernel
from .pool import Data, Terms, evidence, make_pool, make_room, put, settle
from .scoring import exp_below_zero, f32, scores

# "None" is proposed within this many logs of the best term. If it never were, a term whose score
# overrates it could never come in, since the way back must be as open as the evidence says.
_NONE_WITHIN = 5.0


class Chain(NamedTuple):
    """A model: the first `length[0]` of `terms`, and their places among the prior's scales."""

    terms: np.ndarray
    scales: np.ndarray
    length: np.ndarray


class Draws(NamedTuple):
    """Models, one to a row. `terms` is padded with -1, and `noise` is a place among the roots."""

    terms: np.ndarray
    scales: np.ndarray
    noise: np.ndarray
    evidence: np.ndarray


@inner
def _pick(weights: np.ndarray, count: int, point: float) -> int:
    """Where the running sum of `weights` passes `point`, or -1 if it does not."""
    t = 0
    while t + 16 <= count:
        total = f32(0)
        for j in range(16):
            total += weights[np.uint64(t + j)]
        if total > point:
            break
        point, t = point - float(total), t + 16
    for j in range(t, count):
        point -= weights[j]
        if point < 0:
            return j
    return -1


@inner
def _draw_pool(chain: Chain, chance: np.ndarray, rng: Any) -> tuple[np.ndarray, np.ndarray]:
    """The pool's terms, and the places of the chain's among them."""
    place, chosen, count = np.zeros(len(chance), np.int64), np.empty(len(chance), np.int64), 0
    for a in range(chain.length[0]):
        place[chain.terms[a]] = -1
    for t in range(len(chance)):
        if place[t] < 0 or chance[t] >= 1 or rng.random() < chance[t]:
            chosen[count], place[t], count = t, count, count + 1
    held = np.zeros(len(chain.terms), np.int64)
    for a in range(chain.length[0]):
        held[a] = place[chain.terms[a]]
    return chosen[:count], held


@inner
def _draw_noise(terms: Terms, data: Data, chain: Chain, rng: Any) -> int:
    """The noise's covariance, given the chain's model."""
    (outputs, n), count, top, best = data.y.shape, 0, -np.inf, 0
    for a in range(chain.length[0]):
        count += terms.size[chain.terms[a]]
    rows, gram = np.empty((count + outputs, n)), np.empty((count + outputs, count + outputs))
    solved = np.empty((count, outputs))
    for noise in range(len(data.roots)):
        root, b, left = data.roots[noise], 0, 0.0
        for a in range(chain.length[0]):
            spread, first = math.sqrt(data.scales[chain.scales[a]]), terms.first[chain.terms[a]]
            for column in range(first, first + terms.size[chain.terms[a]]):
                for i in range(n):
                    rows[b, i] = spread * terms.columns[column, i] * root[i]
                b += 1
        for k in range(outputs):
            for i in range(n):
                rows[count + k, i] = data.y[k, i] * root[i]
        np.dot(rows, rows.T, gram)
        for a in range(count):
            gram[a, a] += 1
            for k in range(outputs):
                solved[a, k] = gram[count + k, a]
        value = data.root_logs[noise] - data.free * extend_factor(gram, solved, 0, count)
        for k in range(outputs):
            left += gram[count + k, count + k]
            for a in range(count):
                left -= solved[a, k] ** 2
        # The largest sum with a Gumbel variate is a draw.
        value -= 0.5 * data.rows * math.log(max(left, 1e-300))
        value -= math.log(-math.log(rng.random() + 1e-300))
        if value > top:
            top, best = value, noise
    return best


@inner
def _draw_typical(data: Data, scales: np.ndarray, count: int, spare: np.ndarray, rng: Any) -> int:
    """The typical scale, given the terms' own."""
    total = 0.0
    for typical in range(len(spare)):
        spare[typical] = data.typical_prior[typical]
        for a in range(count):
            spare[typical] *= data.scale_prior[typical, scales[a]]
        total += spare[typical]
    return max(_pick(spare, len(spare), rng.random() * total), 0)


@inner
def _propose(weights: np.ndarray, rest: int, wanted: np.ndarray, rng: Any) -> tuple[int, float]:
    """A term by its log weight, or -1 for none; and what was added to the log weight of none.

    `wanted` gains each term's chance.
    """
    # The prior odds of k + 1 terms against k carry a factor k + 1, and a step from k terms
    # takes out a given one, or none, with chance 1 / (k + 1).
    top = empty = f32(math.log((rest + 2) / (rest + 1) ** 2))
    for t in range(len(weights)):
        top = weights[t] if weights[t] > top else top
    raised = max(top - f32(_NONE_WITHIN) - empty, f32(0))
    total = exp_below_zero(empty + raised - top)
    for t in range(len(weights)):
        weights[t] = exp_below_zero(weights[t] - top)
        total += weights[t]
    share = f32(rest + 1) / total
    for t in range(len(weights)):
        wanted[t] += weights[t] * share
    return _pick(weights, len(weights), rng.random() * total), float(raised)


@kernel
def walk(
    terms: Terms,
    data: Data,
    glm: Any,
    chain: Chain,
    chance: np.ndarray,
    rng: Any,
    steps: int,
    thinning: int,
    draws: Draws,
    interest: np.ndarray,
) -> None:
    """Advance the chain until `draws` is full, with a new pool after every `steps`.

    `interest` gains each term's chance of being proposed, summed over the steps.
    """
    most, scales, spare = len(chain.terms), chain.scales, np.empty(len(data.scales))
    for first in range(0, len(draws.noise), steps // thinning):
        noise = _draw_noise(terms, data, chain, rng) if len(data.roots) > 1 else 0
        chosen, held = _draw_pool(chain, chance, rng)
        pool, work = make_pool(terms, chosen, data, noise, most)
        size, count, current = len(chosen), chain.length[0], 0.0
        offsets, weights, wanted = np.empty(size, f32), np.empty(size, f32), np.zeros(size, f32)
        for t in range(size):
            offsets[t] = terms.log_prior[chosen[t]] - math.log(chance[chosen[t]])
        for step in range(-1, steps):
            # The first step takes nothing out, and so gives the evidence of the model as it is.
            out = count if step < 0 else int(rng.random() * (count + 1))
            prior = data.scale_prior[_draw_typical(data, scales, count, spare, rng)]
            rest, old, stop = count, -1, 0
            if out < count:
                rest, old = count - 1, held[out]
                held[out], held[rest] = held[rest], old
                scales[out], scales[rest] = scales[rest], scales[out]
            make_room(pool, work)
            for a in range(rest):
                stop = put(pool, work, stop, held[a], data.scales[scales[a]])
            without = evidence(pool, work, data, glm, 0, stop)
            if old < 0:
                current = without
                settle(pool, work, glm, stop)
            if step >= 0 and rest < most:
                if old < 0:
                    scales[rest] = max(_pick(prior, len(prior), rng.random()), 0)
                guess = scores(pool, work, data, glm, stop, data.scales[scales[rest]])
                for t in range(size):
                    weights[t] = guess[t] + offsets[t]
                for a in range(rest):
                    weights[held[a]] = -np.inf
                new, none = _propose(weights, rest, wanted, rng)
                # Two Metropolis-Hastings moves: to the proposed term, then to a scale next to its.
                for move in range(2):
                    scale = scales[rest]
                    if move == 0:
                        ratio = guess[old] if old >= 0 else none
                        ratio -= guess[new] if new >= 0 else none
                        if new == old:
                            continue
                    else:
                        new, scale = old, scale + (1 if rng.random() < 0.5 else -1)
                        if old < 0 or not 0 <= scale < len(prior):
                            continue
                        ratio = math.log(prior[scale] / prior[scales[rest]])
                    value, end = without, 0
                    if new >= 0:
                        end = put(pool, work, stop, new, data.scales[scale])
                        value = evidence(pool, work, data, glm, stop, end)
                    if value - current + ratio > math.log(rng.random() + 1e-300):
                        old, scales[rest], current = new, scale, value
                        if new >= 0:
                            settle(pool, work, glm, end)
                held[rest], count = old, rest + (old >= 0)
            if step >= 0 and (step + 1) % thinning == 0:
                row = first + step // thinning
                draws.noise[row], draws.evidence[row] = noise, current + data.root_logs[noise]
                for a in range(most):
                    draws.terms[row, a] = chosen[held[a]] if a < count else -1
                    draws.scales[row, a] = scales[a]
        chain.length[0] = count
        for a in range(count):
            chain.terms[a] = chosen[held[a]]
        for t in range(size):
            interest[chosen[t]] += wanted[t]
