"""One chain's state, and the moves that every likelihood shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..terms.priors import FIRST_BLOCK
from .kernels.pools import Offer, Pool, draw_pool, gather
from .kernels.regression import CrossProducts, Regression
from .kernels.scales import draw_scales
from .kernels.slots import MOVES, Record, Slots, enter_model
from .problem import Problem

DRAWS_PER_SWEEP = 16


@dataclass(frozen=True)
class Fit:
    """The coefficients at the end of a sweep, in the units of the problem's residual.

    Attributes:
        columns: The dictionary's columns that are in the model, which have the `coef`.
        h_index: The place of h among the background's sizes.
        hidden: The background along each of its axes, as axes x outputs.
        hidden_squares: The background's sum of squares.
        gradient: That of a likelihood's log in each row's sum of terms.
    """

    columns: np.ndarray
    coef: np.ndarray
    h_index: int
    hidden: np.ndarray
    hidden_squares: float
    gradient: np.ndarray | None = None


@dataclass(frozen=True)
class Sweep:
    """A pool of terms, with the cross-products of its columns and their `fit` on the model's."""

    pool: Pool
    products: CrossProducts
    fit: Regression


class Chain(ABC):
    """A likelihood supplies the cross-products, the exchange of terms and its own parameters.

    Attributes:
        values: The dictionary's columns, in rows whose `precisions` the background leaves apart.
        responses: Those that the terms are regressed on in the same rows, if there are any.
        terms: The model's terms, each with the place of its scale in `slots`.
        columns: Their columns in the dictionary.
        coef: The coefficients of those columns, as columns x free outputs.
        typical: The place of the typical scale.
        h_index: The place of h among the background's sizes.
        adapting: Whether a chain may still tune its own moves, as it may only in the warm-up.
        moves: For each of `MOVES`, how many were proposed and how many accepted.
    """

    values: np.ndarray
    responses: np.ndarray
    coef: np.ndarray
    noise: float = 1.0
    adapting: bool = True
    least_thinning: int

    def __init__(self, problem: Problem, stream: np.ndarray) -> None:
        dictionary = problem.dictionary
        scales = problem.scales
        self.problem = problem
        self.stream = stream
        self.terms = problem.start.copy()
        self.columns = dictionary.columns_of(self.terms)
        self.typical = min(1, len(scales.values) - 1)
        self.h_index = 0
        self.moves = np.zeros((len(MOVES), 2), np.int64)
        self.slots = Slots(
            used=np.array([len(self.terms)]),
            terms=np.zeros(problem.most_terms, np.int64),
            scales=np.full(problem.most_terms, self.typical),
            variances=scales.values,
            scale_chances=scales.given_typical[self.typical].copy(),
            by_class=np.empty(FIRST_BLOCK + 1 + dictionary.features.design.blocks.max()),
        )
        self._pool = Pool.room(len(dictionary), len(dictionary.columns))
        self._by_scale = np.empty((problem.most_terms + 1, len(scales.values)))

    @property
    @abstractmethod
    def precisions(self) -> np.ndarray:
        """Those of the rows of `values`, in the precision that the cross-products need."""

    @abstractmethod
    def exchange(self, sweep: Sweep, record: Record) -> None:
        """Births, deaths and swaps among the pool's terms."""

    @abstractmethod
    def update_parameters(self, sweep: Sweep) -> Fit:
        """Draw `coef`, the noise, the background and its size, given the terms."""

    @abstractmethod
    def working_response(self) -> np.ndarray:
        """The response of a least-squares fit on `values` that is like the likelihood here."""

    @property
    def scales(self) -> np.ndarray:
        return self.slots.variances[self.slots.scales[: len(self.terms)]]

    @property
    def thinning(self) -> int:
        """The steps between two draws, which is enough to visit a good part of the slots."""
        return self.least_thinning + len(self.problem.start) // 2

    def sweep(self, offer: Offer, draws: int = DRAWS_PER_SWEEP) -> tuple[np.ndarray, Fit]:
        """Every move once. Returns the draws of the terms, each padded with -1, and the fit."""
        slots = self.slots
        sweep = self._begin(offer)
        record = Record(np.empty((draws, len(slots.terms)), np.int64), self.thinning, self.moves)
        self.exchange(sweep, record)
        self.terms = sweep.pool.terms[slots.terms[: slots.used[0]]]
        self.columns = self.problem.dictionary.columns_of(self.terms)
        fit = self.update_parameters(sweep)
        self.typical = draw_scales(
            self.problem.scales,
            sweep.pool,
            slots,
            self.coef,
            self.noise,
            self._by_scale,
            self.stream,
        )
        return record.terms, fit

    def _begin(self, offer: Offer) -> Sweep:
        pool = self._pool.first(draw_pool(offer, self.terms, self._pool, self.stream))
        width = int(pool.starts[-1]) + len(self.responses)
        products = CrossProducts.room(width, self.precisions)
        fit = Regression.room(width, len(self.responses), min(self.problem.most_columns, width))
        gather(offer.starts, self.values, self.responses, pool, products.values)
        products.work_out_first(len(self.columns))
        enter_model(pool, self.slots, products, fit)
        return Sweep(pool, products, fit)
