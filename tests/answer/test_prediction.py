import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss

import qutsparse as qs
from qutsparse.sklearn import NeedleRegressor


def dense(seed, n=150, p=100):
    """Training rows, then many new ones, with one needle among many tiny effects."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n + 1000, p))
    return rng, X, X[:, 0] + X @ rng.normal(0, 1.5 / p**0.5, p), np.arange(len(X)) >= n


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_the_average_predicts_new_rows_better_than_the_needles_alone(family, outcome):
    deviances = {True: 0.0, False: 0.0}
    for seed in range(4):
        rng, X, score, new = dense(seed, n=250)
        y, arguments = outcome(family, score, rng)
        whole = qs.SparseNetwork(y, X, **arguments)
        res = whole.take(np.flatnonzero(~new)).fit()
        for average in deviances:
            linear = np.atleast_2d(np.transpose(res.predict(X, which="linear", average=average)))
            deviances[average] += whole.design.response.held_out_deviance(linear, new)
    assert deviances[True] < 0.99 * deviances[False]
    np.testing.assert_allclose(
        res.predict(average=True), res.predict(X[~new], average=True), rtol=1e-4, atol=1e-4
    )


def test_the_average_is_as_good_as_tuned_ridge_on_tiny_effects():
    """Each has an expected chi-square of 0.6, which is the most that the background allows."""
    ratios = []
    for seed in range(5):
        rng, X, score, new = dense(seed, p=560)
        y = score - X[:, 0] + rng.standard_normal(len(X))
        ours, ridge = (
            np.mean((model.fit(X[~new], y[~new]).predict(X[new]) - y[new]) ** 2)
            for model in (NeedleRegressor(average=True), RidgeCV(np.geomspace(1, 1e4, 30)))
        )
        ratios.append(ours / ridge)
    assert np.mean(ratios) < 1.05


def test_one_wild_value_does_not_decide_an_averaged_prediction():
    rng, X, score, new = dense(2)
    res = qs.SparseNetwork((score + rng.standard_normal(len(X)))[~new], X[~new]).fit()
    wild = X[:99] + 1e6 * np.eye(100)[1:]
    moved = res.predict(wild, average=True) - res.predict(X[:99], average=True)
    assert np.median(np.abs(moved)) < score.std()


def test_only_the_average_needs_every_feature():
    rng, X, _, new = dense(1)
    frame = pd.DataFrame(X[~new]).add_prefix("g")
    res = qs.SparseNetwork(3 * frame["g0"] + rng.standard_normal(150), frame).fit()
    np.testing.assert_allclose(res.predict(frame[res.needles]), res.fittedvalues)
    with pytest.raises(qs.InputError, match="g1"):
        res.predict(frame[res.needles], average=True)


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_separable_classes_get_sharp_but_finite_probabilities(seed, average):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((1600, 300))
    y = 50 * X[:, 0] + rng.logistic(size=1600) > 0
    res = qs.SparseNetwork(y[:100], X[:100], family="binomial").fit()
    assert res.needles == ["x1"]
    assert log_loss(y[100:], res.predict(X[100:], average=average)) < 0.15
    assert 2 < np.median(np.abs(res.predict(X[100:], which="linear", average=average))) < 20


def test_plain_probabilities_are_calibrated_when_needles_barely_pass():
    promised, kept = [], []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((560, 100))
        y = X[:, :2].sum(axis=1) * 1.5 + rng.logistic(size=560) > 0
        res = qs.SparseLinear(y[:60], X[:60], family="binomial", penalty="concave").fit(n_jobs=1)
        if res.needles:
            chances = res.predict(X[60:])
            promised.append(np.maximum(chances, 1 - chances).mean())
            kept.append(np.mean((chances > 0.5) == y[60:]))
    assert len(kept) > 80
    assert np.mean(promised) == pytest.approx(np.mean(kept), abs=0.03)


def test_a_comparison_on_folds_shows_the_average():
    rng, X, score, new = dense(2)
    res = qs.SparseNetwork((score + rng.standard_normal(len(X)))[~new], X[~new]).fit()
    error = res.compare("lasso_qut", folds=5).table["error"]
    assert error.index.tolist() == ["qutsparse", "lasso_qut", "qutsparse_averaged"]
    assert error.idxmin() == "qutsparse_averaged"
