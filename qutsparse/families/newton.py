"""Unpenalised fits of a few columns, by Newton's method."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.losses import deviance_gradient
from .jacobian import Jacobian

# Keeps coefficients finite when classes separate, and is too small to move any other fit.
FAINT_RIDGE = 1e-8
_STEPS = 100
_HALVINGS = 30
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class GlmFit:
    """A fitted linear model. `coef` is outputs x columns, and `gradient` is w * (y - mean)."""

    intercept: np.ndarray
    coef: np.ndarray
    gradient: np.ndarray
    deviance: float

    def scores(self, columns: np.ndarray) -> np.ndarray:
        return self.intercept[:, None] + self.coef @ columns


def fit_by_newton(response: Any, columns: np.ndarray, ridge: float, offset: Any) -> GlmFit:
    """Minimise deviance + ridge * |coef|^2 by Newton steps, each halved until it is no worse."""
    target = response.target
    outputs = response.outputs
    n = len(response.weights)
    terms = np.vstack([np.ones(n), columns])
    jacobian = Jacobian.of(terms, outputs)
    penalty = np.tile(np.append(FAINT_RIDGE, np.full(len(columns), ridge)), outputs)
    gradient = np.empty((outputs, n))

    def evaluate(theta: np.ndarray) -> tuple[np.ndarray, float]:
        eta = theta.reshape(outputs, -1) @ terms + offset
        return eta, deviance_gradient(target, eta, gradient) + penalty @ theta**2

    theta = np.zeros(len(jacobian))
    eta, value = evaluate(theta)
    for _ in range(_STEPS):
        slope = (gradient @ terms.T).ravel() - penalty * theta
        step = np.linalg.solve(response.gram(eta, jacobian, jacobian) + np.diag(penalty), slope)
        gain = step @ slope
        for _ in range(_HALVINGS):
            eta, trial = evaluate(theta + step)
            if trial <= value + _TOLERANCE * abs(value):
                break
            step /= 2
        else:
            break
        theta = theta + step
        value = trial
        if gain <= _TOLERANCE * (1 + value):
            break
    _, value = evaluate(theta)  # which also leaves `gradient` at theta
    deviance = value - penalty @ theta**2
    coef = theta.reshape(outputs, -1)
    return GlmFit(coef[:, 0], coef[:, 1:], gradient, max(deviance, 0.0))
