"""Three ways to minimise `|resid|^2 / 2 + t * penalty(coef)` on a working set.

Each updates `coef` and `resid` in place, and says whether the duality gap reached `tolerance`.
"""

import numpy as np

from ...kernels import penalties
from ...kernels.coordinate import NEWTON_LIMIT, Squares, descend, squares_gap
from ...kernels.threads import stop_if_abandoned

MAX_SWEEPS = 20_000
WORK_PER_CALL = 2e8  # multiplications in one kernel call, so that Ctrl-C is heard
MAX_RIDGE_FITS = 5_000
STEPS_PER_CHECK = 10  # a duality gap costs as much as a step


def coordinate_descent(problem: Squares, tolerance: float) -> bool:
    # A call must be long enough to earn a Newton step.
    fewest = min(len(problem.coef), NEWTON_LIMIT) // 2
    sweeps = int(min(max(WORK_PER_CALL / problem.columns.size, fewest, 1), MAX_SWEEPS))
    for _ in range(MAX_SWEEPS // sweeps):
        stop_if_abandoned()
        if descend(problem, tolerance, sweeps):
            return True
    return False


def fista(problem: Squares, tolerance: float) -> bool:
    """Accelerated proximal gradient (Beck and Teboulle 2009), restarted when it turns back."""
    columns, penalty, t, coef, resid = problem
    if not (curvature := _largest_eigenvalue(columns)):
        return True
    ahead = coef.copy()
    ahead_resid = resid.copy()
    momentum = 1.0
    for step in range(1, MAX_SWEEPS + 1):
        stop_if_abandoned()
        new = ahead + columns @ ahead_resid / curvature
        penalties.shrink(penalty, new, t / curvature)
        change = new - coef
        shift = change @ columns
        coef[:] = new
        resid -= shift
        if (ahead - new) @ change > 0:
            momentum = 1.0
        previous = momentum
        momentum = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        carry = (previous - 1) / momentum
        ahead = coef + carry * change
        ahead_resid = resid - carry * shift
        if step % STEPS_PER_CHECK == 0 and (not change.any() or squares_gap(problem) <= tolerance):
            return True
    return False


def adaptive_ridge(problem: Squares, tolerance: float) -> bool:
    """Ridge fits whose weights adapt to the last fit (Grandvalet 1998).

    `|b| = min over s of (b^2 / s + s) / 2`, so alternating a ridge fit with `s = |b|` descends
    the lasso's objective, and likewise by block. Ridge neither reaches zero nor leaves it, so a
    proximal step between rounds does both.
    """
    columns, penalty, t, coef, resid = problem
    if not (curvature := _largest_eigenvalue(columns)):
        return True
    response = resid + coef @ columns
    for _ in range(MAX_RIDGE_FITS // STEPS_PER_CHECK):
        stop_if_abandoned()
        coef += columns @ resid / curvature
        penalties.shrink(penalty, coef, t / curvature)
        resid[:] = response - coef @ columns
        if squares_gap(problem) <= tolerance:
            return True
        for _ in range(STEPS_PER_CHECK):
            scale = np.repeat(
                np.sqrt(penalty.norms(coef) / penalty.weights), np.diff(penalty.starts)
            )
            coef[:] = scale * ridge_coefficients(columns * scale[:, None], response, t)
        resid[:] = response - coef @ columns
    return False


def ridge_coefficients(columns: np.ndarray, response: np.ndarray, t: float) -> np.ndarray:
    """The minimiser of `|response - coef @ columns|^2 + t |coef|^2`, by the smaller system."""
    if t == 0:
        return np.linalg.lstsq(columns.T, response, rcond=None)[0]
    gram = _smaller_gram(columns)
    gram[np.diag_indices_from(gram)] += max(t, 1e-15 * np.trace(gram))
    if len(gram) == len(columns):
        return np.linalg.solve(gram, columns @ response)
    return columns @ np.linalg.solve(gram, response)


def _smaller_gram(columns: np.ndarray) -> np.ndarray:
    return columns @ columns.T if len(columns) <= columns.shape[1] else columns.T @ columns


def _largest_eigenvalue(columns: np.ndarray) -> float:
    return float(np.linalg.eigvalsh(_smaller_gram(columns))[-1])


METHODS = {"coordinate": coordinate_descent, "fista": fista, "adaptive_ridge": adaptive_ridge}
