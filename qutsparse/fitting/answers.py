"""What a fit works out only when asked: its findings, statistics and averaged predictor."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..confidence.assessment import Assessment
from ..confidence.association import associate
from ..confidence.average import average_of
from ..confidence.intervals import Chosen, estimate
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

    `start` is what the default search found, if it has been run at the threshold.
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
        question, options, start = self.question, self.options, self.question.start
        if start is None:
            neurons, threads = MOST_NEURONS * question.curves, thread_count(options.n_jobs)
            plain = replace(options, lam=None, null="permutation", draws=None)
            start = start_of(
                find_needles(Haystack(self.design, neurons, False, threads), plain).fit.model
            )
        kept = (np.count_nonzero(start.weights, axis=1) == 1) | question.interactions
        start = Start(start.columns, start.weights[kept], start.biases[kept])
        return Assessment(
            replace(self.design, hidden=None).working, start, question.curves, options
        )

    def confidence(self) -> Confidence:
        return self.assessment.confidence()

    def average(self) -> Average:
        if not len(self.assessment.units):
            return self.plain
        return average_of(self.assessment.for_prediction())

    def estimates(self) -> Estimates:
        return estimate(self.design, self.chosen)

    def association(self) -> Association:
        return associate(self.question.screen(self.options), self.threshold, self.options)


def start_of(model: Candidate) -> Start:
    sharpness = np.exp(model.bends[1])
    return Start(model.columns, model.weights * sharpness[:, None], model.bends[0] * sharpness)
