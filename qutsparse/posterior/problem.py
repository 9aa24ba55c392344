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
        residual: The gradient at the fit of the covariates alone, over the roots of the weights.
            For least squares that is the weighted residual.
        power: The power w to which the likelihood is raised: the effective sample size over the
            number of rows. It is above 1 only for rows that are made from summary statistics.
        start: The terms that every chain starts from.
    """

    dictionary: Dictionary
    background: Background
    response: Response
    residual: np.ndarray
    power: float
    start: np.ndarray

    @cached_property
    def most_terms(self) -> int:
        """The largest number of terms that the prior allows a model."""
        allowed_by_rows = (self.free_rows - priors.NOISE_ROWS) // priors.ROWS_PER_TERM
        usual = min(max(priors.MOST_TERMS, 2 * len(self.start) + 5), allowed_by_rows)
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
        """The residual degrees of freedom, after the intercept, covariates and batches."""
        return self.residual.shape[1] - len(self.dictionary.features.fixed)

    @cached_property
    def scales(self) -> priors.Scales:
        least_squares = self.response.least_squares
        largest = priors.LARGEST_SCALE if least_squares else priors.LARGEST_IN_LIKELIHOOD
        effective_rows = self.residual.shape[1] * self.power
        return priors.Scales.of(effective_rows, largest)
