"""An exponential that loops can vectorise. NumPy's does so only on AVX-512."""

import numpy as np

from .activation import LOG2
from .jit import inner, kernel

_UNDERFLOW = -708.0
# Added to a whole number k, it leaves the exponent of 2^k in the lowest bits of the sum.
_EXPONENT_SHIFT = 2.0**52 + 1023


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


@kernel
def decay(values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = decayed(values[i])
