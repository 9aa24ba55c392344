"""Modifiers: terms that change the effect of a treatment."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from . import priors
from .base import Slopes, Terms
from .features import Features


@dataclass(frozen=True)
class Modifiers(Terms):
    """A modifier is a term of `base` multiplied by each of the centred `arms`.

    The base reads features of its own, which are those that `design.treatment.candidates` gives.
    """

    features: Features
    base: Terms
    arms: np.ndarray
    log_shares: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return self.base.sizes * len(self.arms)

    @property
    def classes(self) -> np.ndarray:
        return np.full(len(self), priors.MODIFIERS)

    @property
    def members(self) -> Any:
        """No unit is marked, since a modifier need not matter on average over the arms."""
        return csr_array((len(self), len(self.features.units)))

    def values(self) -> np.ndarray:
        products = self.base.values()[:, None] * self.arms.astype(np.float32)
        return products.reshape(-1, self.arms.shape[1])

    def add_to(self, slopes: Slopes, coef: np.ndarray) -> None:
        by_arm = coef.reshape(-1, len(self.arms) * coef.shape[1])
        if slopes.by_arm is None:
            slopes.by_arm = Slopes.zero(len(self.base.features.ranked), by_arm.shape[1])
        self.base.add_to(slopes.by_arm, by_arm)
