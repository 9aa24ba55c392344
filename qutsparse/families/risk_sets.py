"""Cox's partial likelihood with Efron's rule for ties, as sums over risk sets.

A moment is a stratum and a time at which some row ends. `layout` holds the order of the rows by
their moments, the first and the last moment at which each row is at risk, and whether each moment
is fresh: no row is at risk both at it and at the one before.
"""

import math
from typing import Any

import numpy as np

from ..kernels.decay import decayed, logarithm
from ..kernels.jit import inner, kernel

_TINY = 1e-150  # keeps a risk set's total positive when every score in it underflows
# The rows of `_totals`: sums over a moment's risk set, its events, and the rows that enter late.
_AT_RISK, _TIED, _ENTERING = range(3)
# The rows of the sums over Efron's steps, named by their terms in `_risk_sets`.
_M_D, _MF_D, _M_DD, _MF_DD, _MFF_DD = range(5)
_NUMBER, _WEIGHT = range(2)  # of a moment's events


def layout_of(times: np.ndarray, entries: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Build the `layout`. A row is at risk after its entry, up to and including its time."""
    ranks = np.unique([times, entries], return_inverse=True)[1].reshape(2, -1)
    ends, begins = ranks + strata * ranks.size
    moments, last = np.unique(ends, return_inverse=True)
    order = np.argsort(ends, kind="stable")
    first = np.searchsorted(moments, begins, side="right")
    earliest = np.arange(len(moments))
    np.minimum.at(earliest, last, first)
    fresh = np.minimum.accumulate(earliest[::-1])[::-1] == np.arange(len(moments))
    return np.concatenate([order, first, last, fresh], dtype="i8")


@inner
def parts_of(layout: Any, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Split a `layout` of n rows into `order`, `first`, `last` and `fresh`."""
    places = layout.view(np.uint64)  # an index that cannot be negative is faster
    return places[:n], places[n : 2 * n], places[2 * n : 3 * n], places[3 * n :]


@inner
def _totals(y: Any, parts: Any, values: Any, totals: Any) -> None:
    """For each moment, the sum of `values` over its risk set, and over its events."""
    _, first, last, fresh = parts
    at_risk = 0.0
    for t in range(len(fresh)):
        totals[_AT_RISK, t] = 0.0
        totals[_TIED, t] = 0.0
        totals[_ENTERING, t] = 0.0
    for i in range(len(values)):
        totals[_AT_RISK, last[i]] += values[i]
        totals[_TIED, last[i]] += y[0, i] * values[i]
        if not fresh[first[i]]:
            totals[_ENTERING, first[i]] += values[i]
    for t in range(len(fresh) - 1, -1, -1):
        totals[_AT_RISK, t] = at_risk = at_risk + totals[_AT_RISK, t]
        at_risk = 0.0 if fresh[t] else at_risk - totals[_ENTERING, t]


@inner
def _risk_sets(y: Any, w: Any, layout: Any, eta: Any) -> tuple[float, np.ndarray, np.ndarray]:
    """The deviance, each row's weighted risk, and sums over each moment's Efron steps.

    Step l of d tied events has the denominator D = (risk set) - f * (risk of the events), with
    f = l / d. With the events' mean weight m, the rows of the sums total m / D, m f / D,
    m / D^2, m f / D^2 and m f^2 / D^2. Risks are relative to the largest.
    """
    parts = parts_of(layout, len(w))
    last = parts[2]
    moments = len(parts[3])
    risk = np.empty(len(w))
    totals = np.empty((3, moments))
    sums = np.zeros((5, moments))
    events = np.zeros((2, moments))
    top = eta[0, 0]
    for i in range(len(w)):
        top = eta[0, i] if eta[0, i] > top else top
        events[_NUMBER, last[i]] += y[0, i]
        events[_WEIGHT, last[i]] += y[0, i] * w[i]
    loglik = 0.0
    for i in range(len(w)):
        risk[i] = w[i] * decayed(eta[0, i] - top)
        loglik += y[0, i] * w[i] * (eta[0, i] - top)
    _totals(y, parts, risk, totals)
    for t in range(moments):  # the first steps, in a loop that is vectorised
        mean = events[_WEIGHT, t] / max(events[_NUMBER, t], 1.0)
        inverse = 1.0 / max(totals[_AT_RISK, t], totals[_TIED, t], _TINY)
        loglik += mean * logarithm(inverse)
        sums[_M_D, t] = mean * inverse
        sums[_M_DD, t] = mean * inverse * inverse
    for t in range(moments):
        count = int(events[_NUMBER, t])
        for step in range(1, count):
            f = step / count
            mean = events[_WEIGHT, t] / count
            inverse = 1.0 / (
                max(totals[_AT_RISK, t], totals[_TIED, t], _TINY) - f * totals[_TIED, t]
            )
            loglik += mean * math.log(inverse)
            sums[_M_D, t] += mean * inverse
            sums[_MF_D, t] += mean * f * inverse
            sums[_M_DD, t] += mean * inverse * inverse
            sums[_MF_DD, t] += mean * f * inverse * inverse
            sums[_MFF_DD, t] += mean * f * f * inverse * inverse
    return -2.0 * loglik, risk, sums


@inner
def _exposure(y: Any, parts: Any, steps: Any, running: Any, out: Any) -> None:
    """Each row's sum of `steps[0]` while it is at risk, less `steps[1]` at its own event."""
    _, first, last, fresh = parts
    total = 0.0
    for t in range(len(fresh)):
        running[0, t] = total = 0.0 if fresh[t] else total
        running[1, t] = total = total + steps[0, t]
    for i in range(len(out)):
        out[i] = running[1, last[i]] - running[0, first[i]] - y[0, i] * steps[1, last[i]]


def deviance(y: Any, w: Any, layout: Any, eta: Any, gradient: Any) -> float:
    total, risk, sums = _risk_sets(y, w, layout, eta)
    _exposure(y, parts_of(layout, len(w)), sums, np.empty(sums.shape), gradient[0])
    for i in range(len(w)):
        gradient[0, i] = w[i] * y[0, i] - risk[i] * gradient[0, i]
    return total


def hessian(y: Any, w: Any, layout: Any, eta: Any, vectors: Any, out: Any) -> float:
    _, risk, sums = _risk_sets(y, w, layout, eta)
    totals = np.empty(sums.shape)
    running = np.empty(sums.shape)
    hazards = np.empty(len(w))
    values = np.empty(len(w))
    parts = parts_of(layout, len(w))
    _exposure(y, parts, sums, running, hazards)
    for m in range(len(vectors)):
        for i in range(len(w)):
            values[i] = risk[i] * vectors[m, i]
        _totals(y, parts, values, totals)
        for t in range(sums.shape[1]):
            at_risk = totals[_AT_RISK, t]
            tied = totals[_TIED, t]
            # The first two rows now become the `steps` of `_exposure`.
            totals[0, t] = at_risk * sums[_M_DD, t] - tied * sums[_MF_DD, t]
            totals[1, t] = at_risk * sums[_MF_DD, t] - tied * sums[_MFF_DD, t]
        _exposure(y, parts, totals, running, out[m])
        for i in range(len(w)):
            out[m, i] = values[i] * hazards[i] - risk[i] * out[m, i]
    return 0.0


@kernel
def event_sums(y: Any, w: Any, layout: Any, eta: Any, vectors: Any) -> Any:
    """The baseline hazard's steps, and each vector's means over the risk sets.

    The first result has two rows: each moment's step in the hazard of the largest score, and the
    part of it that Efron's rule spares the moment's own events. The second is vectors x moments:
    the mean over the risk set, times the weight of the moment's events.
    """
    _, risk, sums = _risk_sets(y, w, layout, eta)
    totals = np.empty(sums.shape)
    values = np.empty(len(w))
    means = np.empty((len(vectors), sums.shape[1]))
    for m in range(len(vectors)):
        for i in range(len(w)):
            values[i] = risk[i] * vectors[m, i]
        _totals(y, parts_of(layout, len(w)), values, totals)
        for t in range(sums.shape[1]):
            means[m, t] = totals[_AT_RISK, t] * sums[_M_D, t] - totals[_TIED, t] * sums[_MF_D, t]
    return sums[:2], means


@kernel
def innovations(layout: Any, risk: Any, expected: Any, gradient: Any, rows: Any) -> Any:
    """Write a Newton step as least squares, as `Likelihood.whiten` does.

    The Hessian sums the variances of nested risk sets. Adding rows latest first, each variance
    grows by a multiple of `(x - mean of the rows before)^2`, as in Welford's method. This is exact
    without ties and late entries. With them the gradient is still exact.
    """
    order, _, last, fresh = parts_of(layout, len(risk))
    n = len(risk)
    roots = np.zeros(n)
    shares = np.ones(n)
    residual = np.zeros(n)
    out = np.empty(rows.shape)
    total = 0.0
    summed = 0.0
    for place in range(n - 1, -1, -1):
        i = order[place]
        before = total
        total = total + risk[i]
        summed = summed + gradient[i]
        if before > 0:
            roots[place] = math.sqrt(expected[i] * before / total)
            shares[place] = risk[i] / total
            residual[place] = (gradient[i] - shares[place] * summed) / roots[place]
        if fresh[last[i]] and last[order[place - 1]] != last[i]:
            total = 0.0
            summed = 0.0
    for m in range(len(rows)):
        mean = 0.0
        for place in range(n - 1, -1, -1):
            change = rows[m, order[place]] - mean
            out[m, place] = roots[place] * change
            mean = mean + shares[place] * change
    return out, residual
