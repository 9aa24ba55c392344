"""The method, from the search's proposals to the answer. docs/model.md has its formulas."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csc_array

from ..design.design import Design
from ..fitted.confidence import Confidence, Sets, Start
from ..options import FitOptions
from ..posterior.draws import Posterior
from ..posterior.problem import Problem
from ..posterior.sampler import sample
from ..proposals.offer import offer
from ..search.leaders import Leader
from ..terms.units import Units
from .sets import CredibleSet, CredibleSets
from .share import background_share


@dataclass(frozen=True)
class Assessment:
    """The credible sets, and the posterior that they came from unless every feature is constant."""

    confidence: Confidence
    posterior: Posterior | None = None
    modifiers: Confidence | None = None

    @property
    def leaders(self) -> list[Leader]:
        """For each finding, its members, and the columns of its likeliest term unless that is a
        line.
        """
        if self.posterior is None:
            return []
        dictionary = self.posterior.problem.dictionary
        units = dictionary.features.units
        chances = self.posterior.held.mean(axis=0)
        by_unit = dictionary.members.tocsc()
        leaders = []
        for members in (self.confidence.sets[k] for k in range(self.confidence.found)):
            unit = units.of_group[members[0]]
            terms = by_unit[:, [unit]].indices
            likeliest = terms[chances[terms].argmax()]
            inputs = dictionary.members[[likeliest]].indices
            is_line = likeliest < len(dictionary.kinds[0])  # the lines come first
            straight = is_line or units.widths[inputs].max() > 1
            partners = units.first[inputs[inputs != unit]]
            columns = np.append(units.design.starts[members[0]], partners)
            leaders.append(Leader(members, columns[:0] if straight else columns))
        return leaders


def assess(
    design: Design, start: Start, curves: bool, interactions: bool, options: FitOptions
) -> Assessment:
    """Build the model around the search's needles, sample its posterior, and find credible sets."""
    units = Units.of(design)
    if not len(units):
        nothing = np.zeros(0)
        return Assessment(_confidence(units, nothing, nothing, [], 0, 0.0, {}))
    return assess_problem(offer(units, start, curves, interactions, options), options)


def assess_problem(problem: Problem, options: FitOptions) -> Assessment:
    """Sample the posterior once, and read the credible sets from its draws."""
    sets_of = lru_cache(maxsize=2)(CredibleSets)

    def decided(draws: Posterior) -> bool:
        return not any(sets_of(own).undecided for own in (draws, draws.modifiers) if own)

    posterior = sample(problem, options, enough=decided)
    confidence = _described(posterior, sets_of(posterior), background_share(posterior))
    if posterior.modifiers is None:
        return Assessment(confidence, posterior)
    modifiers = _described(posterior.modifiers, sets_of(posterior.modifiers), 0.0)
    return Assessment(confidence, posterior, modifiers)


def _described(posterior: Posterior, sets: CredibleSets, share: float) -> Confidence:
    """Summarise the posterior. The findings come first, and then the other distinct sets."""
    findings = _strongest_first(sets.findings(), posterior)
    distinct = {frozenset(own.units.tolist()): own for own in [*findings, *sets.candidates()]}
    others = list(distinct.values())[len(findings) :]
    return _confidence(
        posterior.features.units,
        posterior.probabilities,
        posterior.errors,
        [*findings, *others],
        len(findings),
        share,
        posterior.acceptance,
    )


def _strongest_first(findings: list[CredibleSet], posterior: Posterior) -> list[CredibleSet]:
    """Sort the findings by the posterior mean variance of the score that their terms carry."""
    dictionary = posterior.problem.dictionary
    squares = np.zeros(len(dictionary.columns))
    for fit in posterior.fits:
        squares[fit.columns] += np.square(fit.coef).sum(axis=1)
    of_terms = np.add.reduceat(squares, dictionary.starts[:-1]) / dictionary.sizes
    inputs_per_term = np.maximum(posterior.members.sum(axis=1), 1)
    of_units = posterior.members.T @ (of_terms / inputs_per_term)
    return sorted(findings, key=lambda own: -of_units[own.units].sum())


def _confidence(
    units: Units,
    probabilities: np.ndarray,
    errors: np.ndarray,
    sets: list[CredibleSet],
    found: int,
    share: float,
    acceptance: dict[str, float],
) -> Confidence:
    """Restate the results for the user's features, in place of the units.

    Exact copies divide their unit's probability in proportion to their prior odds.
    """
    design = units.design
    first = design.features[design.starts[:-1]]
    names = design.group_names or tuple(design.coding.names[j] for j in first)
    of_feature = np.full(len(design.coding.names), -1)
    of_feature[design.features] = design.group_of
    probabilities = np.append(probabilities, 0)[units.of_group] * units.parts
    errors = np.append(errors, 0)[units.of_group] * units.parts

    # Each set's members are listed from the likeliest down.
    order = np.argsort(-probabilities, kind="stable")
    order = order[probabilities[order] > 0]
    ends = np.cumsum([0, *(len(own.units) for own in sets)])
    held = np.concatenate([np.zeros(0, int), *(own.units for own in sets)])
    holds = csc_array((np.ones(len(held)), held, ends), (len(units), len(sets)))
    members = holds.tocsr()[units.of_group[order]].tocsc()
    members.sort_indices()
    described = Sets(
        members=order[members.indices],
        starts=members.indptr.astype(int),
        probability=np.array([own.probability for own in sets]),
        lower_bound=np.array([own.lower_bound for own in sets]),
        purity=np.array([own.purity for own in sets]),
    )
    return Confidence(
        names, of_feature, probabilities, errors, described, found, share, acceptance=acceptance
    )
