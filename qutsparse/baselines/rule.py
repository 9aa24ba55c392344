"""What every method in a comparison is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..design.design import Design, HeldOut
from ..design.folds import make_folds
from ..fitted.effects import LinearEffect
from ..fitted.selection import SelectedFit
from ..fitting.selecting import Score


@dataclass(frozen=True)
class Task:
    """The data and settings that a baseline is fitted with.

    `design` holds the training rows. They lie at the positions `rows` in `whole`, or are all of it
    if `rows` is None.
    """

    whole: Design
    design: Design
    rows: np.ndarray | None = None
    alpha: float = 0.05
    seed: int = 0
    n_jobs: int | None = None

    def tuning_folds(self) -> np.ndarray:
        """The folds on which every cross-validated baseline chooses its penalty."""
        return make_folds(self.design, None, self.seed)


@dataclass(frozen=True)
class Rule:
    """A fitted prediction rule.

    It has the selected features, strongest first, and a function that gives the linear predictor
    (outputs x n) of new rows.
    """

    needles: list[Any]
    scores: Callable[[HeldOut | Any], np.ndarray]


class Baseline:
    """A method that gives one rule for each of its `labels`."""

    labels: tuple[str, ...]

    def prepare(self) -> None:
        """Load what `fit` needs, so that loading is not timed."""

    def fit(self, task: Task) -> list[Rule]:
        raise NotImplementedError

    def describe(self, design: Design) -> str:
        """A sentence for the summary, or nothing."""
        return ""


def rule_of(fit: SelectedFit) -> Rule:
    return Rule(fit.needles, lambda exog: fit.predictor.scores(exog)[0])


def linear_rule(design: Design, intercept: np.ndarray, gamma: np.ndarray, coef: np.ndarray) -> Rule:
    """The rule `intercept + gamma @ design.nuisance + coef @ design.matrix`, a row an output."""
    used = np.flatnonzero(coef.any(axis=0))
    predictor = Score(used, LinearEffect(coef[:, used]), intercept, gamma).predictor(design)
    sizes = np.bincount(design.features[used], np.sum(coef[:, used] ** 2, axis=0))
    strongest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return Rule([design.coding.names[j] for j in strongest], lambda new: predictor.scores(new)[0])


def unexplained(design: Design, rows: np.ndarray) -> np.ndarray:
    """The residuals of each of `rows` after regression on the intercept and unpenalised columns."""
    weighted = rows * design.weights
    mean = weighted.mean(axis=1, keepdims=True)
    return rows - mean - (weighted @ design.nuisance.T) @ design.nuisance / (design.nobs - 1)


def least_squares_rule(design: Design, coef: np.ndarray) -> Rule:
    """The Gaussian rule with `coef` on the features, and the rest fitted by least squares."""
    rest = (design.response.values - coef @ design.matrix[:])[None] * design.weights
    gamma = rest @ design.nuisance.T / (design.nobs - 1)
    return linear_rule(design, rest.mean(axis=1), gamma, coef[None])
