"""Cox's partial likelihood with Efron's rule for ties, as sums over risk sets.

A moment is a stratum and a time at which some row ends. `layout` holds the order of the rows by
their moments, the first moment at which each row is at risk, where each moment starts in that
order, and whether each is fresh: no row is at risk both at it and at the one before.
"""

import math
from typing import Any

import numpy as np

from ..kernels.jit import inner, kernel

_TINY = 1e-150  # keeps a risk set's total positive when every score in it underflows


def layout_of(times: np.ndarray, entries: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """A row is at risk after its entry, up to and including its time."""
    ranks = np.unique([times, entries], return_inverse=True)[1].reshape(2, -1)
    ends, begins = ranks + strata * ranks.size
    order = np.argsort(ends, kind="stable")
    moments, starts = np.unique(ends[order], return_index=True)
    first = np.searchsorted(moments, begins, side="right")
    fresh = np.minimum.accumulate(first[order][::-1])[::-1][starts] == np.arange(len(starts))
    return np.concatenate([order, first, starts, [len(order)], fresh, [1]], dtype="i8")


@inner
def parts_of(layout: Any, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    middle = n + len(layout) // 2
    return layout[:n], layout[n : 2 * n], layout[2 * n : middle], layout[middle:]


@inner
def _totals(y: Any, layout: Any, values: Any, totals: Any) -> None:
    """For each moment, the sum of `values` over its risk set, and over its events."""
    order, first, starts, fresh = parts_of(layout, len(values))
    for t in range(len(starts)):
        totals[t, 2] = 0.0
    at_risk = 0.0
    for t in range(len(starts) - 2, -1, -1):
        at_risk, tied = 0.0 if fresh[t + 1] else at_risk - totals[t + 1, 2], 0.0
        for place in range(starts[t], starts[t + 1]):
            i = order[place]
            at_risk, tied = at_risk + values[i], tied + y[0, i] * values[i]
            if not fresh[first[i]]:
                totals[first[i], 2] += values[i]
        totals[t, 0], totals[t, 1] = at_risk, tied


@inner
def _risk_sets(y: Any, w: Any, layout: Any, eta: Any) -> tuple[float, np.ndarray, np.ndarray]:
    """The deviance, each row's weighted risk, and sums over each moment's Efron steps.

    Step l of d tied events has the denominator D = (risk set) - f * (risk of the events), with
    f = l / d. With the events' mean weight m, the columns of the sums total m / D, m f / D,
    m / D^2, m f / D^2 and m f^2 / D^2. Risks are relative to the largest.
    """
    order, _, starts, _ = parts_of(layout, len(w))
    risk, sums, totals = np.empty(len(w)), np.zeros((len(starts), 5)), np.empty((len(starts), 3))
    top, loglik = eta[0, 0], 0.0
    for i in range(len(w)):
        top = max(top, eta[0, i])
    for i in range(len(w)):
        risk[i] = w[i] * math.exp(eta[0, i] - top)
        loglik += y[0, i] * w[i] * (eta[0, i] - top)
    _totals(y, layout, risk, totals)
    for t in range(len(starts) - 1):
        count, mass, tied = 0, 0.0, totals[t, 1]
        for place in range(starts[t], starts[t + 1]):
            if y[0, order[place]] > 0:
                count, mass = count + 1, mass + w[order[place]]
        for step in range(count):
            f, mean = step / count, mass / count
            inverse = 1.0 / (max(totals[t, 0], tied, _TINY) - f * tied)
            loglik += mean * math.log(inverse)
            sums[t, 0] += mean * inverse
            sums[t, 1] += mean * f * inverse
            sums[t, 2] += mean * inverse * inverse
            sums[t, 3] += mean * f * inverse * inverse
            sums[t, 4] += mean * f * f * inverse * inverse
    return -2.0 * loglik, risk, sums


@inner
def _exposure(y: Any, layout: Any, steps: Any, before: Any, out: Any) -> None:
    """Each row's sum of `steps[:, 0]` while it is at risk, less `steps[:, 1]` at its own event."""
    (order, first, starts, fresh), total = parts_of(layout, len(out)), 0.0
    for t in range(len(starts) - 1):
        before[t] = 0.0 if fresh[t] else total
        total = before[t] + steps[t, 0]
        for place in range(starts[t], starts[t + 1]):
            i = order[place]
            out[i] = total - before[first[i]] - y[0, i] * steps[t, 1]


def deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total, risk, sums = _risk_sets(y, w, layout, eta)
    _exposure(y, layout, sums, np.empty(len(sums)), gradient[0])
    for i in range(len(w)):
        gradient[0, i] = w[i] * y[0, i] - risk[i] * gradient[0, i]
    return total


def hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    _, risk, sums = _risk_sets(y, w, layout, eta)
    totals, before = np.empty((len(sums), 3)), np.empty(len(sums))
    hazards, values = np.empty(len(w)), np.empty(len(w))
    _exposure(y, layout, sums, before, hazards)
    for m in range(len(vectors)):
        for i in range(len(w)):
            values[i] = risk[i] * vectors[m, i]
        _totals(y, layout, values, totals)
        for t in range(len(sums) - 1):
            at_risk, tied = totals[t, 0], totals[t, 1]
            totals[t, 0] = at_risk * sums[t, 2] - tied * sums[t, 3]
            totals[t, 1] = at_risk * sums[t, 3] - tied * sums[t, 4]
        _exposure(y, layout, totals, before, out[m])
        for i in range(len(w)):
            out[m, i] = values[i] * hazards[i] - risk[i] * out[m, i]
    return 0.0


@kernel
def event_sums(y: Any, w: Any, layout: Any, eta: Any, vectors: Any) -> Any:
    """For each moment, the step in the hazard of the largest score; and the weight of its events
    times each vector's mean over its risk set.
    """
    _, risk, sums = _risk_sets(y, w, layout, eta)
    totals, values = np.empty((len(sums), 3)), np.empty(len(w))
    means = np.empty((len(vectors), len(sums) - 1))
    for m in range(len(vectors)):
        for i in range(len(w)):
            values[i] = risk[i] * vectors[m, i]
        _totals(y, layout, values, totals)
        for t in range(len(sums) - 1):
            means[m, t] = totals[t, 0] * sums[t, 0] - totals[t, 1] * sums[t, 1]
    return sums[:-1, 0], means


@kernel
def innovations(layout: Any, risk: Any, expected: Any, gradient: Any, rows: Any) -> Any:
    """The Hessian sums the variances of nested risk sets. Adding rows latest first, each variance
    grows by a multiple of `(x - mean of the rows before)^2`, as in Welford's method.

    This is exact without ties and late entries. With them the gradient is still exact.
    """
    (order, _, starts, fresh), n = parts_of(layout, len(risk)), len(risk)
    roots, shares, residual, out = np.zeros(n), np.ones(n), np.zeros(n), np.empty(rows.shape)
    total, summed = 0.0, 0.0
    for t in range(len(starts) - 2, -1, -1):
        if fresh[t + 1]:
            total, summed = 0.0, 0.0
        for place in range(starts[t + 1] - 1, starts[t] - 1, -1):
            i = order[place]
            before, total, summed = total, total + risk[i], summed + gradient[i]
            if before > 0:
                roots[place], shares[place] = (
                    math.sqrt(expected[i] * before / total),
                    risk[i] / total,
                )
                residual[place] = (gradient[i] - shares[place] * summed) / roots[place]
    for m in range(len(rows)):
        mean = 0.0
        for place in range(n - 1, -1, -1):
            change = rows[m, order[place]] - mean
            out[m, place], mean = roots[place] * change, mean + shares[place] * change
    return out, residual
