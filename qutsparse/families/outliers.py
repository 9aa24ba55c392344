"""What the threshold and the search need of a family: how its noise may depart from its law."""

from typing import ClassVar, Self

import numpy as np

from .outcome import Outcome


class Outliers(Outcome):
    """The defaults are for a response with no scale of its own, which has no outliers."""

    weight_power: ClassVar = 1.0  # without permutation, the gradient grows as weight ** this
    published_null: ClassVar = "permutation"

    def resistant(self, residual: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
        """The residuals that a fit with this Jacobian would have, had outliers not dragged it."""
        return residual

    def without_outliers(self, eta: np.ndarray) -> Self | None:
        """The response with its outliers about `eta` pulled in, or None if the tails are light."""
        return None

    def outlier_weights(self, columns: np.ndarray) -> np.ndarray:
        """Factors for the weights, which are below 1 for the outliers of a fit on `columns`."""
        return np.ones(len(self.weights))

    def noise_trend(self, noise: np.ndarray, covariates: np.ndarray) -> np.ndarray | None:
        """Each row's scale of `noise` as the covariates set it, or None if it seems constant."""
        return None

    def noise_bands(self, gradient: np.ndarray) -> np.ndarray | None:
        """Bands of the fitted values between which the noise may differ."""
        return None

    def reweighted(self, gradient: np.ndarray) -> Self | None:
        """A response of the residuals with fitted precisions, or None if the weights will do."""
        return None
