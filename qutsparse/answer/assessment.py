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
        """For each finding, its members and the shape of its leader's likeliest term."""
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
            straight = likeliest < len(dictionary.kinds[0]) or units.widths[inputs].max() > 1
            columns = np.append(
                units.design.starts[members[0]], units.first[inputs[inputs != unit]]
            )
            leaders.append(Leader(members, columns[:0] if straight else columns))
        return leaders


def assess(
    design: Design, start: Start, curves: bool, interactions: bool, options: FitOptions
) -> Assessment:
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
    """By the variance of the score that each set's terms carry, on average over the draws."""
    dictionary = posterior.problem.dictionary
    squares = np.zeros(len(dictionary.columns))
    for fit in posterior.fits:
        squares[fit.columns] += np.square(fit.coef).sum(axis=1)
    of_terms = np.add.reduceat(squares, dictionary.starts[:-1]) / dictionary.sizes
    of_units = posterior.members.T @ (of_terms / np.maximum(posterior.members.sum(axis=1), 1))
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
    """From units to the user's features. Copies share their unit's probability by their odds."""
    design = units.design
    first = design.features[design.starts[:-1]]
    names = design.group_names or tuple(design.coding.names[j] for j in first)
    of_feature = np.full(len(design.coding.names), -1)
    of_feature[design.features] = design.group_of
    probabilities = np.append(probabilities, 0)[units.of_group] * units.parts
    errors = np.append(errors, 0)[units.of_group] * units.parts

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
