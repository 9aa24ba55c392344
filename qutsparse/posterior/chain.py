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

    They are conditional posterior means under least squares, and a draw under another likelihood.

    Attributes:
        columns: The dictionary's columns that are in the model, which have the `coef`.
        h_index: The index of h among the background's sizes.
        background_coef: The background u along each of its axes, as axes x outputs.
        background_squares: The background's sum of squares.
        gradient: The gradient of the log likelihood in each row's sum of terms, or None for least
            squares.
    """

    columns: np.ndarray
    coef: np.ndarray
    h_index: int
    background_coef: np.ndarray
    background_squares: float
    gradient: np.ndarray | None = None


@dataclass(frozen=True)
class Sweep:
    """A pool of terms, with the cross-products of its columns and their `fit` on the model's."""

    pool: Pool
    products: CrossProducts
    fit: Regression


class Chain(ABC):
    """One Markov chain. A subclass supplies the moves that depend on the likelihood.

    Attributes:
        values: The dictionary's columns, rotated so that the rows are independent once the
            background is integrated out. Those rows have the `precisions`.
        responses: The response in the same rows under least squares, and otherwise empty.
        terms: The model's terms. `slots` holds the index of each one's scale.
        columns: Their columns in the dictionary.
        coef: The coefficients of those columns, as columns x free outputs.
        noise: The variance sigma^2, which is drawn only under least squares.
        typical: The index of the typical scale.
        h_index: The index of h among the background's sizes.
        adapting: Whether the chain is in its warm-up, when it may tune its own moves.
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
        self._pool = Pool.allocate(len(dictionary), len(dictionary.columns))
        self._by_scale = np.empty((problem.most_terms + 1, len(scales.values)))

    @property
    @abstractmethod
    def precisions(self) -> np.ndarray:
        """The precision of each row of `values`. Its dtype is that of the cross-products."""

    @abstractmethod
    def exchange(self, sweep: Sweep, record: Record) -> None:
        """Make births, deaths and swaps among the pool's terms, and record the draws."""

    @abstractmethod
    def update_parameters(self, sweep: Sweep) -> Fit:
        """Draw `coef`, the noise, the background and its size, given the terms."""

    @abstractmethod
    def working_response(self) -> np.ndarray:
        """The response of the least-squares fit on `values` that approximates the likelihood."""

    @property
    def scales(self) -> np.ndarray:
        """The scale of each of the model's terms."""
        return self.slots.variances[self.slots.scales[: len(self.terms)]]

    @property
    def thinning(self) -> int:
        """The steps between two draws, which is enough to visit a good part of the slots."""
        return self.least_thinning + len(self.problem.start) // 2

    def sweep(self, offer: Offer, draws: int = DRAWS_PER_SWEEP) -> tuple[np.ndarray, Fit]:
        """Draw a pool, exchange terms within it, and then update the parameters and the scales.

        Returns the draws of the terms, each padded with -1, and the fit.
        """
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
        """Draw a pool, and regress its columns on the model's."""
        pool_size = draw_pool(offer, self.terms, self._pool, self.stream)
        pool = self._pool.first(pool_size)
        width = int(pool.starts[-1]) + len(self.responses)
        products = CrossProducts.allocate(width, self.precisions)
        capacity = min(self.problem.most_columns, width)
        fit = Regression.allocate(width, len(self.responses), capacity)
        gather(offer.starts, self.values, self.responses, pool, products.values)
        products.work_out_first(len(self.columns))
        enter_model(pool, self.slots, products, fit)
        return Sweep(pool, products, fit)
