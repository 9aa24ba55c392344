"""Counts whose variance is their mean.

Real counts vary more, so needles are selected with a negative binomial working likelihood.
"""

from typing import Any

import numpy as np

from .counts import Counts
from .negative_binomial import NegativeBinomial


class Poisson(Counts):
    family = "poisson"
    overdispersion_remedy = "family='negative_binomial' allows for that."

    def working(self, columns: np.ndarray) -> NegativeBinomial:
        same = NegativeBinomial(self.name, self.values, self.weights, extras=self.extras)
        return same.working(columns)

    @classmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        return rng.poisson(np.exp(score)), {"family": cls.family}
