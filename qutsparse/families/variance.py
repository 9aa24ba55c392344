"""What intervals need of a family: the variance of its gradient, row by row."""

import numpy as np

from .jacobian import Jacobian
from .likelihood import SMALLEST_VARIANCE, Likelihood


class Variance(Likelihood):
    """The defaults take the observed Hessian for the information."""

    def variances(self, eta: np.ndarray) -> np.ndarray | None:
        """The variance of each row's unweighted gradient, if exposures or trials can set it."""
        return None

    def pearson(self, eta: np.ndarray, spare: float) -> float | None:
        """Pearson's estimate of how many times the `variances` the noise has."""
        if (variances := self.variances(eta)) is None:
            return None
        squares = self.evaluate(eta)[1][0] ** 2 / self.weights
        return float(squares @ (1 / np.maximum(variances, SMALLEST_VARIANCE)) / max(spare, 1))

    def information(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        """The expected Hessian where there is one, as in R's `glm`, and otherwise `gram`."""
        if self.variances(eta) is None:
            return self.gram(eta, jacobian, jacobian)
        return self._informed(eta, jacobian.rows) @ jacobian.rows.T

    def _informed(self, eta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        variances = self.variances(eta)
        return self.curved(eta, rows) if variances is None else rows * (self.weights * variances)

    def leverages(self, eta: np.ndarray, jacobian: Jacobian, inverse: np.ndarray) -> np.ndarray:
        """Each row's part in the trace of `inverse` times the information."""
        return np.einsum("ai,ai->i", inverse @ jacobian.rows, self._informed(eta, jacobian.rows))

    def contributions(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        """Each row's own part in the gradient along each direction."""
        return jacobian.written * (jacobian.mixing @ self.evaluate(eta)[1])

    def interval_dof(self, spare: float) -> float:
        """Those of the t law of an estimate, with `spare` degrees of freedom left."""
        return np.inf
