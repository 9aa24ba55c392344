"""A fitted score as a function of new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..design.inputs import Inputs
from .effects import AveragedEffect


@dataclass(frozen=True)
class Predictor:
    """The score is `offset + covariate_coef @ covariates + effect(the columns of inputs)`, and any
    part that goes `by_arm`.
    """

    inputs: Inputs
    effect: Any
    offset: np.ndarray
    covariate_coef: np.ndarray
    by_arm: "ByArm | None" = None

    @property
    def all_inputs(self) -> list[Inputs]:
        return [self.inputs, *([self.by_arm.change.inputs] if self.by_arm else [])]

    def scores(self, exog: Any) -> tuple[np.ndarray, pd.Index | None]:
        """The scores of new rows as outputs x n, and the rows' labels if they have any."""
        effect = self.effect
        averaged = isinstance(effect, AveragedEffect)
        used, covariates, index = self.inputs.view(exog, effect.reach if averaged else np.inf)
        scores = self.offset[:, None] + self.covariate_coef @ covariates
        scores = scores + (effect.on(used) if averaged else effect.values(used[:]))
        return scores + (self.by_arm.scores(exog) if self.by_arm else 0.0), index

    @property
    def mean_benefit(self) -> np.ndarray:
        """The score under each other arm less that under the first, as arms x outputs."""
        covariates = self.inputs.covariates
        places = np.flatnonzero(np.isin(covariates.columns, self.inputs.coding.arm_columns))
        values = np.repeat(covariates.low[:, None], len(places) + 1, axis=1)
        values[places] = np.eye(len(places) + 1)[1:]
        scores = (self.covariate_coef @ covariates.expand(values)).T
        shared = self.by_arm and self.by_arm.shared
        return scores[1:] - scores[0] + (shared.mean_benefit if shared else 0.0)


@dataclass(frozen=True)
class ByArm:
    """What modifiers add to the score.

    Attributes:
        arms: Reads the centred indicator of each arm but the first.
        change: Each of those arms' benefit less its mean, with an arm's outputs side by side.
        shared: What they add in every arm.
    """

    arms: Inputs
    change: Predictor
    shared: Predictor | None = None

    def changes(self, exog: Any) -> np.ndarray:
        """Each row's benefit from each other arm, less its mean, as arms x outputs x n."""
        scores = self.change.scores(exog)[0]
        return scores.reshape(len(self.arms.columns), -1, scores.shape[1])

    def scores(self, exog: Any) -> np.ndarray:
        scores = np.einsum("ai,aoi->oi", self.arms.read(exog)[0], self.changes(exog))
        return scores + (self.shared.scores(exog)[0] if self.shared else 0.0)


@dataclass(frozen=True)
class Average:
    """The mean prediction of the plausible models, and its `scores` on the rows of the fit."""

    predictor: Predictor
    scores: np.ndarray
