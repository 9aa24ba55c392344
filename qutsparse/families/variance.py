"""What intervals need of a family: the variance of its gradient, row by row."""

import numpy as np

from .jacobian import Jacobian
from .likelihood import SMALLEST_VARIANCE, Likelihood


class Variance(Likelihood):
    """The defaults take the observed Hessian for the information."""

    def variances(self, eta: np.ndarray) -> np.ndarray | None:
        """The variance of each row's unweighted gradient for counts and trials, or else None."""
        return None

    def pearson(self, eta: np.ndarray, spare: float) -> float | None:
        """The dispersion, as Pearson's chi-square over `spare` degrees of freedom."""
        if (variances := self.variances(eta)) is None:
            return None
        _, gradient = self.evaluate(eta)
        squares = gradient[0] ** 2 / self.weights
        return float(squares @ (1 / np.maximum(variances, SMALLEST_VARIANCE)) / max(spare, 1))

    def information(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        """The expected Hessian where there is one, as in R's `glm`, and otherwise `gram`."""
        if self.variances(eta) is None:
            return self.gram(eta, jacobian, jacobian)
        return self._times_information(eta, jacobian.rows) @ jacobian.rows.T

    def _times_information(self, eta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        variances = self.variances(eta)
        return self.curved(eta, rows) if variances is None else rows * (self.weights * variances)

    def leverages(self, eta: np.ndarray, jacobian: Jacobian, inverse: np.ndarray) -> np.ndarray:
        """Each row's part in the trace of `inverse` times the information."""
        weighted = self._times_information(eta, jacobian.rows)
        return np.einsum("ai,ai->i", inverse @ jacobian.rows, weighted)

    def contributions(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        """The score residuals: each row's own part in the gradient along each direction."""
        return jacobian.written * (jacobian.mixing @ self.evaluate(eta)[1])

    def interval_dof(self, spare: float) -> float:
        """The degrees of freedom of an estimate's t law: infinite at a known dispersion."""
        return np.inf
