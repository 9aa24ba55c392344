"""What the posterior says of the modules and the background: their share of the variance."""

import numpy as np

from ..posterior.draws import Posterior


def module_parts(posterior: Posterior) -> list[np.ndarray]:
    """The sum of the modules in each fit, as outputs x n."""
    dictionary = posterior.problem.dictionary
    of_module = dictionary.is_module.repeat(dictionary.sizes)
    parts = []
    for fit in posterior.fits:
        own = of_module[fit.columns]
        parts.append(fit.coef[own].T @ dictionary.columns[fit.columns[own]])
    return parts


def background_share(posterior: Posterior) -> float:
    """The posterior median of |modules + u|^2 over the sum of squares that the covariates leave.

    For a likelihood that total is on the latent scale: the sums of squares of the modules with u,
    of the other terms, and of noise with a variance of 1.
    """
    problem = posterior.problem
    columns = problem.dictionary.columns
    shares = []
    for fit, modules in zip(posterior.fits, module_parts(posterior), strict=True):
        cross_term = 2 * np.vdot(modules @ problem.background.axes.T, fit.background_coef.T)
        explained = np.square(modules).sum() + cross_term + fit.background_squares
        total = np.square(problem.residual).sum()
        if not problem.response.least_squares:
            features = fit.coef.T @ columns[fit.columns] - modules
            total = explained + np.square(features).sum() + problem.free_rows * len(modules)
        shares.append(explained / max(total, 1e-300))
    return float(np.clip(np.median(shares), 0, 1))
