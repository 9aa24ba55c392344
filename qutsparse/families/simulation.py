"""What studies need of a family: responses drawn from a known score."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np


class Simulation(ABC):
    """These belong to the family, and need no data."""

    planted_by: ClassVar = "size"  # the argument that sets the strength of a planted signal

    @classmethod
    @abstractmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        """Draw a response at a true score. Returns it and the model's other arguments.

        Only a numeric response uses `noise`.
        """

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        """The true value at this score, against which a study measures predictions."""
        return score

    @staticmethod
    def prediction_error(predicted: np.ndarray, truth: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))
