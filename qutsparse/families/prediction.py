"""What results need of a family: predictions, residuals and measures of fit from its scores."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError
from .likelihood import Likelihood


class Prediction(Likelihood):
    """Every method takes scores that are outputs x n."""

    score_name: ClassVar[str]
    ratio_name: ClassVar[str | None] = None  # what the exponential of a slope is called
    sets_note: ClassVar[str]
    overdispersion_remedy: ClassVar[str | None] = None
    explained_name: ClassVar = "Deviance explained"
    error_name: ClassVar = "mean deviance"
    residual_names: ClassVar = ("Residual", "Residual")  # as they are, and made nearly normal

    @abstractmethod
    def mean(self, scores: np.ndarray) -> np.ndarray:
        """Means, relative hazards, or probabilities with a row for every class."""

    @abstractmethod
    def scores_of(self, means: np.ndarray) -> np.ndarray:
        """The inverse of `mean`, for predictions that another method made."""

    def predict(self, scores: np.ndarray, which: str) -> tuple[np.ndarray, Any]:
        """The values that `predict` gives, and a name for them or None."""
        if which != "mean":
            raise InputError(f"which={which!r} needs classes, but the family is {self.family!r}.")
        return self.mean(scores)[0], None

    def survival(
        self, fitted: np.ndarray, scores: np.ndarray, strata: np.ndarray | None, times: np.ndarray
    ) -> np.ndarray:
        """The survival probabilities at `times`, as rows x times.

        The rows have these `scores` and `strata`. The baseline comes from the fit's scores,
        `fitted`.
        """
        raise NotImplementedError

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """Each class's probability in the rows of the fit."""
        return self.mean(scores)

    def held_out_deviance(self, scores: np.ndarray, held: np.ndarray) -> float:
        """The deviance of the rows flagged in `held`, from every row's scores."""
        return self.take(held).deviance(scores[:, held])

    def ranking(self, scores: np.ndarray) -> dict[str, float]:
        """Measures of how well the scores order the rows."""
        return {}

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        """The family's own entries in a summary."""
        return []

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        """The response less its fitted mean."""
        return self.evaluate(scores)[1] / self.weights

    def normal_residuals(self, scores: np.ndarray) -> np.ndarray:
        """Residuals that should be nearly normal: deviance residuals, if the family has them."""
        return self.residuals(scores)[0]

    def for_glmnet(self) -> dict[str, Any]:
        """glmnet's nearest `family`, the columns of its `y`, and any `offset` and `strata`."""
        return {"family": self.family, "y": self.values}

    def score_residuals(self, residuals: np.ndarray) -> np.ndarray | None:
        """The residuals in the units of the score, if they have such a form."""
        return None
