"""The activations. Kernels get softplus from polynomials, so that loops over rows vectorise."""

import numpy as np

from .jit import inner

LOG2 = 0.6931471805599453


def activate(inputs: np.ndarray, relu: bool) -> tuple[np.ndarray, np.ndarray]:
    """The activation and its slope, for code outside the kernels."""
    if relu:
        return np.maximum(inputs, 0), (inputs >= 0).astype(float)
    softplus = np.logaddexp(0, inputs)
    return softplus - LOG2, -np.expm1(-softplus)


@inner
def soft_tail(size: float) -> tuple[float, float]:
    """log(1 + exp(-size)) and 1 / (1 + exp(-size)) for size >= 0, each to within 1e-13."""
    x = (size if size < 40.0 else 40.0) * (-1.0 / 64.0)
    # exp(64 x) is a Taylor series squared six times. It is short because large sizes give tiny e.
    e = 1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * (1 / 3628800)))
    e = 1 + x * (
        1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * e)))))
    )
    e *= e
    e *= e
    e *= e
    e *= e
    e *= e
    e *= e
    # log(1 + e) = 2 atanh(z), with z = e / (2 + e) at most 1/3.
    inverse = 1.0 / ((2.0 + e) * (1.0 + e))
    z = e * (1.0 + e) * inverse
    s = z * z
    series = 1 / 15 + s * (1 / 17 + s * (1 / 19 + s * (1 / 21 + s * (1 / 23 + s * (1 / 25)))))
    series = 1 / 7 + s * (1 / 9 + s * (1 / 11 + s * (1 / 13 + s * series)))
    return 2.0 * z * (1 + s * (1 / 3 + s * (1 / 5 + s * series))), (2.0 + e) * inverse
