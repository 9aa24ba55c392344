"""The quantile universal threshold: one routine for every loss and penalty.

The zero solution is optimal exactly when `lam` is at least the penalty's dual norm of the loss's
gradient there. The threshold is the 1 - alpha quantile of that statistic when there is no signal.
"""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Protocol

import numpy as np
from scipy.special import bdtr, bdtrc

from ..errors import setting
from ..kernels.null import raise_to_dual_norm
from ..kernels.threads import thread_count, thread_map
from ..matrix.base import Matrix
from ..options import FitOptions
from ..progress import progress_bar

# A tile of this many columns by a block of draws stays in the second-level cache.
_TILE_COLUMNS = 512
_BLOCK_DRAWS = 256
# One task multiplies at most about this many pairs of numbers, so that Ctrl-C is prompt.
_TASK_WORK = 2e10
# By default, draw as many as this much work allows, within these limits.
_DEFAULT_WORK = 1.2e9
_FEWEST_DRAWS = 1000
_MOST_DRAWS = 10_000
_TAIL_DRAWS = 50  # at least this many are expected beyond the quantile
_BLOCK_VALUES = 1 << 24  # long draws come in smaller blocks
_STOPPING_LEVEL = 1e-4  # of the binomial test by which a simulation stops early
_sequential = ContextVar("sequential", default=False)
# The threshold is simulated in single precision. A statistic this close to it is a tie, which
# discrete data make common, and a tie selects nothing.
TIE = 1e-5


