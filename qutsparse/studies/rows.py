"""Simulate further rows that have the correlations of a pilot study."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_RUN = 4096  # features are linked only within runs of this many, so that nothing is p x p


@dataclass(frozen=True, eq=False)
class Pilot:
    """A pilot's values (rows x features), as leading principal components plus residuals.

    `common` is the means and the components, and `own` the residuals. `clusters` numbers the sets
    of features whose residuals are clearly correlated.

    A new row takes the common part of one pilot row, and for each cluster the residuals of another.
    So the leading factors and the clear correlations stay. Those that a few rows show by chance do
    not, as they would not in a larger study.
    """

    common: np.ndarray
    own: np.ndarray
    clusters: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Pilot":
        n, p = values.shape
        centred = values - values.mean(axis=0)
        z = _unit_columns(centred)
        axes, singular_values, _ = np.linalg.svd(z, full_matrices=False)
        noise_edge = 1 + (p / n) ** 0.5  # the largest singular value of noise (Marchenko-Pastur)
        factors = min(int(np.sum(singular_values > noise_edge)), n // 4)
        own = centred - axes[:, :factors] @ (axes[:, :factors].T @ centred)
        return cls(values - own, own, _clusters(_unit_columns(own), n - 1 - factors))

    def rows(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """New rows, and the pilot row whose common part each has."""
        parents = rng.integers(len(self.own), size=count)
        donors = rng.integers(len(self.own), size=(count, self.clusters.max() + 1))
        own = np.take_along_axis(self.own, donors[:, self.clusters], axis=0)
        return self.common[parents] + own, parents


def _unit_columns(centred: np.ndarray) -> np.ndarray:
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-150)


def _clusters(z: np.ndarray, dof: int) -> np.ndarray:
    """Number the connected sets of features, given unit columns with `dof` degrees of freedom.

    Two features are linked if their correlation exceeds what about one pair in a run of `_RUN`
    features reaches by chance.
    """
    labels: list[np.ndarray] = []
    for first in range(0, z.shape[1], _RUN):
        run = z[:, first : first + _RUN].astype(np.float32)
        width = run.shape[1]
        least = np.sqrt(1 - (width**2 + 1.0) ** (-2 / max(dof, 1)))
        links = coo_array(np.abs(run.T @ run) > least)
        labels.append(first + connected_components(links, directed=False)[1])
    return np.unique(np.concatenate(labels), return_inverse=True)[1]
