"""Each feature's fit alone, beside the covariates, by a family's likelihood."""

import numpy as np

from ..kernels.jit import kernel
from ..kernels.losses import Target
from ..posterior.kernels.shear import Shear, laplace_of, log_density

_FAINT_RIDGE = 1e-8
_SETTLED = 1e-9


@kernel
def fit_each(
    target: Target, base: np.ndarray, fixed: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """Each column's coefficient, standard error and log likelihood, from the null `base`."""
    size = len(fixed) + 1
    jacobian = np.empty((size, fixed.shape[1]))
    precision = np.zeros((size, size))
    for a in range(size):
        precision[a, a] = _FAINT_RIDGE
    for a in range(size - 1):
        for i in range(fixed.shape[1]):
            jacobian[a, i] = fixed[a, i]
    unsheared = Shear(np.empty((0, 0)), np.empty((0, 0)), jacobian, precision, np.zeros(size))
    eta = np.empty(base.shape)
    gradient = np.empty(base.shape)
    for j in range(len(columns)):
        for i in range(fixed.shape[1]):
            jacobian[size - 1, i] = columns[j, i]
        laplace = laplace_of(target, unsheared, base, _SETTLED)
        out[j, 0] = laplace.mode[size - 1]
        out[j, 1] = 1 / laplace.factor[size - 1, size - 1]
        out[j, 2] = log_density(target, unsheared, base, laplace.mode, eta, gradient)
