"""An exponential and a logarithm that loops can vectorise. NumPy's do so only on AVX-512."""

import numpy as np

from .activation import LOG2
from .jit import inner, kernel

_UNDERFLOW = -708.0
# Added to a whole number k, it leaves the exponent of 2^k in the lowest bits of the sum.
_EXPONENT_SHIFT = 2.0**52 + 1023
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@inner
def decayed(x: float) -> float:
    """`exp(min(x, 0))`, to about the rounding error of x itself."""
    x = 0.0 if x > 0.0 else x
    k = np.rint(x * (1 / LOG2))
    r = x - k * LOG2
    e = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)))
    e = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * e)))
    e = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * e))))
    bits = np.float64(k + _EXPONENT_SHIFT).view(np.int64)
    return 0.0 if x < _UNDERFLOW else e * np.int64(bits << 52).view(np.float64)


@inner
def logarithm(x: float) -> float:
    """`log(x)` for a finite x > 0, to 15 digits."""
    k, m = _split(x)
    return k * LOG2 + _log_near_one(m - 1.0)


@inner
def log1p(x: float) -> float:
    """`log(1 + x)` for x >= 0."""
    k, m = _split(1.0 + x)
    return k * LOG2 + _log_near_one(m - 1.0 if x > 0.25 else x)


@inner
def _split(x: float) -> tuple[np.int32, float]:
    """k and m, where x = 2^k m and m is within a factor of the root of 2 from 1."""
    bits = np.float64(x).view(np.int64)
    k = np.int32((bits - _ROOT_HALF_BITS) >> 52)
    return k, np.int64(bits - (np.int64(k) << 52)).view(np.float64)


@inner
def _log_near_one(x: float) -> float:
    """log(1 + x) = 2 atanh(x / (2 + x))."""
    z = x / (2.0 + x)
    s = z * z
    series = 1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17 + s * (1 / 19))))
    return 2.0 * z * (1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * series)))))


@kernel
def decay(values: np.ndarray) -> None:
    """Replace each value x by `exp(min(x, 0))`."""
    for i in range(len(values)):
        values[i] = decayed(values[i])
