"""How sure a fit is, from the search's needles to its findings. Each step runs on first use."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from ..design.design import Design
from ..options import FitOptions
from ..results.confidence import LEVEL, Confidence, Sets, Start
from . import priors
from .chains import Posterior, sample
from .chromosomes import sample_with_background
from .fits import background_share
from .problem import Problem, problem_of
from .sets import Cover, Covers
from .units import Units

_AVERAGING = 4  # times a brief run. With less, the chains' own noise adds 4% to a squared error.


class Assessment:
    """With `curved`, a feature may act along a curve as well as a line."""

    def __init__(self, design: Design, start: Start, curved: bool, options: FitOptions) -> None:
        self.design, self.start, self.curved, self.options = design, start, curved, options
        self.units = Units.of(design)
        self._last: tuple[Posterior, Covers] | None = None

    def _covers(self, posterior: Posterior) -> Covers:
        if self._last is None or self._last[0] is not posterior:
            self._last = posterior, Covers(posterior)
        return self._last[1]

    @cached_property
    def problem(self) -> Problem:
        return problem_of(self.units, self.start, priors.CURVED * self.curved, self.options)

    @cached_property
    def posterior(self) -> Posterior:
        """The one that the findings come from."""
        design, problem = self.design, self.problem
        problem = problem.with_background(design.foreground) if design.background else problem
        return sample(problem, self.options, enough=lambda own: not self._covers(own).doubtful)

    @cached_property
    def given_background(self) -> Posterior:
        if self.design.background:
            return self.posterior
        return sample_with_background(self.problem, self.options, LEVEL, self.posterior.interest)[0]

    def for_prediction(self) -> Posterior:
        curved, options = priors.CURVED_IN_PREDICTION * self.curved, self.options
        problem = problem_of(self.units, self.start, curved, options).with_background()
        return sample(problem, replace(options, effort=_AVERAGING * options.effort))

    def confidence(self) -> Confidence:
        design, units = self.design, self.units
        first = design.features[design.starts[:-1]]
        names = design.group_names or tuple(design.coding.names[j] for j in first)
        of_feature = np.full(len(design.coding.names), -1)
        of_feature[design.features] = design.group_of
        if not len(units):
            none = np.zeros(len(names))
            sets = Sets(np.zeros(0, int), np.zeros(1, int), *np.zeros((4, 0)))
            return Confidence(names, of_feature, none, none, sets, 0, 0.0, design.background)
        # Copies share their unit's probability equally, and a constant has none.
        each = self.posterior.by_chain.mean(axis=0), self.posterior.errors
        probability, errors = (np.append(own / units.copies, 0)[units.of_group] for own in each)
        covers = self._covers(self.posterior)
        found = covers.findings()
        distinct = {frozenset(c.units.tolist()): c for c in [*found, *covers.candidates()]}
        sets = self._sets([*found, *list(distinct.values())[len(found) :]], probability)
        share = background_share(self.given_background)
        return Confidence(
            names, of_feature, probability, errors, sets, len(found), share, design.background
        )

    def _sets(self, covers: list[Cover], probability: np.ndarray) -> Sets:
        units, order = self.units, np.argsort(-probability, kind="stable")
        order = order[probability[order] > 0]
        ends = np.cumsum([0, *(len(cover.units) for cover in covers)])
        held = np.concatenate([np.zeros(0, int), *(cover.units for cover in covers)])
        holds = csc_array((np.ones(len(held)), held, ends), (len(units), len(covers)))
        given = np.diff((self.given_background.visits @ holds).tocsc().indptr)
        members = holds.tocsr()[units.of_group[order]].tocsc()
        members.sort_indices()
        figures = np.reshape([(c.probability, c.sure, c.purity) for c in covers], (-1, 3)).T.copy()
        given, starts = given / len(self.given_background.draws.noise), members.indptr.astype(int)
        return Sets(order[members.indices], starts, figures[0], figures[1], figures[2], given)
