"""Ties, uneven noise, pairing and very many rows make no more false needles than usual."""

import numpy as np
import pytest
from scipy.stats import binom

import qutsparse as qs


def mostly_zeros(rng):
    y = np.append(rng.integers(1, 6, 6), np.zeros(94))
    return y, rng.binomial(2, 0.05, (100, 100)), {}, []


def few_discrete_rows(rng):
    return np.append([0, 1], rng.integers(0, 3, 10)), rng.integers(0, 2, (12, 50)), {}, []


def floored_counts(rng):
    X = rng.standard_normal((100, 50))
    return np.maximum(0, np.round(X[:, 0] + rng.normal(-0.5, 0.3, 100))), X, {}, [0]


def many_counts(rng):
    X = rng.standard_normal((2000, 10))
    return rng.poisson(np.exp(X[:, 0])), X, {}, [0]


def matched_pairs(rng):
    pair, case = np.divmod(np.arange(60), 2)
    X = rng.standard_normal((60, 50)) + 3 * rng.standard_normal((30, 50))[pair]
    X[:, 0] += 2 * case
    return case, X, {"family": "binomial", "clusters": pair}, [0]


def classes_and_sparse_counts(rng):
    X = rng.poisson(0.1, (80, 200)) * rng.lognormal(size=(80, 200))
    X[:, 0] = rng.standard_normal(80)
    return 2.5 * X[:, 0] + rng.logistic(size=80) > 0, X, {"family": "binomial"}, [0]


def counts_and_rare_variants(rng):
    X = rng.binomial(2, 0.03, (30, 300))
    X[:, 0] = np.arange(30) % 2
    return rng.poisson(0.2 + 5 * X[:, 0]), X, {}, [0]


def rare_variants_in_batches(rng):
    y, X, _, truth = counts_and_rare_variants(rng)
    return y, X, {"strata": np.arange(30) // 15}, truth


def zero_inflated_noise_and_features(rng):
    draws = rng.lognormal(size=(40, 301)) * (rng.random((40, 301)) < 0.12)
    X, noise = draws[:, :-1], draws[:, -1]
    X[:, 0] = rng.standard_normal(40)
    return 4 * X[:, 0] + noise, X, {}, [0]


def zero_inflated_and_rare_variants(rng):
    X = counts_and_rare_variants(rng)[1]
    return 4 * X[:, 0] + rng.lognormal(size=30) * (rng.random(30) < 0.2), X, {}, [0]


def true_rare_variants(rng):
    X = rng.binomial(1, 0.03, (100, 200))
    X[:, :3] = rng.permuted(np.tile(np.arange(100) < 6, (3, 1)), axis=1).T
    return X[:, :3] @ [5, -5, 5] + rng.standard_normal(100), X, {}, [0, 1, 2]


@pytest.mark.parametrize(
    "draw",
    [
        mostly_zeros,
        few_discrete_rows,
        floored_counts,
        many_counts,
        matched_pairs,
        classes_and_sparse_counts,
        counts_and_rare_variants,
        rare_variants_in_batches,
        zero_inflated_noise_and_features,
        true_rare_variants,
    ],
)
def test_false_needles_stay_rare(draw, check_rate):
    def wrong(run):
        y, X, options, truth = draw(np.random.default_rng(run))
        res = qs.SparseNetwork(y, X, **options).fit(draws=1000, n_jobs=1)
        return np.flatnonzero(res.support).tolist() != truth

    check_rate(map(wrong, range(160)), times=3)


@pytest.mark.parametrize("model", [qs.SparseLinear, qs.SparseAdditive])
@pytest.mark.parametrize("draw", [counts_and_rare_variants, zero_inflated_and_rare_variants])
def test_convex_fits_add_no_feature_that_is_mostly_zero(model, draw, check_rate):
    samples = (draw(np.random.default_rng(run)) for run in range(230))
    supports = np.array([model(y, X).fit(draws=500, n_jobs=1).support for y, X, *_ in samples])
    check_rate(supports[:, 1:].any(axis=1), 0.1)
    assert supports[:, 0].mean() > 0.9


def test_a_raised_penalty_is_reported_and_gives_the_lasso_at_that_penalty():
    samples = (zero_inflated_noise_and_features(np.random.default_rng(run)) for run in range(10))
    fits = [qs.SparseLinear(y, X).fit() for y, X, *_ in samples]
    raised = [res for res in fits if res.lam != res.threshold.lam]
    assert raised
    for res in raised:
        assert res.threshold.lam < res.lam < res.threshold.observed
        assert "Penalty, raised to" in str(res.summary())
        np.testing.assert_allclose(res.params, res.model.fit(lam=res.lam).params, atol=1e-6)
        assert len(res.model.fit(lam=res.threshold.lam).needles) > len(res.needles)


@pytest.mark.filterwarnings("error:.*encountered")
@pytest.mark.parametrize("n", [8, 12, 16, 20])
def test_a_response_in_one_row_gives_no_needle_and_no_numerical_warning(n):
    X = np.eye(n)[:, :5]
    with pytest.warns(qs.DataWarning, match="exact copy"):
        assert qs.SparseNetwork(3 * X[:, 0], X).fit().needles == []


def test_a_curve_of_many_neurons_draws_in_no_partner():
    wrong = 0
    for run in range(10):
        rng = np.random.default_rng(run)
        X = rng.standard_normal((2000, 10))
        y = X[:, 0] + np.sin(2 * X[:, 1]) + rng.standard_normal(2000)
        wrong += any(qs.SparseNetwork(y, X).fit(draws=1000).table["acts_with"])
    assert wrong <= binom.ppf(0.999, 10, 0.05)


def test_strength_grows_as_the_root_of_the_rows():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((4500, 10))
    y = X[:, 0] * X[:, 1] + rng.standard_normal(4500)
    few, many = (qs.SparseNetwork(y[:n], X[:n]).fit().table["strength"].max() for n in (500, 4500))
    assert many / few == pytest.approx(3, rel=0.3)


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear])
def test_r_squared_counts_the_batches(model):
    rng = np.random.default_rng(0)
    X, batch = rng.standard_normal((100, 5)), np.arange(100) % 4
    y = 3 * X[:, 0] + rng.standard_normal(100) + 10 * batch
    res = model(y, X, strata=batch).fit()
    within = res.resid - np.bincount(batch, res.resid)[batch] / 25
    assert res.rsquared == pytest.approx(1 - within.var() / y.var())


@pytest.mark.parametrize("strata", [np.arange(40), np.arange(40) % 2])
def test_batches_in_which_the_response_never_varies_are_refused(strata):
    X = np.random.default_rng(0).standard_normal((40, 5))
    with pytest.raises(qs.InputError, match="varies within none"):
        qs.SparseNetwork(np.arange(40) % 2, X, strata=strata)
