"""Unpenalised fits of a few columns, by Newton's method."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.losses import Target, deviance_gradient, hessian_product

# Keeps coefficients finite when classes separate, and is too small to move any other fit.
FAINT_RIDGE = 1e-8
_STEPS, _HALVINGS, _TOLERANCE = 100, 30, 1e-12


@dataclass(frozen=True)
class GlmFit:
    """`coef` is outputs x columns, and `gradient` is w * (y - mean)."""

    intercept: np.ndarray
    coef: np.ndarray
    gradient: np.ndarray
    deviance: float

    def scores(self, columns: np.ndarray) -> np.ndarray:
        return self.intercept[:, None] + self.coef @ columns


def fit_by_newton(
    target: Target, outputs: int, columns: np.ndarray, ridge: float, offset: Any
) -> GlmFit:
    n = len(target.weights)
    jacobian = np.kron(np.eye(outputs), np.vstack([np.ones(n), columns]))
    penalty = np.tile(np.append(FAINT_RIDGE, np.full(len(columns), ridge)), outputs)
    gradient, curved = np.empty((outputs, n)), np.empty(jacobian.shape)

    def evaluate(theta: np.ndarray) -> tuple[np.ndarray, float]:
        eta = (theta @ jacobian).reshape(outputs, n) + offset
        return eta, deviance_gradient(target, eta, gradient) + penalty @ theta**2

    eta, value = evaluate(theta := np.zeros(len(jacobian)))
    for _ in range(_STEPS):
        hessian_product(target, eta, jacobian, curved)
        slope = jacobian @ gradient.ravel() - penalty * theta
        step = np.linalg.solve(jacobian @ curved.T + np.diag(penalty), slope)
        gain = step @ slope
        for _ in range(_HALVINGS):
            eta, trial = evaluate(theta + step)
            if trial <= value + _TOLERANCE * abs(value):
                break
            step /= 2
        else:
            break
        theta, value = theta + step, trial
        if gain <= _TOLERANCE * (1 + value):
            break
    deviance, coef = evaluate(theta)[1] - penalty @ theta**2, theta.reshape(outputs, -1)
    return GlmFit(coef[:, 0], coef[:, 1:], gradient, max(deviance, 0.0))
