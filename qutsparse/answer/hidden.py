"""The covariance that `background=True` gives the threshold and the needles.

The posterior's background is capped, so that real effects stand out. A null must have all that the
rows share, so this one may be far larger. It is estimated beside only those terms that have strong
evidence even against it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from ..design.kinship import Hidden
from ..posterior.draws import Posterior
from ..terms.background import Background
from ..terms.priors import FIRST_BLOCK
from .share import module_parts

# The background's variance over the noise's, and the powers of K that it may follow. The square
# suits a few strong factors. Half of the prior goes to none.
_SIZES = np.geomspace(0.1, 300, 15)
_POWERS = (1, 2)
_TINY_CHI_SQUARE = 4.0  # for each feature, in directions where the features share no factor
_STRONG_ODDS = 100.0  # a term with these posterior odds is fitted beside the background
# Factors with this many times the usual variance are adjusted for. The null keeps the others.
_STRONG_FACTOR = 1.5
_NOTICEABLE = 1.02  # the null ignores a direction with a smaller ratio of variances
_LEAST_LEFT = 0.2  # of the deviance; factors that leave less to a likelihood nearly separate it
_MOST_LEFT_OUT = 0.5  # of the variants, so that the rest still show how the rows are related


def hidden_of(posterior: Posterior) -> tuple[Hidden, np.ndarray | None]:
    """The factors to adjust for, and the covariance that is left for the null.

    It also returns flags for the columns that were left out of K, or None if there are none.
    """
    features = posterior.problem.dictionary.features
    design = features.design
    response = design.response
    if design.kinship is not None:
        background = Background.of_kinship(features, design.kinship)
    else:
        background = Background.of_features(features, np.ones(len(design.matrix)))
    estimate = _Estimate.of(posterior, background)
    left_out = _chromosomes_with_needles(posterior, estimate.strong_terms)
    if left_out is not None:
        background = Background.of_features(features, 1.0 * ~left_out)
        estimate = _Estimate.of(posterior, background)

    logs = estimate.log_variances[:-1]
    least = estimate.log_variances[-1] if background.spare else logs[-1]
    usual = np.median(np.append(logs, np.full(background.spare, least)))
    strong = (np.exp(logs - usual) > _STRONG_FACTOR) & (background.eigenvalues > background.edge)
    modules = _likely_modules(posterior) if left_out is None else background.axes[:0]
    factors = np.vstack([background.axes[strong], modules]) / features.root

    # Adjust for as many factors as the rows allow, and for fewer if they separate the response.
    count = min(len(factors), (design.nobs - len(features.fixed)) // (2 * response.rows_per_batch))
    whole = response.fit(design.nuisance).deviance
    while count and response.ridge:
        left = response.fit(np.vstack([design.nuisance, factors[:count]])).deviance
        if left >= _LEAST_LEFT * whole:
            break
        count //= 2

    # Each direction's variance is taken over the least, so that every ratio is at least 1. Over the
    # usual variance, the null would give the features' directions too little, and a low threshold.
    ratios = np.exp(logs - least)
    adjusted = min(count, int(strong.sum()))
    weak = adjusted + np.flatnonzero(ratios[adjusted:] > _NOTICEABLE)
    return Hidden(factors[:count], background.axes[weak], ratios[weak] ** 0.5), left_out


@dataclass(frozen=True)
class _Estimate:
    """The background's covariance, estimated by least squares on the residual for every family.

    Attributes:
        log_variances: The posterior mean of log(total variance / the noise's) along each axis, and
            last in the other directions.
        strong_terms: The terms that were fitted beside it, by forward selection.
    """

    log_variances: np.ndarray
    strong_terms: list[int]

    @classmethod
    def of(cls, posterior: Posterior, background: Background) -> "_Estimate":
        problem = posterior.problem
        dictionary = problem.dictionary
        candidates = _candidates(posterior)
        owners = candidates.repeat(dictionary.sizes[candidates])
        rows = np.vstack([dictionary.columns[dictionary.columns_of(candidates)], problem.residual])
        along = rows @ background.axes.T
        variances = _variances(background)
        products = (along / (1 + variances[:, None, :-1])) @ along.T
        products += (rows @ rows.T - along @ along.T) / (1 + variances[:, -1:, None])
        outputs = problem.response.free_outputs
        dimensions = np.append(np.ones(len(along.T)), background.spare)
        log_prior = np.log(np.append(len(variances) - 1, np.ones(len(variances) - 1)))

        def log_posterior(terms: list[int]) -> np.ndarray:
            """The log posterior of these terms with each covariance. Their scale is fixed at 1."""
            own = np.flatnonzero(np.isin(owners, terms))
            inner = products[:, own[:, None], own] + np.eye(len(own))
            crossed = products[:, own, len(owners) :]
            left = np.trace(products[:, len(owners) :, len(owners) :], axis1=1, axis2=2)
            left = left - np.sum(crossed * np.linalg.solve(inner, crossed), axis=(1, 2))
            logs = np.linalg.slogdet(inner)[1] + np.log1p(variances) @ dimensions
            logs += problem.free_rows * np.log(np.maximum(left, 1e-300))
            return log_prior + dictionary.log_odds[terms].sum() - problem.power * outputs * logs / 2

        strong_terms: list[int] = []
        best = log_posterior(strong_terms)
        for term in candidates.tolist() * 2:  # a term may show only beside a later one
            if term in strong_terms:
                continue
            with_it = log_posterior([*strong_terms, term])
            # The last part is the prior's k!, which multiplies the odds of a further term by k + 1.
            log_odds = logsumexp(with_it) - logsumexp(best) + np.log1p(len(strong_terms))
            if log_odds > np.log(_STRONG_ODDS):
                strong_terms.append(term)
                best = with_it
        return cls(softmax(best) @ np.log1p(variances), strong_terms)


def _candidates(posterior: Posterior) -> np.ndarray:
    """The likeliest terms of features, as many as a draw usually holds, and the search's own."""
    problem = posterior.problem
    chances = posterior.held.mean(axis=0) * (problem.dictionary.classes >= FIRST_BLOCK)
    likeliest = np.argsort(-chances, kind="stable")[: int(chances.sum() + 1)]
    return np.array(list(dict.fromkeys([*likeliest.tolist(), *problem.start.tolist()])), np.int64)


def _variances(background: Background) -> np.ndarray:
    """The candidate covariances, one to a row, as variances along each axis and in the rest.

    The first is no background. The others are h K and h K^2, for each h in `_SIZES`.
    """
    eigenvalues = np.append(background.eigenvalues, background.rest)
    dimensions = np.append(np.ones(len(background.axes)), background.spare)
    shapes = np.array([eigenvalues**power for power in _POWERS])
    shapes /= np.maximum(np.average(shapes, 1, dimensions), 1e-300)[:, None]
    sized = np.vstack([0 * shapes[0], *(size * shapes for size in _SIZES)])
    if not background.edge:
        return sized
    rows_per_feature = (background.edge**0.5 - 1) ** 2
    tiny = _TINY_CHI_SQUARE * eigenvalues / rows_per_feature
    return np.minimum(sized, np.where(eigenvalues > background.edge, np.inf, tiny))


def _likely_modules(posterior: Posterior) -> np.ndarray:
    """The posterior mean of the sum of the modules, if most of the draws have any."""
    parts = module_parts(posterior)
    mean = np.mean(parts, axis=0)
    return mean if np.mean([part.any() for part in parts]) > 0.5 else mean[:0]


def _chromosomes_with_needles(posterior: Posterior, strong_terms: list[int]) -> np.ndarray | None:
    """Flags for the columns of each chromosome that holds one of the `strong_terms`.

    A background made of a variant's own neighbours takes up that variant's effect (Yang et al.
    2014). But a chromosome's tiny effects, once left out, add up to false needles. So it must first
    show a needle against the whole background.
    """
    dictionary = posterior.problem.dictionary
    units = dictionary.features.units
    design = units.design
    if design.kinship is not None:
        return None
    chromosomes = design.chromosomes
    if chromosomes is None or not strong_terms:
        return None
    sizes = np.bincount(chromosomes)
    order = pd.unique(chromosomes[units.first[dictionary.members[strong_terms].indices]])
    within_limit = sizes[order].cumsum() <= max(_MOST_LEFT_OUT * sizes.sum(), sizes[order[0]])
    flags = np.isin(chromosomes, order[within_limit])
    return flags if design.matrix.squares[~flags].any() else None
