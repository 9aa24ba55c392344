"""Run several chains until their probabilities are precise."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..fitted.confidence import UNSETTLED
from ..kernels.threads import stop_if_abandoned, thread_count, thread_map
from ..memory import require
from ..options import FitOptions
from ..progress import progress_bar
from .chain import Chain, Fit
from .draws import CHAINS, Posterior
from .kernels.random import stream_of
from .kernels.slots import MOVES
from .least_squares import LeastSquaresChain, Reduced
from .likelihood import LikelihoodChain, Rows
from .pools import conditional_chances, offer_of, pool_chances
from .problem import Problem

_WARM_UP = (3, 5)  # sweeps of each chain, after each of which the pools' chances are set again
_PRECISE = 0.02  # sampling ends when every probability has this standard error
_FIRST_SWEEPS = 10  # of each chain, before the errors are first checked
_USUAL_SWEEPS = 96  # the budget of each chain on small data
_PATIENCE = 3  # the budget is multiplied by this while the chains disagree
_ROWS_PER_COST = 400  # a sweep takes twice as long with this many rows as with none


def sample(
    problem: Problem, options: FitOptions, enough: Callable[[Posterior], bool] = lambda _: True
) -> Posterior:
    """Warm the chains up, and then extend them until they are precise or the budget is spent.

    Precise probabilities end the run early only if the draws are also `enough` for their purpose.
    Each chain has its own stream of random numbers, so the threads change nothing.
    """
    streams = [stream_of(options.seed, 1, k) for k in range(CHAINS)]
    chains: list[Chain]
    if problem.response.least_squares:
        data = Reduced.of(problem)
        chains = [LeastSquaresChain(problem, data, stream) for stream in streams]
    else:
        require(
            CHAINS * LikelihoodChain.workspace_bytes(problem),
            "The chains behind the findings",
            "That grows with the rows and the square of the classes. Fit fewer of either.",
        )
        rows = Rows.of(problem)
        chains = [LikelihoodChain(problem, rows, stream) for stream in streams]
    cost = 1 + chains[0].working_response().size / _ROWS_PER_COST
    usual = max(_USUAL_SWEEPS / cost, 3 * _FIRST_SWEEPS) * options.effort

    with progress_bar(0, "Findings", options.progress) as bar:
        bar.total = CHAINS * math.ceil(sum(_WARM_UP) + usual)
        run = _Run(chains, thread_count(options.n_jobs), bar)
        for sweeps in _WARM_UP:
            run.warm_up(math.ceil(sweeps * max(options.effort, 1) ** 0.5))
        run.extend(math.ceil(_FIRST_SWEEPS * options.effort))
        while True:
            posterior = run.posterior()
            error = max(own.errors.max() for own in (posterior, posterior.modifiers) if own)
            limit = usual * (1 if error <= UNSETTLED else _PATIENCE)
            if run.sweeps >= limit or (error <= _PRECISE and enough(posterior)):
                return posterior
            bar.total = bar.n + CHAINS * math.ceil(limit - run.sweeps)
            run.extend(math.ceil(min(run.sweeps, limit - run.sweeps, usual)))


class _Run:
    """The chains, with their draws so far.

    `inclusion_totals` adds up rough estimates of each term's inclusion probability, one or more
    from each round of sweeps. It sets how often the term is in a pool during the next round.
    """

    def __init__(self, chains: list[Chain], threads: int, bar: Any) -> None:
        self.chains = chains
        self.problem = chains[0].problem
        self.threads = threads
        self.bar = bar
        self.draws: list[list[np.ndarray]] = [[] for _ in chains]
        self.fits: list[Fit] = []
        dictionary = self.problem.dictionary
        no_pool = offer_of(np.zeros(len(dictionary)), dictionary)
        for chain in chains:
            chain.sweep(no_pool, draws=0)  # draws the other parameters, given the starting terms
        self.inclusion_totals = conditional_chances(chains[0]).astype(float)

    @property
    def sweeps(self) -> int:
        return len(self.draws[0])

    def warm_up(self, sweeps: int) -> None:
        self._advance(sweeps, adapting=True)
        self.inclusion_totals += sum(thread_map(conditional_chances, self.chains, self.threads))
        for chain in self.chains:
            chain.moves[:] = 0

    def extend(self, sweeps: int) -> None:
        results = self._advance(sweeps, adapting=False)
        for kept, (draws, fits) in zip(self.draws, results, strict=True):
            kept += draws
            self.fits += fits

    def _advance(self, sweeps: int, adapting: bool) -> list[tuple[list[np.ndarray], list[Fit]]]:
        dictionary = self.problem.dictionary
        chances = pool_chances(self.inclusion_totals, dictionary, len(self.problem.start))
        offer = offer_of(chances, dictionary)

        def advance(chain: Chain) -> tuple[list[np.ndarray], list[Fit]]:
            chain.adapting = adapting
            draws = []
            fits = []
            for _ in range(sweeps):
                stop_if_abandoned()
                terms, fit = chain.sweep(offer)
                draws.append(terms)
                fits.append(fit)
                self.bar.update()
            return draws, fits

        results = thread_map(advance, self.chains, self.threads)
        for draws, _ in results:
            terms = np.vstack(draws)
            counts = np.bincount(terms[terms >= 0], minlength=len(dictionary))
            self.inclusion_totals += counts / len(terms)
        return results

    def posterior(self) -> Posterior:
        moves = zip(MOVES, np.sum([chain.moves for chain in self.chains], axis=0), strict=True)
        acceptance = {move: float(taken / tried) for move, (tried, taken) in moves if tried}
        terms = np.vstack([draw for own in self.draws for draw in own])
        return Posterior(self.problem, terms, self.fits, acceptance)
