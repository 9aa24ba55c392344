"""Centre and scale columns without overflow or loss of precision."""

import numpy as np

from ..kernels.threads import spare_threads, thread_map
from .base import BLOCK_VALUES

# Values that differ by no more than rounding does are one constant.
_ROUNDING = 8 * np.finfo(float).eps


def varies(reach: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Whether columns that go this far from one of their values are more than a constant."""
    return reach > _ROUNDING * np.abs(origin) + np.finfo(float).tiny


def standardize(columns: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each row of `columns` weighted mean 0 and sd 1 (with n - 1), in place.

    Returns the centres and scales. A constant row becomes zeros, with a scale of 1.
    """
    count, n = columns.shape
    center = np.empty(count)
    scale = np.empty(count)
    step = max(1, BLOCK_VALUES // n)

    def task(start: int) -> None:
        block = columns[start : start + step]
        origin = block[:, 0].copy()
        block -= origin[:, None]
        reach = np.abs(block).max(axis=1)
        varying = varies(reach, origin)
        reach[~varying] = 1
        block *= (varying / reach)[:, None]
        mean = np.einsum("ij,j->i", block, weights) / n
        block -= mean[:, None]
        spread = np.sqrt(np.einsum("ij,j->i", block * block, weights) / (n - 1))
        spread[~varying] = 1
        block *= (1 / spread)[:, None]
        center[start : start + step] = origin + mean * reach
        scale[start : start + step] = spread * reach

    if count <= step:
        task(0)
    else:
        thread_map(task, range(0, count, step), min(spare_threads(), 1 + count // (8 * step)))
    return center, scale
