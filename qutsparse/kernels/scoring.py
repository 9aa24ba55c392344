"""Score every term of a pool against a model, in single precision."""

from typing import Any

import numpy as np

from .jit import inner
from .pool import Data, Pool, Work, least_squares

f32 = np.float32


@inner
def _log(x: Any) -> Any:
    """To single precision, in a form that vectorises."""
    bits = np.int32(f32(x).view(np.int32) - np.int32(0x3F3504F3))  # less the bits of sqrt(1/2)
    mantissa = np.int32((bits & np.int32(0x7FFFFF)) + np.int32(0x3F3504F3)).view(f32)
    z = (mantissa - f32(1)) / (mantissa + f32(1))
    s = z * z
    series = f32(2) + s * (f32(2 / 3) + s * (f32(2 / 5) + s * f32(2 / 7)))
    return z * series + f32(np.int32(bits >> np.int32(23))) * f32(0.6931471805599453)


@inner
def exp_below_zero(x: Any) -> Any:
    """To five digits, in a form that vectorises. It does not fall below exp(-60)."""
    t = (x if x > f32(-60) else f32(-60)) * f32(1.4426950408889634)
    whole = np.rint(t)
    r = (t - whole) * f32(0.6931471805599453)
    series = f32(1) + r * (
        f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * (f32(1 / 24) + r * f32(1 / 120))))
    )
    return series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(f32)


@inner
def _subtract(out: np.ndarray, rows: np.ndarray, weights: np.ndarray, count: int) -> None:
    """Take `weights @ rows[:count]` from `out`, four rows to a pass."""
    for b in range(0, count - 3, 4):
        r0 = rows[b]
        r1 = rows[b + 1]
        r2 = rows[b + 2]
        r3 = rows[b + 3]
        w0 = f32(weights[b])
        w1 = f32(weights[b + 1])
        w2 = f32(weights[b + 2])
        w3 = f32(weights[b + 3])
        for j in range(len(out)):
            out[j] -= w0 * r0[j] + w1 * r1[j] + w2 * r2[j] + w3 * r3[j]
    for b in range(count - count % 4, count):
        r0 = rows[b]
        w0 = f32(weights[b])
        for j in range(len(out)):
            out[j] -= w0 * r0[j]


@inner
def scores(pool: Pool, work: Work, data: Data, glm: Any, count: int, variance: float) -> Any:
    """Roughly, the log Bayes factor of adding each term to the `count` columns just fitted.

    It is exact for one column and least squares. Otherwise it treats a term's columns as orthogonal
    given the model, and a likelihood as least squares on its gradient.
    """
    (outputs, n), width, left = pool.y.shape, len(pool.values), work.totals[1]
    spread = work.scratch[0]
    explained = work.scratch[1]
    products = work.scratch[2]
    out = work.scratch[3]
    if glm is not None:
        residual = np.empty((outputs, n), f32)
        left = 1e-30
        for k in range(outputs):
            for i in range(n):
                residual[k, i] = work.gradient[k, i] * glm.unweight[i]
                left += residual[k, i] ** 2
        least_squares(pool, work, data, 0, count, left / work.totals[0])
        variance *= left / work.totals[0]
    for j in range(width):
        spread[j] = pool.squares[j]
        explained[j] = f32(0)
    for a in range(count):
        crossed = pool.crossed[pool.slot[work.places[a]]]
        row = work.projected[a]
        if crossed[0] == np.inf:
            np.dot(pool.values, pool.values[work.places[a]], crossed)
        for j in range(width):
            row[j] = crossed[j]
        _subtract(row, work.projected, work.factor[a], a)
        inverse = f32(1 / work.factor[a, a])
        for j in range(width):
            row[j] *= inverse
            spread[j] -= row[j] * row[j]
    for k in range(outputs):
        if glm is None:
            source = pool.y_products[k]
            for j in range(width):
                products[j] = source[j]
            _subtract(products, work.projected, work.solved[:, k], count)
        else:
            np.dot(pool.values, residual[k], products)
        for j in range(width):
            explained[j] += products[j] * products[j]
    v = f32(variance)
    share = f32(variance / left)
    for j in range(width):
        widening = f32(1) + v * (spread[j] if spread[j] > f32(0) else f32(0))
        explained[j] = explained[j] * share / widening
        spread[j] = _log(widening)
    for a in range(1, len(pool.layers) - 1):
        low = pool.layers[a]
        high = pool.layers[a + 1]
        more = explained[low:high]
        wider = spread[low:high]
        for t in range(high - low):
            explained[t] += more[t]
            spread[t] += wider[t]
    rows = f32(-0.5 * data.rows)
    free = f32(-0.5 * data.free)
    for t in range(len(pool.size)):
        rest = f32(1) - explained[t]
        out[t] = rows * _log(rest if rest > f32(1e-6) else f32(1e-6)) + free * spread[t]
    return out
