"""What the posterior says of the modules and the background: their share, and their covariance."""

import numpy as np
from scipy.sparse import csr_array

from ..design.kinship import Hidden
from ..fitted.confidence import LEVEL
from ..posterior.draws import Posterior
from ..terms.background import Background

# Factors with this many times the usual variance are adjusted for. The null keeps the others.
_STRONG = 1.5
_NOTICEABLE = 1.02
_LEAST_LEFT = 0.2  # of the deviance; factors that leave less to a likelihood nearly separate it
_MOST_LEFT_OUT = 0.5  # of the variants, so that the rest still show how the rows are related
SPAREST = 0.1


def _module_parts(posterior: Posterior) -> list[np.ndarray]:
    """The sum of the modules in each fit, as outputs x n."""
    dictionary = posterior.problem.dictionary
    of_module = dictionary.is_module.repeat(dictionary.sizes)
    parts = []
    for fit in posterior.fits:
        own = of_module[fit.columns]
        parts.append(fit.coef[own].T @ dictionary.columns[fit.columns[own]])
    return parts


def background_share(posterior: Posterior) -> float:
    """The median share of the variance that the modules and the background carry.

    For a likelihood it is that of the working response, whose noise has a variance of 1.
    """
    problem = posterior.problem
    columns = problem.dictionary.columns
    shares = []
    for fit, modules in zip(posterior.fits, _module_parts(posterior), strict=True):
        overlap = 2 * np.vdot(modules @ problem.background.axes.T, fit.hidden.T)
        hidden = np.square(modules).sum() + overlap + fit.hidden_squares
        total = np.square(problem.residual).sum()
        if not problem.response.least_squares:
            features = fit.coef.T @ columns[fit.columns] - modules
            total = hidden + np.square(features).sum() + problem.free_rows * len(modules)
        shares.append(hidden / max(total, 1e-300))
    return float(np.clip(np.median(shares), 0, 1))


def hidden_of(posterior: Posterior) -> tuple[Hidden, np.ndarray | None]:
    """What the threshold and the needles are given, and flags for any columns left out."""
    problem = posterior.problem
    features = problem.dictionary.features
    design = features.design
    response = design.response
    background = problem.background
    if (left_out := _chromosomes_with_needles(posterior)) is not None:
        background = Background.of_features(features, left_out)

    # With few rows, doubtful terms take up much of a background, and would then pass the threshold
    # that they had lowered. So this rests on the fits with the fewest of them.
    of_feature = ~problem.dictionary.is_module.repeat(problem.dictionary.sizes)
    counts = np.array([of_feature[fit.columns].sum() for fit in posterior.fits])
    sparest = np.flatnonzero(counts <= np.quantile(counts, SPAREST))
    sizes = problem.background.sizes[[posterior.fits[k].size for k in sparest]]
    eigenvalues = np.append(background.eigenvalues, background.rest if background.spare else 0)
    logs = np.log1p(np.outer(sizes, eigenvalues)).mean(axis=0)
    logs, least = logs[:-1], logs[-1] if background.spare else logs[-2]
    usual = np.median(np.append(logs, np.full(background.spare, least)))
    strong = (np.exp(logs - usual) > _STRONG) & (background.eigenvalues > background.edge)

    modules = _likely_modules(posterior, sparest) if left_out is None else background.axes[:0]
    factors = np.vstack([modules, background.axes[strong]]) / features.root
    count = min(len(factors), (design.nobs - len(features.fixed)) // (2 * response.rows_per_batch))
    whole = response.fit(design.nuisance).deviance
    while count and not response.least_squares:
        left = response.fit(np.vstack([design.nuisance, factors[:count]])).deviance
        if left >= _LEAST_LEFT * whole:
            break
        count //= 2

    # Against the least variance. A null that left the quiet directions as they are would spread
    # their quiet over the others, where the features lie, and set the threshold too low.
    ratios = np.exp(logs - least)
    adjusted = max(count - len(modules), 0)
    weak = adjusted + np.flatnonzero(ratios[adjusted:] > _NOTICEABLE)
    return Hidden(factors[:count], background.axes[weak], ratios[weak] ** 0.5), left_out


def _likely_modules(posterior: Posterior, among: np.ndarray) -> np.ndarray:
    """The mean sum of the modules in these fits, if most of them have any."""
    every = _module_parts(posterior)
    parts = [every[k] for k in among]
    mean = np.mean(parts, axis=0)
    return mean if np.mean([part.any() for part in parts]) > 0.5 else mean[:0]


def _chromosomes_with_needles(posterior: Posterior) -> np.ndarray | None:
    """Flags for the columns of each chromosome that very likely has a needle, if any has.

    A background made of a variant's own neighbours takes up that variant's effect (Yang et al.
    2014). But a chromosome's tiny effects, once left out, add up to false needles. So it must first
    show a needle against the whole background.
    """
    units = posterior.problem.dictionary.features.units
    design = units.design
    if design.kinship is not None or (chromosomes := design.chromosomes) is None:
        return None
    sizes = np.bincount(chromosomes)
    places = np.arange(len(units)), chromosomes[units.first]
    lies_on = csr_array((np.ones(len(units)), places), (len(units), len(sizes)))
    needles = (posterior.inclusions @ lies_on).toarray()
    chances = (needles > 0).mean(axis=0)
    order = np.lexsort((-needles.mean(axis=0), -chances))
    room = sizes[order].cumsum() <= max(_MOST_LEFT_OUT * sizes.sum(), sizes[order[0]])
    flags = np.isin(chromosomes, order[room & (chances[order] >= LEVEL)])
    return flags if flags.any() and design.matrix.squares[~flags].any() else None
