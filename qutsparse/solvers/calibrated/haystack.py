"""The features in the forms that the search reads."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainccinv

from ...kernels.losses import GAUSSIAN, Target
from ...kernels.null import EUCLIDEAN
from ...kernels.scans import clip_columns
from ...kernels.threads import in_parts
from ...thresholds.quantile import DualNorm

# A direction with less than this share of a column's variance is empty.
_EMPTY = 1e-10
# Columns whose products with a random vector are this close are copies but for rounding.
_SAME_PRODUCT = 1e-9
_BLOCK_VALUES = 1 << 20


@dataclass(frozen=True)
class Haystack:
    """Standardised columns `xt` in groups, and unpenalised `zt` that starts with a row of ones.

    A Gaussian `target` has unit variance. The model may have `most_neurons` bends.
    """

    xt: np.ndarray
    zt: np.ndarray
    starts: np.ndarray
    target: Target
    strata: np.ndarray | None
    clusters: np.ndarray | None
    most_neurons: int
    relu: bool = False
    threads: int = 1

    @property
    def n(self) -> int:
        return self.xt.shape[1]

    @property
    def gaussian(self) -> bool:
        return self.target.family == GAUSSIAN

    @property
    def free_outputs(self) -> int:
        """Class scores can all shift together, so one of them is not free."""
        return max(len(self.target.y) - 1, 1)

    @cached_property
    def grouped(self) -> bool:
        return len(self.starts) - 1 < len(self.xt)

    @cached_property
    def group_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @cached_property
    def weighted(self) -> bool:
        return bool(np.ptp(self.target.weights) > 0)

    @cached_property
    def screen(self) -> np.ndarray:
        """What each group adds to `zt`, as uncorrelated float32 columns with sd 1, or zeros."""
        if len(self.zt) == 1 and not self.grouped:
            return self.xt.astype(np.float32)
        screen, sizes = np.empty(self.xt.shape, np.float32), np.diff(self.starts)
        weights = self.target.weights / (self.n - 1)
        for size in np.unique(sizes):
            firsts, step = self.starts[:-1][sizes == size], 1 + _BLOCK_VALUES // (size * self.n)
            for start in range(0, len(firsts), step):
                rows = (firsts[start : start + step, None] + np.arange(size)).ravel()
                block = self.xt[rows]
                block -= block @ (self.zt[1:] * weights).T @ self.zt[1:]
                block = block.reshape(-1, size, self.n)
                spread, axes = np.linalg.eigh((block * weights) @ block.swapaxes(1, 2))
                axes *= ((spread > _EMPTY) / np.sqrt(np.maximum(spread, _EMPTY)))[:, None]
                screen[rows] = (axes.swapaxes(1, 2) @ block).reshape(-1, self.n)
        return screen

    @cached_property
    def dofs(self) -> np.ndarray:
        """The number of free coefficients in each group's linear part."""
        if not self.grouped:
            return np.full(len(self.xt), self.free_outputs)
        ranks = np.add.reduceat(self.screen.any(axis=1).astype(np.int64), self.starts[:-1])
        return np.maximum(ranks, 1) * self.free_outputs

    @cached_property
    def width(self) -> int:
        """The number of groups to choose from. Constant ones and exact copies add no choice."""
        probe = np.random.default_rng(0).standard_normal(self.n)
        sums = np.add.reduceat(np.einsum("ij,j->i", self.xt, probe) ** 2, self.starts[:-1])
        distinct = np.diff(np.sort(sums), prepend=0) > _SAME_PRODUCT * np.sort(sums)
        return max(int(distinct.sum()), 1)

    @cached_property
    def clipped(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns with their far values pulled in, and their 3rd, 4th and 6th moments."""
        columns, moments = np.empty(self.xt.shape, np.float32), np.empty((len(self.xt), 3))
        self.scan(lambda part: clip_columns(self.xt[part], columns[part], moments[part]))
        return columns, moments.T.copy()

    def scan(self, task: Callable[[slice], object]) -> None:
        """Run a pass over all the columns, as a task on each thread's share of them."""
        in_parts(task, len(self.xt), self.xt.size, self.threads)

    def with_response(self, values: np.ndarray) -> "Haystack":
        """The same features, in the forms already made, with another Gaussian response."""
        other = copy.copy(self)
        vars(other)["target"] = self.target._replace(y=values)
        return other

    def norm(self, alpha: float) -> DualNorm:
        """The statistic of `screen`, weighted so that each group is as likely a false alarm."""
        dofs, where = np.unique(np.append(self.dofs, self.free_outputs), return_inverse=True)
        rest = np.maximum((self.n - len(self.zt)) * self.free_outputs - dofs, 1)
        shares = betainccinv(dofs / 2, rest / 2, alpha / len(self.dofs))
        return DualNorm(EUCLIDEAN, self.starts, np.sqrt(shares / shares[0])[where[:-1]])

    def pulls(self, gradient: np.ndarray) -> np.ndarray:
        """Each group's squared product with `gradient`, summed over its columns and the outputs."""
        squares = np.square(gradient.astype(np.float32) @ self.screen.T).sum(axis=0)
        return np.add.reduceat(squares, self.starts[:-1]) if self.grouped else squares

    def columns(self, group: int) -> np.ndarray:
        """The group's columns that are not constant."""
        first = self.starts[group]
        return first + np.flatnonzero(self.xt[first : self.starts[group + 1]].any(axis=1))


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest values, largest first, and earliest among equals."""
    if count >= len(values):
        return np.argsort(-values, kind="stable")
    least = np.partition(values, -count)[-count]
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")][:count]
