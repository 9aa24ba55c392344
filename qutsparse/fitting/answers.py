"""What a fit works out only when asked: its findings, statistics and averaged predictor."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..answer.assessment import Assessment, assess
from ..answer.association import associate
from ..answer.hidden import hidden_of
from ..answer.intervals import Chosen, estimate
from ..design.design import Design
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..results.confidence import Association, Confidence, Start
from ..results.estimates import Estimates
from ..results.selection import Average
from ..search.haystack import MOST_NEURONS, Haystack
from ..search.method import find_needles
from ..search.model import Candidate
from ..thresholds.nulls import Screen
from ..thresholds.quantile import Threshold


@dataclass(frozen=True)
class Question:
    """What a model adds to its design: its statistic, and the shapes that a needle may have.

    `start` is what the search found, if the fit has already run it with `proposing` options.
    """

    screen: Callable[[FitOptions], Screen]
    curves: bool
    interactions: bool
    start: Start | None = None


@dataclass(frozen=True)
class Pending:
    design: Design
    question: Question
    options: FitOptions
    threshold: Threshold | None
    plain: Average
    chosen: Chosen

    @cached_property
    def assessment(self) -> Assessment:
        question = self.question
        if self.design.hidden is not None and self.design.hidden.assessment is not None:
            return self.design.hidden.assessment
        return assessment_of(
            self.design, question.curves, question.interactions, self.options, question.start
        )

    def confidence(self) -> Confidence:
        """A fit that selects nothing has not passed its test, and names no set."""
        confidence = self.assessment.confidence
        return confidence if len(self.chosen.used) else confidence.without_sets()

    def average(self) -> Average:
        return self.assessment.average or self.plain

    def estimates(self) -> Estimates:
        return estimate(self.design, self.chosen)

    def association(self) -> Association:
        return associate(self.question.screen(self.options), self.threshold, self.options)


def proposing(options: FitOptions) -> FitOptions:
    """The search proposes at its default settings, so that `alpha` changes no probability."""
    kept = ("seed", "n_jobs", "progress", "effort")
    return FitOptions(**{name: getattr(options, name) for name in kept})


def assessment_of(
    design: Design, curves: bool, interactions: bool, options: FitOptions, start: Start | None = None
) -> Assessment:
    design = replace(design, hidden=None)
    if start is None:
        hay = Haystack(design, MOST_NEURONS * curves, False, thread_count(options.n_jobs))
        start = start_of(find_needles(hay, proposing(options)).fit.model)
    allowed = (np.count_nonzero(start.weights, axis=1) == 1) | interactions
    start = Start(start.columns, start.weights[allowed], start.biases[allowed])
    return assess(design.working, start, curves, interactions, options)


def with_hidden(design: Design, curves: bool, interactions: bool, options: FitOptions) -> Design:
    """With `background=True` or a kinship, the design that the threshold and the needles see."""
    if design.background is not True:
        return design
    assessment = assessment_of(design, curves, interactions, options)
    if assessment.posterior is None:
        return design
    hidden, left_out = hidden_of(assessment.posterior)
    return replace(design, hidden=replace(hidden, assessment=assessment), foreground=left_out)


def start_of(model: Candidate) -> Start:
    sharpness = np.exp(model.bends[1])
    return Start(model.columns, model.weights * sharpness[:, None], model.bends[0] * sharpness)
