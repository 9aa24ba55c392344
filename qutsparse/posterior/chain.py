"""One chain's state, and the moves that every likelihood shares."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .kernels.regression import Regression, empty_regression
from .kernels.slots import MOVES, Pool, Record, Slots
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


class Chain(ABC):
    """A likelihood supplies the cross-products, the exchange of terms and its own parameters.

    Attributes:
        terms: The model's terms, each with the place of its scale in `scales`.
        typical: The place of the typical scale.
        h_index: The place of h among the background's sizes.
        coef: The coefficients of the terms' columns, as columns x free outputs.
        adapting: Whether a chain may still tune its own moves, as it may only in the warm-up.
        moves: For each named move, how many were proposed and how many accepted.
    """

    coef: np.ndarray
    noise: float = 1.0
    adapting: bool = True
    least_thinning: int

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem = problem
        self.rng = rng
        self.terms = problem.start.copy()
        self.typical = min(1, len(problem.scales.values) - 1)
        self.scales = np.full(len(self.terms), self.typical)
        self.h_index = 0
        self.moves: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2, np.int64))

    @abstractmethod
    def exchange(self, offered: np.ndarray, pool: Pool, slots: Slots, record: Record) -> None:
        """Births, deaths and swaps among the dictionary's terms that a pool has `offered`."""

    @abstractmethod
    def update_parameters(self) -> None:
        """Draw `coef`, the noise, the background and its size, given the terms."""

    @abstractmethod
    def fit(self) -> Fit: ...

    @abstractmethod
    def as_least_squares(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Columns, responses and the rows' precisions that approximate the likelihood here."""

    @property
    def columns(self) -> np.ndarray:
        return self.problem.dictionary.columns_of(self.terms)

    @property
    def prior_variances(self) -> np.ndarray:
        """Those of the model's columns, over the noise's."""
        sizes = self.problem.dictionary.sizes[self.terms]
        return self.problem.scales.values[self.scales].repeat(sizes)

    @property
    def thinning(self) -> int:
        """The steps between two draws, which is enough to visit a good part of the slots."""
        return self.least_thinning + len(self.problem.start) // 2

    def sweep(self, chances: np.ndarray) -> np.ndarray:
        """Every move once. Returns the draws of the terms, each padded with -1."""
        draws = self._update_terms(chances)
        self.update_parameters()
        self._update_scales()
        return draws

    def _update_terms(self, chances: np.ndarray) -> np.ndarray:
        """Exchange terms within a random pool, which holds each with its chance, and the model's.

        Dividing a term's prior odds by that chance leaves the posterior as it is.
        """
        dictionary = self.problem.dictionary
        scales = self.problem.scales
        in_pool = self.rng.random(len(chances), np.float32) < chances
        in_pool[self.terms] = True
        offered = np.flatnonzero(in_pool)
        pool = Pool(
            starts=np.append(0, dictionary.sizes[offered].cumsum()),
            log_odds=dictionary.log_odds[offered] - np.log(chances[offered]),
            is_module=dictionary.is_module[offered],
            scales=scales.values,
            scale_chances=scales.given_typical[self.typical],
        )
        most = self.problem.most_terms
        slots = Slots(np.array([len(self.terms)]), *np.zeros((2, most), np.int64))
        slots.terms[: len(self.terms)] = np.searchsorted(offered, self.terms)
        slots.scales[: len(self.terms)] = self.scales
        record = Record(np.empty((DRAWS_PER_SWEEP, most), np.int64), np.zeros((4, 2), np.int64))

        self.exchange(offered, pool, slots, record)

        self.terms = offered[slots.terms[: slots.used[0]]]
        self.scales = slots.scales[: slots.used[0]]
        for move, counts in zip(MOVES, record.moves, strict=True):
            self.moves[move] += counts
        return np.append(offered, -1)[record.terms]

    def _update_scales(self) -> None:
        """Draw the typical scale and then each term's, given the coefficients."""
        scales = self.problem.scales
        sizes = self.problem.dictionary.sizes[self.terms]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        squares = np.bincount(owners, np.square(self.coef).sum(axis=1), len(sizes)) / self.noise
        counts = sizes * self.coef.shape[1]
        logs = -(squares[:, None] / scales.values + counts[:, None] * np.log(scales.values)) / 2
        likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))

        given_typical = np.log(likelihoods @ scales.given_typical.T).sum(axis=0)
        self.typical = int(self.draw(given_typical + np.log(scales.typical)))
        self.scales = self.draw(logs + np.log(scales.given_typical[self.typical]))

    def draw(self, log_weights: np.ndarray) -> np.ndarray:
        """A position along the last axis, by the largest of the weights with Gumbel noise."""
        return np.argmax(log_weights + self.rng.gumbel(size=log_weights.shape), axis=-1)

    def regression(self, weighted: np.ndarray, responses: int, pool: Pool) -> Regression:
        """An empty one, on the cross-products of the pool's columns and then the responses."""
        capacity = np.sort(np.diff(pool.starts))[-self.problem.most_terms :].sum()
        return empty_regression(np.asarray(weighted @ weighted.T, float), responses, int(capacity))
