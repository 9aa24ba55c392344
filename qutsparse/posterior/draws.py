"""The sampler's draws, with the inclusion probabilities and their Monte Carlo errors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..terms.features import Features
from .chain import Fit
from .problem import Problem

CHAINS = 4
BATCHES = 2 * CHAINS  # each chain is split in two, so that a drift shows as disagreement


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws of the model, one chain after another.

    Attributes:
        terms: The terms of each draw, padded with -1.
        fits: The coefficients at the end of each sweep.
        acceptance: The share of each named move that was accepted.
        of_modifiers: If True, a unit counts as included when it modifies the treatment's effect.
            Otherwise it counts when it matters to the response.
    """

    problem: Problem
    terms: np.ndarray
    fits: list[Fit]
    acceptance: dict[str, float]
    of_modifiers: bool = False

    @property
    def features(self) -> Features:
        dictionary = self.problem.dictionary
        if self.of_modifiers and dictionary.modifying is not None:
            return dictionary.modifying
        return dictionary.features

    @property
    def members(self) -> Any:
        dictionary = self.problem.dictionary
        return dictionary.modifies if self.of_modifiers else dictionary.members

    @cached_property
    def modifiers(self) -> "Posterior | None":
        """The same draws, read for the modifiers of a treatment."""
        return replace(self, of_modifiers=True) if self.problem.dictionary.modifying else None

    @cached_property
    def held(self) -> Any:
        """Draws x terms, with a 1 where the term is in the draw."""
        present = self.terms >= 0
        ends = np.append(0, present.sum(axis=1).cumsum())
        shape = len(self.terms), len(self.problem.dictionary)
        return csr_array((np.ones(ends[-1]), self.terms[present], ends), shape)

    @cached_property
    def inclusions(self) -> Any:
        """Draws x units, with a 1 where some term of the draw makes the unit matter."""
        inclusions = self.held @ self.members
        inclusions.data[:] = 1
        return inclusions

    @cached_property
    def _by_batch(self) -> np.ndarray:
        """Units x batches: the share of each batch's draws that include the unit."""
        draws, units = self.inclusions.shape
        length = draws // BATCHES
        each = np.split(self.inclusions.indices, self.inclusions.indptr[length:-1:length])
        return np.array([np.bincount(own, minlength=units) for own in each]).T / length

    @property
    def probabilities(self) -> np.ndarray:
        """Each unit's posterior inclusion probability."""
        return self._by_batch.mean(axis=1)

    @property
    def errors(self) -> np.ndarray:
        """The Monte Carlo standard errors of `probabilities`."""
        return standard_error(self._by_batch)


def standard_error(shares: np.ndarray) -> np.ndarray:
    """The batch-means standard error of the mean of `shares`, whose last axis is the batches."""
    return shares.std(axis=-1, ddof=1) / BATCHES**0.5
