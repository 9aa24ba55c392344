"""What a fit works out when it is first asked: findings, modules, effects and the average."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..answer.assessment import Assessment, assess
from ..answer.association import associate
from ..answer.average import average_of
from ..answer.benefit import ArmFit, Leading
from ..answer.chosen import Chosen
from ..answer.effects import estimate
from ..answer.hazards import changing_hazards, competitors
from ..answer.hidden import hidden_of
from ..answer.marginal import marginal_of
from ..answer.modules import modules_of
from ..design.design import Design
from ..fitted.confidence import Association, Confidence, Marginal, Start
from ..fitted.effects import LinearEffect
from ..fitted.estimates import Estimates
from ..fitted.incidence import Competitor
from ..fitted.modules import Module
from ..fitted.predictor import Average, Predictor
from ..fitted.treatment import Modification
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..search.haystack import MOST_NEURONS, Haystack
from ..search.method import find_needles
from ..search.model import Candidate
from ..thresholds.modification import modification_p_value
from ..thresholds.nulls import Screen
from ..thresholds.quantile import Threshold


@dataclass(frozen=True)
class Question:
    """What a model adds to its design: its statistic, and the shapes that a needle may have.

    `start` is what the search found, if the fit has already run it with `proposing` options, and
    `assessment` is the posterior's answer, if the fit has already needed it.
    """

    screen: Callable[[FitOptions], Screen]
    curves: bool
    interactions: bool
    start: Start | None = None
    assessment: Assessment | None = None


@dataclass(frozen=True)
class Pending:
    """Each method computes the part of `Answers` that has its name.

    Attributes:
        plain: The needles' own prediction, with no averaging.
        whole: Its scores on the rows of the fit, with the effects of any batches.
    """

    design: Design
    question: Question
    options: FitOptions
    threshold: Threshold | None
    plain: Average
    whole: np.ndarray
    chosen: Chosen

    @cached_property
    def assessment(self) -> Assessment:
        own = self.question
        return own.assessment or assessment_of(
            self.design, own.curves, own.interactions, self.options, own.start
        )

    @property
    def passed(self) -> bool:
        """A fit that selects nothing has not passed its test, and names nothing."""
        return len(self.chosen.used) > 0

    def confidence(self) -> Confidence:
        confidence = self.assessment.confidence
        return confidence if self.passed else confidence.without_sets()

    def modules(self) -> list[Module]:
        if not self.passed or (posterior := self.assessment.posterior) is None:
            return []
        return modules_of(self.design, posterior, self.confidence(), self.options)

    def average(self) -> Average:
        posterior = self.assessment.posterior
        return self.plain if posterior is None else average_of(posterior)

    def estimates(self) -> Estimates:
        return estimate(self.design, self.chosen, self.confidence(), self.arm_fit)

    @cached_property
    def p_modified(self) -> float:
        """The family-wise p-value of the strongest modifier of a treatment."""
        if self.design.coding.arms is None:
            return 1.0
        gradient = self.design.response.at(self.whole).evaluate(self.whole)[1]
        return modification_p_value(self.design, gradient, self.options)

    @property
    def modifiers(self) -> Confidence | None:
        return self.assessment.modifiers if self.p_modified <= self.options.alpha else None

    @cached_property
    def leading(self) -> Leading | None:
        """The leading feature of each modifier, if there are any."""
        if (modifiers := self.modifiers) is None or not modifiers.found:
            return None
        posterior: Any = self.assessment.posterior
        candidates = posterior.modifiers.features.design
        leaders = [modifiers.sets[k][0] for k in range(modifiers.found)]
        used = np.concatenate([np.flatnonzero(candidates.group_of == own) for own in leaders])
        return Leading(self.design, candidates, used[candidates.scale[used] > 0])

    @cached_property
    def arm_fit(self) -> ArmFit | None:
        return ArmFit.of(self.leading, self.chosen) if self.leading else None

    def modification(self) -> Modification:
        curves = self.arm_fit.curves() if self.arm_fit else {}
        return Modification(self.p_modified, self.modifiers, curves)

    def changing_hazards(self) -> pd.DataFrame:
        if self.design.response.status is None:
            return pd.DataFrame()
        return changing_hazards(self.design, self.chosen, self.options.alpha)

    def competitors(self) -> list[Competitor]:
        return [] if self.design.response.status is None else competitors(self.design, self.chosen)

    def association(self) -> Association:
        return associate(self.question.screen(self.options), self.threshold, self.options)

    def marginal(self) -> Marginal:
        return marginal_of(self.design)

    def covariates_only(self) -> Predictor:
        design = self.design
        fit = design.response.fit(design.nuisance, design.response.ridge + 1e-8)
        nothing = LinearEffect(np.zeros((len(fit.coef), 0)))
        inputs = design.inputs(np.zeros(0, np.int64))
        return Predictor(inputs, nothing, fit.intercept, design.covariate_coef(fit.coef))


def proposing(options: FitOptions) -> FitOptions:
    """The options for the search that proposes terms.

    They are the defaults, so that `alpha` changes no probability.
    """
    kept = ("seed", "n_jobs", "progress", "effort")
    return FitOptions(**{name: getattr(options, name) for name in kept})


def is_proposing(options: FitOptions) -> bool:
    return options.folds is None and options == proposing(options)


def assessment_of(
    design: Design,
    curves: bool,
    interactions: bool,
    options: FitOptions,
    start: Start | None = None,
) -> Assessment:
    """The one posterior of a fit. A design that is given the background has it already."""
    curves |= design.coding.arms is not None  # or a curved main effect could pass for a modifier
    if design.hidden is not None:
        if design.hidden.assessment is not None:
            return design.hidden.assessment
        design = replace(design, hidden=None)
        start = None
    if start is None:
        hay = Haystack(design, MOST_NEURONS * curves, False, thread_count(options.n_jobs))
        start = start_of(find_needles(hay, proposing(options)).fit.model)
    one_input = np.count_nonzero(start.weights, axis=1) == 1
    allowed = one_input | interactions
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
    """The search's model, with each neuron in the form softplus(weights . x + bias)."""
    sharpness = np.exp(model.bends[1])
    return Start(model.columns, model.weights * sharpness[:, None], model.bends[0] * sharpness)
