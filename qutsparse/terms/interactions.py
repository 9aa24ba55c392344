"""Terms of several features: products of two, and the neurons of the search.

Each comes in variants, with a correlated feature in the place of an input. Without them, an input
that the search happened to choose would have no rival, and would seem certain.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..fitted.confidence import PURITY, Start
from ..kernels.activation import activate
from ..search.haystack import largest
from . import priors
from .base import Neuron, Slopes, Terms
from .features import Features
from .single import rests_on_several_rows
from .units import Units

_SUBSTITUTES = 40  # each input is replaced in turn by this many of its most correlated features
_COMBINATIONS = 64  # several inputs are replaced at once in at most this many ways

Input = tuple[int, int]  # a column of the design, and its sign


@dataclass(frozen=True)
class Products(Terms):
    """For each of `pairs`, the product of its two columns on the rank scale."""

    features: Features
    pairs: np.ndarray
    log_shares: np.ndarray

    @classmethod
    def of(cls, features: Features, proposed: np.ndarray) -> "Products":
        """The `proposed` pairs and their variants. Each has the share 2 `INTERACTION` / p^2."""
        units = features.units
        substitutes = _substitutes(units, np.unique(proposed))
        variants = (
            sorted((units.stands_for(one), units.stands_for(other)))
            for pair in proposed.tolist()
            for (one, _), (other, _) in _variants(pair, substitutes)
        )
        pairs = np.unique(np.array(list(variants), np.int64).reshape(-1, 2), axis=0)
        inputs = units.of_column(pairs)
        values = features.ranked[pairs[:, 0]] * features.ranked[pairs[:, 1]]
        kept = rests_on_several_rows(values - values.mean(axis=1, keepdims=True))
        kept &= inputs[:, 0] != inputs[:, 1]
        log_shares = units.log_shares[inputs].sum(axis=1) + math.log(2 * priors.INTERACTION)
        log_shares -= np.log(units.widths[inputs]).sum(axis=1)
        return cls(features, pairs[kept], log_shares[kept])

    @property
    def members(self) -> Any:
        return self._marking(self.features.units.of_column(self.pairs))

    def values(self) -> np.ndarray:
        ranked = self.features.ranked
        return ranked.block(self.pairs[:, 0]) * ranked.block(self.pairs[:, 1])

    def add_to(self, slopes: Slopes, coef: np.ndarray) -> None:
        for term in np.flatnonzero(coef.any(axis=1)):
            slopes.products[tuple(self.pairs[term])] = coef[term]


@dataclass(frozen=True)
class Neurons(Terms):
    """Neurons with the same inputs. Each variant is a term: its inputs' lines and its neurons.

    A variant reads the design's `columns` times `signs` (variants x inputs). The first is the
    search's own, and a sign of 0 leaves an input out.
    """

    features: Features
    columns: np.ndarray
    signs: np.ndarray
    weights: np.ndarray
    biases: np.ndarray

    @property
    def _inputs(self) -> np.ndarray:
        """Variants x inputs: the unit of each, or -1 if it is left out or is a repeat."""
        units = np.where(self.signs != 0, self.features.units.of_column(self.columns), -1)
        repeats = np.tril(units[:, :, None] == units[:, None, :], -1).any(axis=2)
        return np.where(repeats, -1, units)

    @property
    def log_shares(self) -> np.ndarray:  # type: ignore[override]
        """The log of `INTERACTION` times the inputs' shares, less the cost of the parameters."""
        of_inputs = np.append(self.features.units.log_shares, 0)[self._inputs].sum(axis=1)
        wires = (self.signs != 0) @ np.count_nonzero(self.weights, axis=0)
        free_weights = np.maximum(wires - len(self.biases), 0)
        cost = priors.WEIGHT_COST * free_weights + priors.NEURON_COST * len(self.biases)
        return math.log(priors.INTERACTION) + of_inputs - cost

    @property
    def sizes(self) -> np.ndarray:
        return np.full(len(self.columns), sum(self.weights.shape))

    @property
    def members(self) -> Any:
        return self._marking(self._inputs)

    def values(self) -> np.ndarray:
        return np.vstack([self.variant(k) for k in range(len(self.columns))], dtype=np.float32)

    def variant(self, k: int) -> np.ndarray:
        inputs = self.features.design.matrix[self.columns[k]] * self.signs[k, :, None]
        return np.vstack([inputs, activate(self.weights @ inputs + self.biases[:, None], False)[0]])

    def add_to(self, slopes: Slopes, coef: np.ndarray) -> None:
        each = coef.reshape(len(self.columns), -1, coef.shape[1])
        for columns, signs, own in zip(self.columns, self.signs, each, strict=True):
            if not own.any():
                continue
            on_lines, on_neurons = np.split(own, [len(columns)])
            np.add.at(slopes.linear, columns, on_lines * signs[:, None])
            for weights, bias, output in zip(self.weights, self.biases, on_neurons, strict=True):
                slopes.neurons.append(Neuron(columns, weights * signs, bias, output))


def neuron_terms(features: Features, start: Start) -> Iterator[Neurons]:
    """The search's neurons, gathered by the inputs that they are wired to."""
    wirings, wiring_of = np.unique(start.weights != 0, axis=0, return_inverse=True)
    substitutes = _substitutes(features.units, start.columns[wirings.any(axis=0)])
    for k, wired in enumerate(wirings):
        inputs = start.columns[wired].tolist()
        variants = _variants(inputs, substitutes)
        if len(inputs) > 1:
            variants += [_replaced(variants[0], j, (own, 0)) for j, own in enumerate(inputs)]
        columns, signs = np.array(variants).transpose(2, 0, 1)
        own = wiring_of.ravel() == k
        yield Neurons(features, columns, signs, start.weights[own][:, wired], start.biases[own])


def _replaced(inputs: tuple[Input, ...], place: int, other: Input) -> tuple[Input, ...]:
    return (*inputs[:place], other, *inputs[place + 1 :])


def _variants(inputs: list[int], substitutes: dict[int, list[Input]]) -> list[tuple[Input, ...]]:
    """The inputs themselves, and then with substitutes in their places."""
    choices = [
        [(column, 1), *(other for other in substitutes[column] if other[0] not in inputs)]
        for column in inputs
    ]
    nearest = int(_COMBINATIONS ** (1 / len(inputs)) + 1e-9)
    together = list(product(*(each[:nearest] for each in choices)))
    in_turn = [_replaced(together[0], j, one) for j, each in enumerate(choices) for one in each]
    return list(dict.fromkeys(together + in_turn))


def _substitutes(units: Units, columns: np.ndarray) -> dict[int, list[Input]]:
    """For each column, those that could share a credible set with it, the nearest first."""
    if not len(columns):
        return {}
    design = units.design
    lone = units.widths == 1
    products = design.matrix.products(design.matrix.block(columns) * np.float32(design.weights))
    found: dict[int, list[Input]] = {}
    for column, own in zip(columns.tolist(), products.T, strict=True):
        unit = units.of_column(column)
        correlations = own[units.first] * (lone & lone[unit]) / (design.nobs - 1)
        correlations[unit] = 0
        close = np.flatnonzero(np.abs(correlations) >= PURITY)
        nearest = close[largest(np.abs(correlations[close]), _SUBSTITUTES)]
        found[column] = [(int(units.first[k]), int(np.sign(correlations[k]))) for k in nearest]
    return found
