"""Unpenalised fits of a few columns, for any family."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..kernels.losses import GAUSSIAN, Target, deviance_gradient, hessian_product

# Keeps coefficients finite when classes separate, and is too small to move any other fit.
FAINT_RIDGE = 1e-8
_NEWTON_STEPS, _HALVINGS, _TOLERANCE = 100, 30, 1e-12


@dataclass(frozen=True)
class GlmFit:
    """`coef` is outputs x columns, `eta` the scores and `gradient` w * (y - mean) there."""

    intercept: np.ndarray
    coef: np.ndarray
    eta: np.ndarray
    gradient: np.ndarray
    deviance: float


def deviance(target: Target, eta: np.ndarray) -> float:
    return float(deviance_gradient(target, np.ascontiguousarray(eta), np.empty(eta.shape)))


def fit_glm(
    target: Target,
    columns: np.ndarray,
    ridge: float = FAINT_RIDGE,
    offset: np.ndarray | float = 0.0,
) -> GlmFit:
    """Minimise deviance + ridge * |coef|^2 over an intercept and the rows of `columns`."""
    outputs, n = target.y.shape
    basis = np.vstack([np.ones(n), columns])
    penalty = np.tile(np.append(FAINT_RIDGE, np.full(len(columns), ridge)), outputs)
    gradient = np.empty((outputs, n))
    if target.family == GAUSSIAN:
        y = target.y - offset
        mean = y @ target.weights / target.weights.sum()
        weighted = basis * target.weights
        theta = np.linalg.solve(weighted @ basis.T + np.diag(penalty), weighted @ (y[0] - mean))
        theta[0] += mean[0]
    else:
        theta = _newton(target, np.kron(np.eye(outputs), basis), penalty, offset)
    coef = theta.reshape(outputs, -1)
    eta = coef @ basis + offset
    return GlmFit(coef[:, 0], coef[:, 1:], eta, gradient, deviance_gradient(target, eta, gradient))


def _newton(
    target: Target, jacobian: np.ndarray, penalty: np.ndarray, offset: np.ndarray | float
) -> np.ndarray:
    theta, eta = np.zeros(len(jacobian)), np.zeros(target.y.shape) + offset
    gradient, curved = np.empty_like(eta), np.empty_like(jacobian)
    value = deviance_gradient(target, eta, gradient)
    for _ in range(_NEWTON_STEPS):
        hessian_product(target, eta, jacobian, curved)
        slope = jacobian @ gradient.ravel() - penalty * theta
        step = np.linalg.solve(jacobian @ curved.T + np.diag(penalty), slope)
        gain = step @ slope
        for _ in range(_HALVINGS):
            eta = ((theta + step) @ jacobian).reshape(eta.shape) + offset
            trial = deviance_gradient(target, eta, gradient) + penalty @ (theta + step) ** 2
            if trial <= value + _TOLERANCE * abs(value):
                break
            step /= 2
        else:
            break
        theta, value = theta + step, trial
        if gain <= _TOLERANCE * (1 + value):
            break
    return theta


def null_gradient(target: Target, zt: np.ndarray) -> np.ndarray:
    """Minus the gradient of the loss at the fit with the unpenalised columns alone.

    The loss is the root of the sum of squares for the Gaussian family, and minus the
    log-likelihood for the others.
    """
    if target.family != GAUSSIAN:
        return fit_glm(target, zt).gradient
    centred = target.y - target.y @ target.weights / target.weights.sum()
    centred /= np.abs(centred).max()
    fit = fit_glm(target._replace(y=centred), zt)
    if fit.deviance < 1e-16 * len(target.weights):
        raise InputError("The covariates and batches fit the response exactly; nothing is left.")
    return fit.gradient / np.sqrt(fit.deviance)
