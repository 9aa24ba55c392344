"""The search's neurons as terms, with other features tried in the place of their inputs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..design.design import Design
from ..kernels.activation import activate
from ..results.confidence import PURITY, Start
from ..search.haystack import largest
from . import priors
from .units import Units

# Each input is replaced in turn by this many of its nearest features, and the nearest few are
# replaced together in at most this many ways.
_STAND_INS, _COMBINATIONS = 40, 64


@dataclass(frozen=True)
class Joint:
    """Neurons with the same inputs. Each variant is a term: its inputs' lines and its neurons.

    A variant reads the design's `columns` times `signs` (variants x inputs). The first is the
    search's own, and a sign of 0 leaves an input out.
    """

    columns: np.ndarray
    signs: np.ndarray
    weights: np.ndarray
    biases: np.ndarray

    @property
    def size(self) -> int:
        return sum(self.weights.shape)

    @property
    def log_shares(self) -> np.ndarray:
        weights = (self.signs != 0) @ np.count_nonzero(self.weights, axis=0) - len(self.weights)
        cost = priors.WEIGHT_COST * np.maximum(weights, 0) + priors.NEURON_COST * len(self.weights)
        return math.log(priors.JOINT) - cost

    def values(self, design: Design, variant: int) -> np.ndarray:
        inputs = design.matrix[self.columns[variant]] * self.signs[variant, :, None]
        return np.vstack([inputs, activate(self.weights @ inputs + self.biases[:, None], False)[0]])


def joints_of(units: Units, start: Start) -> Iterator[Joint]:
    wirings, which = np.unique(start.weights != 0, axis=0, return_inverse=True)
    for k, wired in enumerate(wirings):
        inputs, own = start.columns[wired], which.ravel() == k
        choices = [_choices(units, column, inputs) for column in inputs]
        nearest = int(_COMBINATIONS ** (1 / len(inputs)) + 1e-9)
        variants = dict.fromkeys(product(*(each[:nearest] for each in choices)))
        found = next(iter(variants))
        for place, each in enumerate(choices):
            absent = [(inputs[place], 0)] * (len(inputs) > 1)
            variants |= {(*found[:place], one, *found[place + 1 :]): None for one in each + absent}
        columns, signs = np.array(list(variants)).transpose(2, 0, 1)
        yield Joint(columns, signs, start.weights[own][:, wired], start.biases[own])


def _choices(units: Units, column: int, inputs: np.ndarray) -> list[tuple[int, int]]:
    """A column and those that could take its place, each with its sign, the nearest first."""
    design = units.design
    taken = units.of_group[design.group_of[inputs]]
    if units.widths[units.of_group[design.group_of[column]]] > 1:
        return [(column, 1)]
    near = design.matrix.products(design.matrix[[column]] * design.weights)[units.first, 0]
    near *= (units.widths == 1) / (design.nobs - 1)
    near[taken] = 0
    best = [unit for unit in largest(np.abs(near), _STAND_INS) if abs(near[unit]) >= PURITY]
    return [(column, 1), *((units.first[unit], int(np.sign(near[unit]))) for unit in best)]
