"""The exponential of the Gaussian kernel. NumPy's is vectorised only on AVX-512."""

import numpy as np

from .activation import LOG2
from .jit import kernel

_UNDERFLOW = -708.0
# Added to a whole number k, it leaves the exponent of 2^k in the lowest bits of the sum.
_EXPONENT_SHIFT = 2.0**52 + 1023


@kernel
def decay(values: np.ndarray) -> None:
    """Replace each x by `exp(min(x, 0))`, to about the rounding error of x itself."""
    for i in range(len(values)):
        x = 0.0 if values[i] > 0.0 else values[i]
        k = np.rint(x * (1 / LOG2))
        r = x - k * LOG2
        e = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)))
        e = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * e)))
        e = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * e))))
        bits = np.float64(k + _EXPONENT_SHIFT).view(np.int64)
        values[i] = 0.0 if x < _UNDERFLOW else e * np.int64(bits << 52).view(np.float64)
