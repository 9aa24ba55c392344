import numpy as np

from qutsparse.kernels.decay import decay, log1p, logarithm


def test_decay_matches_numpy_down_to_underflow():
    x = -np.exp(np.random.default_rng(0).uniform(-40, np.log(708), 100_001))
    found = x.copy()
    decay(found)
    assert np.all(np.abs(found / np.exp(x) - 1) <= 1e-15 * (1 - x))


def test_the_logarithms_match_numpy():
    x = np.exp(np.random.default_rng(0).uniform(-40, 40, 2000))
    np.testing.assert_allclose([logarithm(one) for one in x], np.log(x), rtol=1e-14)
    np.testing.assert_allclose([log1p(one) for one in x], np.log1p(x), rtol=1e-14)


def test_decay_at_the_ends():
    found = np.tile([0.0, 1e-9, 1e300, -709.0, -1e300, -np.inf, np.nan], 9)
    decay(found)
    np.testing.assert_array_equal(found, np.tile([1, 1, 1, 0, 0, 0, np.nan], 9))
