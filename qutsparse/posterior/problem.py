"""The model and the data, as the posterior takes them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..families import Response
from ..terms import priors
from ..terms.background import Background
from ..terms.dictionary import Dictionary


@dataclass(frozen=True)
class Problem:
    """Any set of the `dictionary`'s terms, beside the `background`, may explain the `response`.

    Attributes:
        response: The standardised likelihood, with weights that allow for outliers and spread.
        residual: What the covariates leave of it, as the gradient over the roots of the weights.
        worth: The effective sample size over the number of rows. It is the likelihood's power.
        start: The terms that every chain starts from.
    """

    dictionary: Dictionary
    background: Background
    response: Response
    residual: np.ndarray
    worth: float
    start: np.ndarray

    @cached_property
    def most_terms(self) -> int:
        room = (self.free_rows - priors.NOISE_ROWS) // priors.ROWS_PER_TERM
        usual = min(max(priors.MOST_TERMS, 2 * len(self.start) + 5), room)
        return min(max(usual, len(self.start) + 2), len(self.dictionary))

    @cached_property
    def most_columns(self) -> int:
        return int(np.sort(self.dictionary.sizes)[-self.most_terms :].sum())

    @cached_property
    def widest(self) -> int:
        """The most columns that one term has."""
        return int(self.dictionary.sizes.max())

    @property
    def free_rows(self) -> int:
        return self.residual.shape[1] - len(self.dictionary.features.fixed)

    @cached_property
    def scales(self) -> priors.Scales:
        squares = self.response.least_squares
        largest = priors.LARGEST_SCALE if squares else priors.LARGEST_IN_LIKELIHOOD
        return priors.Scales.of(self.residual.shape[1] * self.worth, largest)
