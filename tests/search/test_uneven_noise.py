"""The null and the charges follow weights, covariates and clusters, whatever the features."""

import numpy as np
import pytest
from scipy.stats import binom

import qutsparse as qs

N, P = 80, 100
TREATED = np.arange(N) % 2


def dense(rng, w):
    return rng.standard_normal((N, P))


def sparse(rng, w):
    return rng.lognormal(0, 1.5, (N, P)) * (rng.random((N, P)) < 0.2)


def averaged(rng, w):
    return dense(rng, w) / np.sqrt(w)[:, None]


def summed(rng, w):
    return dense(rng, w) * np.sqrt(w)[:, None]


def draw(features, precise, run):
    """Noise for which the weights are precisions, or that is the same in every row."""
    rng = np.random.default_rng(run)
    w = rng.lognormal(size=N)
    w /= w.mean()
    X = features(rng, w)
    X[:, 0] = TREATED
    return rng.standard_normal(N) / np.sqrt(w if precise else 1), X, w


@pytest.mark.parametrize("precise", [True, False])
@pytest.mark.parametrize("features", [dense, sparse, averaged, summed])
class TestUnevenWeights:
    def test_noise_rarely_passes_the_threshold(self, features, precise, check_rate):
        samples = (draw(features, precise, run) for run in range(500))
        found = (qs.qut(X, y, weights=w, draws=250, n_jobs=1) for y, X, w in samples)
        check_rate(threshold.observed > threshold.lam for threshold in found)

    def test_a_strong_needle_is_found_alone(self, features, precise):
        wrong = 0
        for run in range(20):
            noise, X, w = draw(features, precise, run)
            res = qs.SparseNetwork(4 * TREATED + noise, X, weights=w).fit(draws=1000, n_jobs=1)
            wrong += res.needles != ["x1"]
        assert wrong <= binom.ppf(0.999, 20, 0.05)


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
def test_precisions_that_span_orders_of_magnitude_never_hide_a_needle(model):
    for run in range(30):
        rng = np.random.default_rng(run)
        X, sd = rng.standard_normal((200, 100)), rng.lognormal(size=200)
        y = 3 * X[:, 0] + sd * rng.standard_normal(200)
        assert model(y, X, weights=sd**-2).fit(draws=1000, n_jobs=1).support[0]


def test_precisions_help_to_find_weak_needles():
    weighted = plain = 0
    for run in range(30):
        noise, X, w = draw(dense, True, run)
        y = X[:, 1:5] @ [3, 0.7, -0.7, 0.7] + noise
        weighted += qs.SparseNetwork(y, X, weights=w).fit(draws=1000).support[1:5].sum()
        plain += qs.SparseNetwork(y, X).fit(draws=1000).support[1:5].sum()
    assert weighted > plain


def test_the_gaussian_null_is_that_of_the_weighted_statistic():
    _, X, w = draw(averaged, True, 0)
    X -= w @ X / N
    X /= np.sqrt(w @ X**2 / (N - 1))
    noise = np.random.default_rng(1).standard_normal((20_000, N)) / np.sqrt(w)
    noise -= (noise @ w / N)[:, None]
    statistics = np.abs(noise * w @ X).max(axis=1) / np.sqrt(noise**2 @ w)
    threshold = qs.qut(X, weights=w)
    assert threshold.lam == pytest.approx(np.quantile(statistics, 0.95), abs=5 * threshold.mc_error)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("null", ["permutation", "gaussian"])
def test_a_vanishing_weight_acts_as_a_small_one(null):
    noise, X, _ = draw(dense, False, 0)
    small, vanishing = (
        qs.SparseNetwork(3 * X[:, 1] + noise, X, weights=np.r_[w, np.ones(N - 1)]).fit(null=null)
        for w in (1e-9, 1e-300)
    )
    assert small.needles == vanishing.needles == ["x2"]
    assert vanishing.lam == pytest.approx(small.lam, rel=0.02)


def test_outliers_beside_a_covariate_do_not_pass_as_rare_variants(check_rate):
    def alarm(run):
        rng = np.random.default_rng(run)
        X = np.column_stack([rng.standard_normal(40), rng.binomial(2, 0.025, (40, 200))])
        y = 2 * X[:, 0] + rng.permutation(np.r_[rng.lognormal(size=6), np.zeros(34)])
        return qs.SparseLinear(y, X, unpenalized=[0]).fit(draws=250).support.any()

    check_rate(map(alarm, range(500)))


def louder_sex(rng):
    male = rng.random(N) < 0.25
    X = dense(rng, None) * (1 + 2 * male[:, None])
    X[:, 1] = male
    return rng.standard_normal(N) * (1 + male) + male, X, {"unpenalized": [1]}


def louder_with_age(rng):
    age = rng.standard_normal(N)
    X = dense(rng, None) * np.exp(age / 2)[:, None]
    X[:, 1] = age
    return rng.standard_normal(N) * np.exp(age / 2) + age, X, {"unpenalized": [1]}


def replicates(rng):
    subject = np.arange(N) // 4
    noise = 0.3 * rng.standard_normal(N) + rng.standard_normal(N)[subject]
    return noise, 0.3 * dense(rng, None) + dense(rng, None)[subject], {"clusters": subject}


@pytest.mark.parametrize("study", [louder_sex, louder_with_age])
def test_a_covariate_that_sets_the_spread_raises_no_alarms(study, check_rate):
    samples = (study(np.random.default_rng(run)) for run in range(500))
    models = (qs.SparseNetwork(y, X, **options) for y, X, options in samples)
    check_rate(model.fit(draws=250, n_jobs=1).support.any() for model in models)


@pytest.mark.parametrize("study", [louder_sex, louder_with_age, replicates])
def test_a_strong_needle_does_not_hide_how_the_noise_follows_the_design(study):
    wrong = 0
    for run in range(40):
        rng = np.random.default_rng(run)
        noise, X, options = study(rng)
        X[:, 0] = rng.standard_normal(N)
        res = qs.SparseNetwork(4 * X[:, 0] + noise, X, **options).fit(draws=1000, n_jobs=1)
        wrong += res.needles != ["x1"]
    assert wrong <= binom.ppf(0.999, 40, 0.05)
