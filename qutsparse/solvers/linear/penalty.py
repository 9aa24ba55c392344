"""A penalty as the solvers see it: a code, blocks of coefficients and their weights."""

from dataclasses import dataclass

import numpy as np

from ...kernels import penalties, screening


@dataclass(frozen=True)
class Penalty:
    code: int
    starts: np.ndarray
    weights: np.ndarray

    @property
    def convex(self) -> bool:
        return self.code != penalties.HALF

    @property
    def arrays(self) -> tuple[int, np.ndarray, np.ndarray]:
        return self.code, self.starts, self.weights

    def value(self, coef: np.ndarray) -> float:
        return penalties.penalty_value(*self.arrays, coef)

    def restrict(self, blocks: np.ndarray) -> tuple[np.ndarray, "Penalty"]:
        """The coefficients in `blocks`, and the penalty on those alone."""
        members, offsets = screening.gather(self.starts, blocks)
        return members, Penalty(self.code, offsets, self.weights[blocks])

    def norms(self, coef: np.ndarray) -> np.ndarray:
        """The Euclidean norm of each block."""
        return np.sqrt(np.add.reduceat(coef * coef, self.starts[:-1]))
