"""What a machine's scores say about the class. That depends on the loss that fitted them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..errors import InputError
from ..families.outcome import Outcome

REJECT = "reject"


@dataclass(frozen=True)
class DecisionRule:
    """Scores have one row for two classes, and otherwise a row for each class against the rest."""

    loss: str
    interval: tuple[float, float]

    @property
    def rejects(self) -> bool:
        return self.loss == "double_hinge"

    @property
    def estimates_probability(self) -> bool:
        return self.loss in ("squared_hinge", "truncated_logistic")

    @property
    def cuts(self) -> tuple[float, float]:
        """A score below the first is negative, above the second positive, and between rejected."""
        lo, hi = self.interval
        if self.rejects:
            return float(logit(lo)), float(logit(hi))
        if self.loss == "truncated_logistic" and not lo < 0.5 < hi:
            cut = float(logit((lo + hi) / 2))  # the fit cannot tell where p crosses one half
            return cut, cut
        return 0.0, 0.0

    @staticmethod
    def signs(response: Outcome) -> np.ndarray:
        """The labels -1 and +1 of each machine."""
        count = len(response.classes)
        positive = np.arange(count) if count > 2 else np.array([1])
        return np.where(response.values == positive[:, None], 1.0, -1.0)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Each row's position among the classes, or -1 to reject it."""
        low, high = self.cuts
        if len(scores) == 1:
            return np.where(scores[0] > high, 1, np.where(scores[0] <= low, 0, -1))
        best = scores.argmax(axis=0)
        return np.where(scores.max(axis=0) > high, best, -1) if self.rejects else best

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The probability of each machine's positive class."""
        if not self.estimates_probability:
            raise InputError(
                f"loss={self.loss!r} cannot estimate a probability. Ask for which='class' or "
                "'linear', or fit loss='truncated_logistic' or 'squared_hinge'."
            )
        if self.loss == "truncated_logistic":
            return np.clip(expit(scores), *self.interval)
        chances = np.clip((scores + 1) / 2, 0, 1)
        if len(scores) == 1:
            return chances
        chances = np.where(chances.any(axis=0), chances, scores == scores.max(axis=0))
        return chances / chances.sum(axis=0)

    def bounds(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest probability that the loss allows at these scores."""
        if self.loss not in ("double_hinge", "truncated_logistic"):
            raise InputError(
                f"which='bounds' needs the interval of loss='double_hinge' or "
                f"'truncated_logistic', but the loss is {self.loss!r}."
            )
        lo, hi = self.interval
        inside = (lo, hi) if self.rejects else (expit(scores), expit(scores))
        zones = [scores <= logit(lo), scores > logit(hi)]
        return np.select(zones, [0.0, hi], inside[0]), np.select(zones, [lo, 1.0], inside[1])
