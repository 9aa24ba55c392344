"""The modules to report: groups that are associated with the response beyond the findings.

The posterior may be torn between a module and any of its members while the association itself is
certain. So modules are reported by the threshold's own permutation test, given the findings.
"""

from dataclasses import replace

import numpy as np

from ..design.design import Design
from ..fitted.confidence import PURITY, Confidence
from ..fitted.modules import Module
from ..matrix.ranks import on_ranks
from ..options import FitOptions
from ..posterior.draws import Posterior
from ..search.haystack import Haystack, largest
from ..thresholds.nulls import Screen, forward_pilot
from ..thresholds.quantile import default_draws, simulate
from .association import associate

_FEWEST_MEMBERS = 3
_MOST_VALUES = 2e7  # of the associated columns, which are held to correlate them
_REFINEMENTS = 2


def modules_of(
    design: Design, posterior: Posterior, confidence: Confidence, options: FitOptions
) -> list[Module]:
    """Gather the features that are associated with the response, given the findings, into modules.

    A module's leader has a family-wise p-value of at most alpha, and each member a q-value of at
    most alpha.
    """
    given = _given_findings(design, posterior, confidence)
    if 2 * len(given.nuisance) > design.nobs:
        return []
    hay = Haystack(given, 0, False, 1)
    if not hay.response.fit(given.nuisance).deviance > 1e-8 * design.nobs:
        return []
    options = replace(options, null="permutation", draws=default_draws(options.alpha, np.inf))
    screen = Screen.of(hay.design, hay.adjusted, hay.norm(options.alpha), options, forward_pilot)
    threshold = simulate(screen.matrix, screen.null, screen.norm, options, screen.gradient)
    if not threshold.lam < (threshold.observed or 0):
        return []
    association = associate(screen, threshold, options)

    eligible = (association.q_value <= options.alpha) & (np.diff(design.starts) == 1)
    for k in range(confidence.found):
        eligible[confidence.sets[k]] = False
    count = min(int(eligible.sum()), int(_MOST_VALUES / design.nobs))
    groups = largest(association.statistic * eligible, count) if count else np.zeros(0, int)
    z = hay.adjusted[design.starts[groups]] * np.sqrt(design.weights / (design.nobs - 1))

    modules = []
    free = np.ones(len(groups), bool)
    for leader in np.flatnonzero(association.p_adjusted[groups] <= options.alpha).tolist():
        if not free[leader]:
            continue
        signs = _gather(z, leader, free)
        free[leader] = False
        own = np.flatnonzero(signs)
        if len(own) < _FEWEST_MEMBERS:
            continue
        free[own] = False
        members = groups[own]
        module = Module(
            members=members,
            columns=design.starts[members],
            signs=signs[own],
            strengths=association.statistic[members] / threshold.lam,
            direction=screen.gradient @ (signs @ z / np.sqrt(design.weights)),
            p_adjusted=float(association.p_adjusted[members[0]]),
        )
        modules.append(module)
    return modules


def _gather(z: np.ndarray, leader: int, free: np.ndarray) -> np.ndarray:
    """The sign of each `free` column that belongs to the leader's module, and 0 for the others.

    A member correlates by `PURITY` with the signed sum of the members, which starts as the leader.
    """
    factor = z[leader]
    for _ in range(1 + _REFINEMENTS):
        correlations = z @ factor / np.linalg.norm(factor)
        signs = np.sign(correlations) * (free & (np.abs(correlations) >= PURITY))
        signs[leader] = 1
        factor = signs @ z
    return signs


def _given_findings(design: Design, posterior: Posterior, confidence: Confidence) -> Design:
    """The design on the rank scale, adjusted for each finding's likeliest terms."""
    dictionary = posterior.problem.dictionary
    features = dictionary.features
    chances = posterior.held.mean(axis=0)
    by_unit = dictionary.members.tocsc()
    terms: set[int] = set()
    for k in range(confidence.found):
        own = by_unit[:, features.units.of_group[confidence.sets[k]]].indices
        terms.update(own[chances[own] >= min(chances[own].max(), 0.5)].tolist())
    columns = dictionary.columns[dictionary.columns_of(np.array(sorted(terms), np.int64))]
    adjusted = columns.astype(float) / features.root
    if design.products is not None:
        adjusted = np.vstack([design.products, adjusted])
    return replace(design, matrix=on_ranks(design.matrix, design.weights), products=adjusted)
