"""Lasso-Zero (Descloux and Sardy 2018): thresholded medians of basis pursuit with added noise."""

import numpy as np
import scipy.linalg

from ..errors import FitError
from ..kernels.pursuit import pursue
from ..kernels.threads import stop_if_abandoned, thread_count, thread_map
from .rule import Task

# The authors' choices: the sets of noise columns behind each median, and the null responses.
DICTIONARIES = 30
NULL_DRAWS = 100
_PIVOTS_PER_ROW = 200  # a pursuit usually takes about 5
_WORK_PER_CALL = 1e9  # multiplications in one kernel call, so that Ctrl-C is heard


def basis_pursuit(columns: np.ndarray, y: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The `coef` of least l1 norm with `coef @ columns = y`, from `len(y)` independent columns."""
    n = len(y)
    basis = basis.copy()
    pivots = int(np.clip(_WORK_PER_CALL / (n * n + columns.size / 20), n, 20 * n))
    for _ in range(_PIVOTS_PER_ROW * n // pivots):
        stop_if_abandoned()
        inverse = np.linalg.inv(columns[basis].T)
        values = inverse @ y
        if pursue(columns, basis, inverse, values, pivots):
            coef = np.zeros(len(columns))
            coef[basis] = np.linalg.solve(columns[basis].T, y)
            return coef
    raise FitError("Basis pursuit did not converge.")


def median_coefficients(
    columns: np.ndarray, y: np.ndarray, added: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Run basis pursuit on `columns` and `added` columns of noise, with fresh noise each time.

    Returns each column's median coefficient over the runs, and the median absolute deviation of the
    noise columns' nonzero coefficients.
    """
    count, n = columns.shape
    both = np.vstack([columns, np.empty((added, n))])
    coef = np.empty((DICTIONARIES, len(both)))
    for own in coef:
        noise = rng.standard_normal((added, n))
        both[count:] = noise / np.linalg.norm(noise, axis=1, keepdims=True)
        own[:] = basis_pursuit(both, y, count + np.arange(n))
    on_noise = coef[:, count:][coef[:, count:] != 0]
    if len(on_noise) < 2:
        raise FitError(
            "Basis pursuit used none of the noise columns, so it cannot scale the noise."
        )
    spread = np.median(np.abs(on_noise - np.median(on_noise)))
    return np.median(coef[:, :count], axis=0), float(spread)


def lasso_zero(task: Task) -> np.ndarray:
    """Select columns by Lasso-Zero, and return their least-squares coefficients (0 for others)."""
    design = task.design
    # Work in the directions that the intercept, covariates and batches leave free.
    root = np.sqrt(design.weights)
    free = scipy.linalg.null_space(np.vstack([root, design.nuisance * root])) * root[:, None]
    columns = design.matrix.products(free.T)
    lengths = np.linalg.norm(columns, axis=1)
    lengths[lengths < 1e-8] = np.inf
    columns /= lengths[:, None]
    y = (design.response.values - design.response.values.mean()) @ free
    size = np.abs(y).max()

    def ratios(draw: int) -> np.ndarray:
        rng = np.random.default_rng([task.seed, draw])
        response = rng.standard_normal(len(y))
        if draw == 0:  # a trace of noise keeps the pivots of a noiseless response apart
            response = y / size + 1e-9 * response
        medians, spread = median_coefficients(columns, response, design.nobs, rng)
        return np.abs(medians) / spread

    observed, *null = thread_map(ratios, range(1 + NULL_DRAWS), thread_count(task.n_jobs))
    kept = observed > _extreme_quantile(np.max(null, axis=1), task.alpha)
    coef = np.zeros(len(columns))
    coef[kept] = np.linalg.lstsq(columns[kept].T, y, rcond=None)[0] / lengths[kept]
    return coef


def _extreme_quantile(maxima: np.ndarray, alpha: float) -> float:
    """The 1 - alpha quantile of the extreme-value law fitted to `maxima`."""
    from scipy.stats import genextreme, gumbel_r

    if np.mean(maxima == 0) > alpha:  # with few columns the law has an atom, and no such form
        return float(np.quantile(maxima, 1 - alpha, method="higher"))
    location, scale = gumbel_r.fit(maxima)
    return float(genextreme.isf(alpha, *genextreme.fit(maxima, 0.0, loc=location, scale=scale)))
