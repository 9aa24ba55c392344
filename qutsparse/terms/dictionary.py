"""All the terms that a model may hold, side by side and on one scale."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from . import priors
from .base import Slopes, Terms
from .features import Features
from .modifiers import Modifiers
from .units import whitening

_FLAT = 1e-6  # a column of which the covariates leave less than this share is rounding error
_BLOCK_VALUES = 1 << 17


class Dictionary:
    """The candidate terms. Term t has the `columns` from `starts[t]` to `starts[t + 1]`.

    The columns are residuals from the covariates, and uncorrelated within a term. The variances of
    a term's columns add up to 1, so that one scale means the same for a term of any type.

    Attributes:
        kinds: The terms of each type, in order.
        classes: Each term's class in the prior.
        log_odds: Each term's log(`priors.ODDS` * its share of the prior).
    """

    def __init__(self, features: Features, kinds: list[Terms]) -> None:
        self.features = features
        self.kinds = [kind for kind in kinds if len(kind)]
        self.sizes = np.concatenate([kind.sizes for kind in self.kinds]).astype(np.int64)
        self.starts = np.append(0, self.sizes.cumsum())
        self.classes = np.concatenate([kind.classes for kind in self.kinds]).astype(np.int64)
        self.is_module = self.classes == priors.MODULES
        log_shares = np.concatenate([kind.log_shares for kind in self.kinds])
        self.log_odds = math.log(priors.ODDS) + log_shares

        self.columns = np.vstack([kind.values() for kind in self.kinds])
        self._factors = self._standardise_columns()
        wide = np.flatnonzero(self.sizes > 1).tolist()
        self._whitenings = {term: self._whiten(term) for term in wide}

    def __len__(self) -> int:
        return len(self.sizes)

    def first_term(self, kind: Terms) -> int:
        """The index in the dictionary at which this kind's terms start."""
        place = next(k for k, own in enumerate(self.kinds) if own is kind)
        return sum(map(len, self.kinds[:place]))

    @cached_property
    def members(self) -> Any:
        """Terms x units, marking the units that matter if the term is in the model."""
        return vstack([kind.members for kind in self.kinds], format="csr")

    @property
    def modifying(self) -> Features | None:
        """The features that may modify a treatment's effect, if there is a treatment."""
        return next((k.base.features for k in self.kinds if isinstance(k, Modifiers)), None)

    @cached_property
    def modifies(self) -> Any:
        """Terms x the units of `modifying`, marking those that the term makes modifiers."""
        assert self.modifying is not None
        units = len(self.modifying.units)
        each = [
            kind.base.members if isinstance(kind, Modifiers) else csr_array((len(kind), units))
            for kind in self.kinds
        ]
        return vstack(each, format="csr")

    def columns_of(self, terms: np.ndarray) -> np.ndarray:
        """The indices of these terms' columns, one term after another."""
        if len(self.columns) == len(self.sizes):
            return terms
        sizes = self.sizes[terms]
        ends = sizes.cumsum()
        return np.repeat(self.starts[terms] - ends + sizes, sizes) + np.arange(sizes.sum())

    def slopes(self, coef: np.ndarray) -> Slopes:
        """The function that has these coefficients on `columns`, up to the covariates' part."""
        coef = coef.copy()
        for term, matrix in self._whitenings.items():
            own = slice(self.starts[term], self.starts[term + 1])
            coef[own] = matrix.T @ coef[own]
        coef *= self._factors[:, None]
        slopes = Slopes.zero(len(self.features.design.matrix), coef.shape[1])
        ends = np.cumsum([kind.sizes.sum() for kind in self.kinds])
        for kind, part in zip(self.kinds, np.split(coef, ends[:-1]), strict=True):
            kind.add_to(slopes, part)
        return slopes

    def _standardise_columns(self) -> np.ndarray:
        """Clear and scale each column in place, and give the factor that it was scaled by."""
        count, n = self.columns.shape
        factors = np.zeros(count, np.float32)
        step = 1 + _BLOCK_VALUES // n
        for part in (slice(first, first + step) for first in range(0, count, step)):
            plain = self.columns[part]
            cleared = self.features.cleared(plain)
            squares = np.einsum("ji,ji->j", cleared, cleared)
            kept = squares > _FLAT * np.einsum("ji,ji->j", plain, plain)
            factors[part] = kept * np.sqrt((n - 1) / np.maximum(squares, 1e-20))
            np.multiply(cleared, factors[part, None], out=plain)
        return factors

    def _whiten(self, term: int) -> np.ndarray:
        """Make a term's columns uncorrelated in place, and give the matrix that did so."""
        own = self.columns[self.starts[term] : self.starts[term + 1]]
        matrix = whitening(own.astype(float))
        rank = max(np.count_nonzero(matrix.any(axis=1)), 1)
        matrix *= math.sqrt((own.shape[1] - 1) / rank)
        own[:] = matrix @ own
        return matrix
