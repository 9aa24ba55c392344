import numpy as np
import pytest
from scipy import stats

import qutsparse as qs
from qutsparse.thresholds.draws import Exchange


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    return rng.standard_normal((50, 80)) * rng.uniform(0.1, 9, 80) + 3, rng.standard_normal(50)


def statistic(X, noise):
    noise = noise - noise.mean(axis=0)
    return np.abs(stats.zscore(X, ddof=1).T @ noise).max(axis=0) / np.linalg.norm(noise, axis=0)


def test_the_gaussian_null_follows_the_definition(data):
    X, y = data
    threshold = qs.qut(X, y, null="gaussian")
    direct = statistic(X, np.random.default_rng(1).standard_normal((50, 10_000)))
    assert stats.ks_2samp(threshold.draws, direct).pvalue > 0.001
    assert threshold.lam == pytest.approx(np.quantile(direct, 0.95), abs=5 * threshold.mc_error)
    assert threshold.observed == pytest.approx(statistic(X, y), rel=1e-5)
    assert float(qs.qut(X)) == pytest.approx(threshold.lam, rel=1e-5)


def test_the_permutation_null_follows_the_definition(data):
    X, y = np.exp(stats.zscore(data[0])), np.exp(data[1])
    shuffled = np.random.default_rng(1).permuted(np.tile(y, (5000, 1)), axis=1).T
    assert stats.ks_2samp(qs.qut(X, y).draws, statistic(X, shuffled)).pvalue > 0.001


@pytest.mark.parametrize("null", ["gaussian", "permutation"])
def test_the_law_does_not_move_with_the_mean_or_scale_of_the_response(data, null):
    """Theorem 3."""
    X, y = data
    base = qs.qut(X, y, null=null, draws=500)
    for moved in (1e6 * y, 1e-6 * y, y + 1000):
        other = qs.qut(X, moved, null=null, draws=500)
        np.testing.assert_allclose(other.draws, base.draws, rtol=1e-4)
        assert other.observed == pytest.approx(base.observed, rel=1e-4)


def test_kappa_follows_the_widths(data):
    base = qs.qut(data[0], draws=500).lam
    for hidden, factor in ((8, 0.5), ((8, 9), 0.75), ((8, 4, 9), 0.75)):
        assert qs.qut(data[0], hidden=hidden, draws=500).lam == pytest.approx(factor * base)


def test_the_monte_carlo_error_matches_the_spread_over_seeds(data):
    found = [qs.qut(data[0], draws=1000, seed=seed, n_jobs=1) for seed in range(100)]
    ratio = np.std([t.lam for t in found]) / np.mean([t.mc_error for t in found])
    assert 0.75 < ratio < 1.3


def test_threads_do_not_change_the_draws(data):
    np.testing.assert_array_equal(qs.qut(*data, n_jobs=1).draws, qs.qut(*data, n_jobs=2).draws)


def test_rows_stay_in_their_batch_and_clusters_stay_whole():
    rng, values = np.random.default_rng(0), np.arange(1.0, 31.0)[None]
    strata, clusters = np.arange(30) % 2, np.arange(30) // 3
    moved = Exchange(30, strata, None).apply(values, 200, rng)[0]
    assert (strata[moved.astype(int) - 1] == strata).all()
    assert len(np.unique(moved[:, 0])) == 15
    moved = Exchange(30, None, clusters).apply(values, 200, rng)[0]
    assert (np.sort(moved, axis=1) == values).all()
    assert (np.ptp(clusters[moved.astype(int) - 1].reshape(200, 10, 3), axis=2) == 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"null": "permutation"}, "needs the response"),
        ({"family": "binomial"}, "needs the response"),
        ({"alpha": 2}, "between 0 and 1"),
        ({"draws": 10}, "at least 100"),
        ({"hidden": (4, 0)}, "width"),
    ],
)
def test_bad_arguments_are_named(data, options, words):
    with pytest.raises(qs.InputError, match=words):
        qs.qut(data[0], **options)
