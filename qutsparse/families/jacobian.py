"""The derivatives of the scores in a model's parameters, stored once for all the outputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Jacobian:
    """The direction in which each parameter moves the scores (outputs x n).

    A unit of parameter a adds `mixing[a, k] * rows[source[a]]` to the scores of output k.
    """

    rows: np.ndarray
    source: np.ndarray
    mixing: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, outputs: int, first: int = 0) -> "Jacobian":
        """The Jacobian of a model that is linear in `rows`, for each output from `first` on."""
        mixing = np.eye(outputs)[first:].repeat(len(rows), axis=0)
        return cls(rows, np.arange(len(mixing)) % max(len(rows), 1), mixing)

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def written(self) -> np.ndarray:
        """The row of each direction, written out as directions x n."""
        return self.rows[self.source]

    def along(self, vectors: np.ndarray) -> np.ndarray:
        """Each direction's product with vectors of the scores' shape, which may be stacked."""
        return np.einsum("...ka,ak->...a", (vectors @ self.rows.T)[..., self.source], self.mixing)

    def combined(self, coef: np.ndarray) -> np.ndarray:
        """The change in the scores when the parameters change by `coef`."""
        each = np.zeros((len(self.rows), self.mixing.shape[1]))
        np.add.at(each, self.source, coef[:, None] * self.mixing)
        return each.T @ self.rows

    def unexplained(self, scores: np.ndarray) -> np.ndarray:
        """The scores less their least-squares fit on the directions, which may be collinear."""
        gram = (self.rows @ self.rows.T)[np.ix_(self.source, self.source)]
        gram *= self.mixing @ self.mixing.T
        gram += np.diag(1e-9 * gram.diagonal() + 1e-12)
        return scores - self.combined(np.linalg.solve(gram, self.along(scores)))
