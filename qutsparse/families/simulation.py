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
        """`(endog, the model's other arguments)` for a true score. Only numbers take `noise`."""

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        """What a study measures predictions against."""
        return score

    @staticmethod
    def prediction_error(predicted: np.ndarray, truth: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))
