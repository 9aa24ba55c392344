"""Run several chains until they agree."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..kernels.pool import Terms
from ..kernels.sampler import Chain, Draws, walk
from ..kernels.threads import stop_if_abandoned, thread_count, thread_map
from ..options import FitOptions
from ..progress import progress_bar
from ..results.confidence import UNSETTLED
from .problem import Problem
from .promise import promise
from .shortening import shortened

CHAINS = 8  # enough for their spread to measure the error. Half start from the search's needles.
# A pool has about this many columns, of which a share is spread evenly over the terms, and lasts
# this many steps. Twice or half of each mixes about as well in the same time.
_POOL_COLUMNS, _EVEN_SHARE, _POOL_STEPS = 500, 0.15, 128
_THINNING = 8
_WARM_UP = (1, 2)  # pools for each chain, after each of which the chances are set again
# Sampling ends when every probability has this error. Failing that, it ends after this many pools
# a chain on small data, or this many times as many if the chains still disagree.
_PRECISE, _USUAL_POOLS, _FEWEST_POOLS, _PATIENCE = 0.02, 64, 4, 4
_ROWS_PER_COST, _LIKELIHOOD_COST = 250, 3  # how a step's time grows, measured
_FAR_BEHIND = 10.0  # in logs; a chain this far behind another, with or without the prior, is lost
# At most this many values of the terms' columns are held, or made by rotation.
_MOST_VALUES, _MOST_PRODUCTS, _FEWEST_COLUMNS = 8e6, 4e9, 2000
# A survey takes blocks of this many values. Beyond the second, it takes the terms of most promise.
_BLOCK_VALUES, _MOST_SURVEYED = 2e6, 1e8


@dataclass(frozen=True)
class Posterior:
    """Each chain's `draws` in turn. `interest` says how often each term was wanted."""

    problem: Problem
    draws: Draws
    interest: np.ndarray

    @cached_property
    def visits(self) -> Any:
        """Draws x units, with a 1 where the unit matters in the draw."""
        terms, owners = self.draws.terms, self.problem.dictionary.owners
        ends = np.append(0, (terms >= 0).sum(axis=1).cumsum())
        held = csr_array(
            (np.ones(ends[-1]), terms[terms >= 0], ends), (len(terms), owners.shape[0])
        )
        visits = held @ owners
        visits.data[:] = 1
        return visits

    @cached_property
    def by_chain(self) -> np.ndarray:
        """Each unit's probability in each chain."""
        (count, units), visits = self.visits.shape, self.visits
        each = np.split(visits.indices, visits.indptr[count // CHAINS : -1 : count // CHAINS])
        return np.array([np.bincount(own, minlength=units) for own in each]) * CHAINS / count

    @property
    def errors(self) -> np.ndarray:
        return standard_error(self.by_chain.T)


def standard_error(shares: np.ndarray) -> np.ndarray:
    """That of the mean over the chains, which run along the last axis."""
    return shares.std(axis=-1, ddof=1) / math.sqrt(CHAINS)


def sample(
    problem: Problem,
    options: FitOptions,
    interest: np.ndarray | None = None,
    enough: Callable[[Posterior], bool] | None = None,
) -> Posterior:
    """`interest` is that of a similar posterior. Without `enough` there is one round of draws.

    Precise probabilities end the run early only if the draws are `enough` for their purpose.
    """
    sampler = _Sampler(problem, options)
    with progress_bar(None, "Findings", options.progress) as bar:
        sampler.shortlist(interest, bar)
        longer = problem.most_terms // 16 + 1
        for pools in _WARM_UP:
            warm = sampler.advance(pools * longer, bar)
        sampler.rescue(warm)
        usual = max(_USUAL_POOLS / sampler.cost, 2 * _FEWEST_POOLS * longer) * options.effort
        rounds, done, pools = [], 0, math.ceil(_FEWEST_POOLS * longer * options.effort)
        while True:
            rounds.append(sampler.advance(pools, bar))
            done += pools
            parts = (np.concatenate(part, axis=1) for part in zip(*rounds, strict=True))
            draws = Draws(*(part.reshape(-1, *part.shape[2:]) for part in parts))
            posterior = Posterior(problem, draws, sampler.interest)
            if enough is None:
                return posterior
            error = posterior.errors.max()
            spent = done >= usual * (1 if error <= UNSETTLED else _PATIENCE)
            if spent or (error <= _PRECISE and enough(posterior)):
                return posterior
            pools = math.ceil(min(done, usual - done) if done < usual else usual / 2)


class _Sampler:
    """The chains, on the terms at `which`. Each has its own stream, so threads change nothing."""

    which: np.ndarray
    terms: Terms

    def __init__(self, problem: Problem, options: FitOptions) -> None:
        self.problem, self.threads = problem, thread_count(options.n_jobs)
        self.data, self.glm = problem.likelihood()
        self.streams = [np.random.default_rng([options.seed, 1, k]) for k in range(CHAINS)]
        self.interest, self.chains = np.zeros(len(problem.dictionary)), []
        for k in range(CHAINS):
            terms, scales = np.zeros((2, problem.most_terms), np.int64)
            terms[: len(problem.start)] = problem.start
            self.chains.append(
                Chain(terms, scales + 1, np.array([len(problem.start) * (1 - k % 2)]))
            )

    @property
    def cost(self) -> float:
        outputs, n = min(self.data.y.shape, self.problem.y.shape)
        return (1 + n / _ROWS_PER_COST) * (_LIKELIHOOD_COST * outputs**2 if self.glm else 1)

    def shortlist(self, interest: np.ndarray | None, bar: Any) -> None:
        """Choose the terms to hold, and find out which are worth a place in most pools.

        If they are too many, a survey takes each block in turn and the most wanted are kept.
        """
        problem, size, n = self.problem, self.problem.dictionary.size, self.data.y.shape[1]
        room = min(_MOST_VALUES / n, _MOST_PRODUCTS / n**2 if problem.spectrum else math.inf)
        room = max(room, _FEWEST_COLUMNS, 4 * size[0])
        among = np.arange(len(size))
        if interest is None and size.sum() > max(_MOST_SURVEYED / n, room):
            among = _first(promise(problem), size, max(_MOST_SURVEYED / n, room))
        each = min(room, max(_BLOCK_VALUES / n, 4 * size[0]))
        blocks = np.split(among, np.flatnonzero(np.diff(size[among].cumsum() // each)) + 1)
        if interest is not None:
            self.interest += interest / interest.sum()
        elif size.sum() >= room:
            seed = int(self.streams[0].integers(2**63))

            def survey(place: int) -> tuple[np.ndarray, np.ndarray]:
                which = np.union1d(blocks[place], problem.start)
                stream = np.random.default_rng([seed, place])
                return which, self._survey(which, problem.terms(which), 0, stream)

            for which, wanted in thread_map(survey, range(len(blocks)), self.threads, bar.update):
                self.interest[which] = wanted
        self.which = np.union1d(_first(self.interest, size, room), problem.start)
        if self.glm:
            self.terms = problem.terms(self.which)
        else:
            self.terms, self.data = shortened(problem, self.which, self.data)
        if not self.interest.any():

            def whole(k: int) -> np.ndarray:
                return self._survey(self.which, self.terms, k, self.streams[k])

            self.interest[self.which] = sum(thread_map(whole, range(2), self.threads))

    def _survey(self, which: np.ndarray, terms: Terms, k: int, stream: Any) -> np.ndarray:
        """A few steps from a chain's start, with every term in the pool."""
        chain = Chain(*(part.copy() for part in self.chains[k]))
        steps = 4 * len(self.problem.start) + 8
        return self._walk(which, terms, chain, np.ones(len(which)), stream, 1, steps)[1]

    def _walk(
        self,
        which: np.ndarray,
        terms: Terms,
        chain: Chain,
        chance: np.ndarray,
        stream: Any,
        pools: int,
        steps: int,
    ) -> tuple[Draws, np.ndarray]:
        thinning = min(_THINNING, steps) if steps == _POOL_STEPS else steps
        wanted = np.zeros(len(which))
        each, most = steps // thinning, len(chain.terms)
        draws = Draws(
            *(np.empty((pools * each, most), kind) for kind in (np.int32, np.int8)),
            *(np.empty(pools * each, kind) for kind in (np.int8, float)),
        )
        chain.terms[:] = np.searchsorted(which, chain.terms)
        at_once = each * max(1, int(_USUAL_POOLS / 2 / self.cost))
        for first in range(0, pools * each, at_once):
            stop_if_abandoned()
            part = Draws(*(values[first : first + at_once] for values in draws))
            walk(terms, self.data, self.glm, chain, chance, stream, steps, thinning, part, wanted)
        chain.terms[:] = which.take(chain.terms, mode="clip")
        return draws._replace(terms=np.append(which, -1).astype(np.int32)[draws.terms]), wanted

    def advance(self, pools: int, bar: Any) -> Draws:
        """More draws, as chains x draws."""
        chance = _chances(self.interest[self.which], self.terms.size)

        def run(k: int) -> tuple[Draws, np.ndarray]:
            return self._walk(
                self.which, self.terms, self.chains[k], chance, self.streams[k], pools, _POOL_STEPS
            )

        draws, wanted = zip(*thread_map(run, range(CHAINS), self.threads, bar.update), strict=True)
        self.interest[self.which] += sum(wanted)
        return Draws(*map(np.array, zip(*draws, strict=True)))

    def rescue(self, draws: Draws) -> None:
        """Move the chains that are stuck far below the best one to where it is."""
        late = slice(draws.evidence.shape[1] // 2, None)
        log_prior = np.append(self.problem.dictionary.log_prior, 0)[draws.terms[:, late]]
        evidence = draws.evidence[:, late].mean(axis=1)
        whole = evidence + log_prior.sum(axis=2).mean(axis=1)
        best = int(whole.argmax())
        for k in np.flatnonzero(
            np.minimum(whole[best] - whole, evidence[best] - evidence) > _FAR_BEHIND
        ):
            self.chains[k] = Chain(*(part.copy() for part in self.chains[best]))


def _first(merit: np.ndarray, size: np.ndarray, room: float) -> np.ndarray:
    """The best terms that have this many columns between them, in their own order."""
    order = np.argsort(-merit, kind="stable")
    return np.sort(order[size[order].cumsum() <= room])


def _chances(interest: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Each term's chance of a place in a pool, which grows as the root of the interest in it."""
    weights, columns = np.sqrt(interest), max(_POOL_COLUMNS, 16 * size.mean())
    if size.sum() <= columns:
        return np.ones(len(size))
    weights = weights / (weights @ size) + _EVEN_SHARE / size.sum()
    factor = columns
    for _ in range(5):
        factor *= columns / (np.minimum(factor * weights, 1) @ size)
    return np.minimum(factor * weights, 1)
