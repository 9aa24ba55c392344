"""Least squares sees only the products between columns, so many rows can give way to a few."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from ..kernels.pool import Data, Terms
from .problem import Problem

_BLOCK_VALUES = 1 << 21


def shortened(problem: Problem, which: np.ndarray, data: Data) -> tuple[Terms, Data]:
    """The terms at `which`, with the same evidence. The background's own axes keep their rows."""
    size, (outputs, n) = problem.dictionary.size[which], data.y.shape
    first, kept = size.cumsum() - size, len(problem.spectrum.axes) if problem.spectrum else 0
    if n - kept < 2 * (count := size.sum() + outputs):
        return problem.terms(which), data
    columns, step = np.empty((count, n), np.float32), max(1, _BLOCK_VALUES // n // size.max())
    for k in range(0, len(which), step):
        own = problem.terms(which[k : k + step])
        for to, start, width in zip(first[k : k + step], own.first, own.size, strict=True):
            columns[to : to + width] = own.columns[start : start + width]
    columns[-outputs:] = data.y / (unit := np.sqrt(np.mean(data.y**2)) or 1.0)
    gram, step = np.zeros((count, count)), max(256, _BLOCK_VALUES // count)
    for k in range(kept, n, step):
        gram += (block := columns[:, k : k + step].astype(float)) @ block.T
    factor, order, rank, _ = dpstrf(gram, lower=True)
    short = np.hstack([columns[:, :kept], np.tril(factor)[np.argsort(order), :rank]])
    terms = Terms(
        short[:-outputs].astype(np.float32), first, size, problem.dictionary.log_prior[which]
    )
    roots = np.ascontiguousarray(data.roots[:, : kept + rank])
    return terms, data._replace(y=np.ascontiguousarray(short[-outputs:] * unit), roots=roots)
