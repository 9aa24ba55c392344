"""Minus the log-likelihood, and its local quadratic model written as least squares.

With the Hessian factored as `A'A`, a Newton step is the least-squares fit of `A x` to the
residual r that has `A'r` equal to minus the gradient. Each family has an A that applies in O(n).
"""

from dataclasses import dataclass

import numpy as np

from ...kernels.losses import BINOMIAL, MULTINOMIAL, Target, curvature, deviance_gradient

SMALLEST_VARIANCE = 1e-10  # of a class indicator; keeps a badly misfitted row's residual finite
SMALLEST_RISK = 1e-100  # relative to the largest, so that every risk set has a positive total


@dataclass(frozen=True)
class Likelihood:
    target: Target

    @property
    def outputs(self) -> int:
        return len(self.target.y)

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss and minus its gradient in the scores."""
        pull = np.empty_like(eta)
        return 0.5 * deviance_gradient(self.target, eta, pull), pull

    def whiten(
        self, eta: np.ndarray, pull: np.ndarray, rows: np.ndarray, owner: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """`A x` for each of `rows`, which acts on the output `owner`, and the residual."""
        weights = self.target.weights
        if self.target.family == BINOMIAL:
            diagonal = np.empty_like(eta)
            curvature(self.target, eta, diagonal)
            root = np.sqrt(np.maximum(diagonal[0], SMALLEST_VARIANCE * weights))
            return rows * root, pull[0] / root
        if self.target.family == MULTINOMIAL:
            # For one row, diag(p) - pp' has the factor diag(sqrt(p)) (I - 1p').
            chances = np.maximum(self.target.y - pull / weights, SMALLEST_VARIANCE)
            chances /= chances.sum(axis=0)
            root = np.sqrt(chances * weights)
            factor = root * (np.eye(self.outputs)[:, :, None] - chances[:, None])
            return (factor[owner] * rows[:, None]).reshape(len(rows), -1), (pull / root).ravel()
        return self._whiten_cox(eta[0], pull[0], rows)

    def _whiten_cox(
        self, eta: np.ndarray, pull: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The Hessian sums the variances of nested risk sets. Adding rows latest first, each
        variance grows by a multiple of `(x - mean of the rows before)^2`, as in Welford's method.

        This is exact without ties. With them it is close, and the gradient is still exact.
        """
        order, weights = self.target.order[::-1], self.target.weights
        risk = (weights * np.maximum(np.exp(eta - eta.max()), SMALLEST_RISK))[order]
        expected = np.maximum(weights * self.target.y[0] - pull, SMALLEST_VARIANCE * weights)[order]
        pull, rows, total = pull[order], rows[:, order], np.cumsum(risk)
        root = np.sqrt(expected[1:] * total[:-1] / total[1:])
        means = np.cumsum(rows * risk, axis=1)[:, :-1] / total[:-1]
        resid = (pull - risk * np.cumsum(pull) / total)[1:] / root
        return (rows[:, 1:] - means) * root, resid