class Null(Protocol):
    """What a statistic's `gradient` (outputs x n) would be with no signal."""

    @property
    def gradient(self) -> np.ndarray: ...

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws as outputs x count x n, and a factor for the statistic of each."""


@dataclass(frozen=True)
class Threshold:
    """A simulated threshold.

    Attributes:
        lam: The 1 - alpha quantile of the null statistic. `float(threshold)` gives it too.
        draws: Every simulated value of the statistic.
        mc_error: The Monte Carlo standard error of `lam`.
        observed: The statistic of the data, or None if there was no response.
    """

    lam: float
    alpha: float
    null: str
    draws: np.ndarray
    mc_error: float
    observed: float | None

    def __float__(self) -> float:
        return self.lam

    def __repr__(self) -> str:
        return (
            f"Threshold(lam={self.lam:.4g}, mc_error={self.mc_error:.2g}, alpha={self.alpha}, "
            f"null={self.null!r}, draws={len(self.draws)})"
        )

    @property
    def least_alpha(self) -> float:
        """The least alpha that a test with these draws can attain.

        It is the share of the draws that tie with the largest, rounded to one over a whole number.
        """
        ties = np.mean(self.draws >= self.draws.max() * (1 - TIE))
        return 1 / round(1 / ties)

    def scaled(self, factor: float) -> "Threshold":
        sizes = {name: getattr(self, name) for name in ("lam", "draws", "mc_error", "observed")}
        return replace(self, **{k: size * factor for k, size in sizes.items() if size is not None})


@dataclass(frozen=True)
class DualNorm:
    """A penalty's dual norm: the largest, over the groups, of a group's norm over its weight.

    `code` names the norm within a group, from `kernels.null`.
    """

    code: int
    starts: np.ndarray
    weights: np.ndarray

    @cached_property
    def _factors(self) -> np.ndarray:
        return (1 / self.weights).astype(np.float32)

    @cached_property
    def tiles(self) -> list[tuple[int, int]]:
        """Runs of whole groups with about `_TILE_COLUMNS` columns each."""
        cuts = np.searchsorted(self.starts, np.arange(0, self.starts[-1], _TILE_COLUMNS))
        cuts = np.unique(np.append(cuts, len(self.weights))).tolist()
        return list(pairwise(cuts))

    def lengths(self, matrix: Matrix, gradient: np.ndarray) -> np.ndarray:
        """Each group's statistic on one gradient, for the Euclidean norm."""
        return np.sqrt(group_squares(matrix, gradient, self.starts)) / self.weights

    def of(self, matrix: Matrix, gradients: np.ndarray, tiles: slice = slice(None)) -> np.ndarray:
        """The statistic of each gradient (outputs x count x n), all in float32."""
        best = np.zeros((1, gradients.shape[1]), dtype=np.float32)
        for run in self._products(matrix, gradients, self.tiles[tiles]):
            raise_to_dual_norm(*run, self.code, best)
        return best[0]

    def each(self, matrix: Matrix, gradients: np.ndarray) -> Iterator[np.ndarray]:
        """Every group's own statistic (groups x count), a tile at a time."""
        for products, starts, factors in self._products(matrix, gradients, self.tiles):
            own = np.zeros((len(factors), gradients.shape[1]), dtype=np.float32)
            raise_to_dual_norm(products, starts, factors, self.code, own)
            yield own

    def _products(
        self, matrix: Matrix, gradients: np.ndarray, runs: list[tuple[int, int]]
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        outputs, count, n = gradients.shape
        vectors = _for_tiles(gradients, len(runs)).reshape(-1, n)
        parts = [slice(self.starts[low], self.starts[high]) for low, high in runs]
        for (low, high), products in zip(runs, matrix.products_in(parts, vectors), strict=True):
            starts = self.starts[low : high + 1]
            factors = self._factors[low:high]
            yield products.reshape(-1, outputs, count), starts, factors


def _for_tiles(gradients: np.ndarray, tiles: int) -> np.ndarray:
    """The gradients in float32, and in Fortran order if there are several tiles.

    BLAS reads that order faster, which then repays the copy.
    """
    flat = gradients.reshape(-1, gradients.shape[2])
    return np.asarray(flat, np.float32, "F" if tiles > 2 else "K").reshape(gradients.shape)


def group_squares(matrix: Matrix, gradient: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each group's squared product with `gradient`, summed over its columns and the outputs."""
    products = matrix.products(gradient.astype(np.float32))
    squares = np.einsum("jk,jk->j", products, products)
    return np.add.reduceat(squares, starts[:-1]) if len(starts) <= len(matrix) else squares


def default_draws(alpha: float, values: float) -> int:
    """How many draws to make for a matrix with this many `values`."""
    affordable = 100 * round(_DEFAULT_WORK / values / 100)
    return max(min(affordable, _MOST_DRAWS), _FEWEST_DRAWS, math.ceil(_TAIL_DRAWS / alpha))


def stopping_when_clear(allowed: bool) -> AbstractContextManager[bool]:
    """For fits that report only their needles: stop once more draws would not change them."""
    return setting(_sequential, allowed)


def simulate(
    matrix: Matrix,
    null: Null,
    norm: DualNorm,
    options: FitOptions,
    gradient: np.ndarray | None = None,
    only_first: bool = False,
) -> Threshold:
    """The threshold for these columns, beside the statistic of the observed `gradient`.

    Each block of draws has its own random stream, so the result does not depend on `n_jobs`.
    With `only_first`, the threshold decides no needle but the first.
    """
    outputs, n = null.gradient.shape
    total = options.draws or default_draws(options.alpha, matrix.size * outputs)
    block_size = int(np.clip(_BLOCK_VALUES // (outputs * n), 1, _BLOCK_DRAWS))
    each_tile = _TILE_COLUMNS * block_size * outputs * matrix.work / max(len(matrix), 1)
    span = max(1, int(_TASK_WORK / max(each_tile, 1)))
    parts = [slice(start, start + span) for start in range(0, len(norm.tiles), span)]

    @lru_cache(maxsize=2 * (len(parts) > 1))
    def drawn(start: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([options.seed, start])
        gradients, factors = null.draw(min(block_size, total - start), rng)
        return _for_tiles(gradients, len(norm.tiles)), factors

    def block(task: tuple[int, slice]) -> np.ndarray:
        start, part = task
        gradients, factors = drawn(start)
        return norm.of(matrix, gradients, part) * factors

    observed = None if gradient is None else float(norm.of(matrix, gradient[:, None])[0])
    in_rounds = observed is not None and options.draws is None and _sequential.get()
    draws = np.zeros(0)
    per_block = len(parts)
    block_count = math.ceil(total / block_size)
    with progress_bar(block_count * per_block, "Threshold", options.progress) as bar:
        while len(draws) < total:
            end = min(max(2 * len(draws), block_size), total) if in_rounds else total
            tasks = [
                (start, part) for start in range(len(draws), end, block_size) for part in parts
            ]
            found = thread_map(block, tasks, thread_count(options.n_jobs), bar.update)
            blocks = (
                np.max(found[k : k + per_block], axis=0) for k in range(0, len(found), per_block)
            )
            draws = np.concatenate([draws, *blocks])
            if in_rounds and _is_clear(draws, observed or 0.0, options.alpha, only_first):
                break
    lam, mc_error = upper_quantile(draws, options.alpha)
    return Threshold(lam, options.alpha, options.null, draws, mc_error, observed)


def _is_clear(draws: np.ndarray, observed: float, alpha: float, either_side: bool) -> bool:
    """Whether a binomial test puts the observed statistic clearly below the threshold.

    With `either_side`, clearly above it counts too.
    """
    beyond = int(np.sum(draws >= observed * (1 - TIE)))
    below = beyond > 0 and bdtrc(beyond - 1, len(draws), alpha) < _STOPPING_LEVEL
    return below or (either_side and bdtr(beyond, len(draws), alpha) < _STOPPING_LEVEL)


def upper_quantile(draws: np.ndarray, alpha: float) -> tuple[float, float]:
    """The order statistic that a new draw exceeds with chance at most alpha, and its error.

    The error comes from the spread of the order statistics two binomial sd to either side.
    """
    count = len(draws)
    rank = min(math.ceil((1 - alpha) * (count + 1)), count) - 1
    sd = math.sqrt(count * alpha * (1 - alpha))
    low = max(rank - math.ceil(2 * sd), 0)
    high = min(rank + math.ceil(2 * sd), count - 1)
    ordered = np.sort(draws)
    return float(ordered[rank]), float((ordered[high] - ordered[low]) * sd / (high - low))
