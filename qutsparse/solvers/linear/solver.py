"""What every linear solver offers, and what it returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from .fits import LinearFit


@dataclass(frozen=True)
class Solution:
    """The non-zero coefficients at one penalty level, with `objective = loss + t * penalty`.

    `gap` bounds the distance of the objective from its minimum. It is NaN without convexity.
    """

    t: float
    members: np.ndarray
    values: np.ndarray
    free: np.ndarray
    loss: float
    penalty: float
    gap: float
    converged: bool

    def coefficients(self, columns: int) -> np.ndarray:
        """All of them, columns x outputs."""
        coef = np.zeros((columns, self.free.shape[1]))
        coef.ravel()[self.members] = self.values
        return coef


class Solver(ABC):
    """Minimises `loss + t * penalty`, each time starting from its last solution."""

    convex = True
    fit: LinearFit
    null_loss: float

    @abstractmethod
    def largest_t(self) -> float:
        """Where a path starts: the smallest t that gives the null fit, if there is one."""

    def path_ratio(self, lasso_ratio: float) -> float:
        """The fall in t that takes this penalty about as far as `lasso_ratio` takes the lasso."""
        return lasso_ratio if self.convex else lasso_ratio**1.5

    @abstractmethod
    def solve(self, t: float, tolerance: float) -> Solution:
        """Stop when the duality gap is at most `tolerance` times the objective."""

    @abstractmethod
    def square_root_bound(self, solution: Solution, lam: float) -> float:
        """A lower bound on `|resid| + lam * penalty`, from the latest solution's residual."""
