"""The interface that every type of term implements, and the function that terms add up to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from . import priors
from .features import Features


@dataclass
class Neuron:
    """A neuron adds `output * softplus(weights . x + bias)`, where x is the design's `columns`."""

    columns: np.ndarray
    weights: np.ndarray
    bias: float
    output: np.ndarray


@dataclass
class Slopes:
    """A sum of terms, as coefficients on plain functions of the features. Outputs run last.

    Attributes:
        linear: Those on the design's columns.
        shapes: Those on each column's z, b^2 and b^3 on the rank scale, as columns x 3 x outputs.
        products: Those on the products of two columns on the rank scale.
        by_arm: Those of the modifiers, on their own columns, with an output for each arm and score.
    """

    linear: np.ndarray
    shapes: np.ndarray
    products: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)
    neurons: list[Neuron] = field(default_factory=list)
    by_arm: "Slopes | None" = None

    @classmethod
    def zero(cls, columns: int, outputs: int) -> "Slopes":
        return cls(np.zeros((columns, outputs)), np.zeros((columns, 3, outputs)))


class Terms(ABC):
    """Terms of one type. Each is a few columns whose coefficients enter and leave together.

    Attributes:
        log_shares: The log of each term's share of the prior.
    """

    features: Features
    log_shares: np.ndarray

    def __len__(self) -> int:
        return len(self.log_shares)

    @property
    def sizes(self) -> np.ndarray:
        """The number of columns in each term."""
        return np.ones(len(self), np.int64)

    @property
    def classes(self) -> np.ndarray:
        """Each term's class in the prior: for a term of features, the block of its first input."""
        units = self.features.units
        blocks = units.design.blocks[units.groups]
        if not blocks.any():
            return np.full(len(self), priors.FIRST_BLOCK)
        members = self.members
        first_inputs = members.indices[members.indptr[:-1]]
        return priors.FIRST_BLOCK + blocks[first_inputs]

    @property
    @abstractmethod
    def members(self) -> Any:
        """Terms x units, marking the units that matter if the term is in the model."""

    @abstractmethod
    def values(self) -> np.ndarray:
        """The columns of one term after another, in single precision."""

    @abstractmethod
    def add_to(self, slopes: Slopes, coef: np.ndarray) -> None:
        """Add the function that has these coefficients (columns x outputs) on `values`."""

    def _marking(self, units: np.ndarray) -> Any:
        """Build `members` from each term's input units (terms x inputs), ignoring any -1."""
        terms, inputs = np.nonzero(units >= 0)
        shape = len(self), len(self.features.units)
        return csr_array((np.ones(len(terms)), (terms, units[terms, inputs])), shape)
