"""Each feature's fit alone, beside the covariates, by a family's likelihood."""

import numpy as np

from ..kernels.jit import lean_kernel
from ..kernels.losses import Target
from ..posterior.kernels.algebra import copy
from ..posterior.kernels.laplace import Directions, Laplace, find_mode, log_density

_FAINT_RIDGE = 1e-8
_SETTLED = 1e-9


def fit_each(
    target: Target, base: np.ndarray, fixed: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """Write each column's coefficient, standard error and log likelihood to a row of `out`.

    Each is fitted beside the `fixed` columns, starting from the null scores `base`.
    """
    size = len(fixed) + 1
    jacobian = np.vstack([fixed, columns[:1]])
    along = Directions(jacobian, _FAINT_RIDGE * np.eye(size), np.zeros(size))
    _fit_in_turn(target, base, along, columns, Laplace.allocate(size, base.shape), out)


@lean_kernel
def _fit_in_turn(
    target: Target,
    base: np.ndarray,
    along: Directions,
    columns: np.ndarray,
    laplace: Laplace,
    out: np.ndarray,
) -> None:
    """Each column in turn is the last of the directions."""
    for j in range(len(columns)):
        copy(along.jacobian[-1], columns[j])
        find_mode(target, along, len(along.pull), base, _SETTLED, laplace)
        out[j, 0] = laplace.mode[-1]
        out[j, 1] = 1 / laplace.factor[-1, -1]
        out[j, 2] = log_density(target, along, base, laplace.mode, laplace)
