"""The linear model on awkward data, in real study designs, and with wrong arguments."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard

import qutsparse as qs
from qutsparse.solvers.linear import working_set

WITH_THRESHOLD = ("lasso", "group", "coop", "adaptive")


@pytest.fixture
def easy():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 30))
    return 3 * X[:, 4] - 2 * X[:, 9] + 0.5 * rng.standard_normal(60), X


@pytest.mark.parametrize("penalty", WITH_THRESHOLD)
@pytest.mark.parametrize("loss", ["sqrt", "squared"])
def test_the_units_of_the_response_do_not_matter(easy, penalty, loss):
    y, X = easy
    for changed in (y, 1e6 * y, 1e-6 * y, y + 1000):
        res = qs.SparseLinear(changed, X, penalty=penalty, loss=loss).fit(draws=1000)
        assert res.needles == ["x5", "x10"]


def test_the_adaptive_lasso_shrinks_less(easy):
    lasso, adaptive = (qs.SparseLinear(*easy, penalty=p).fit() for p in ("lasso", "adaptive"))
    assert abs(adaptive.params[4] - 3) < abs(lasso.params[4] - 3) / 2


@pytest.mark.parametrize("penalty", [*WITH_THRESHOLD, "concave", "lhalf", "subset", "ridge"])
def test_constant_duplicated_and_tiny_columns(easy, penalty):
    y, X = easy
    X = X[:, :12].copy()
    X[:, :3], X[:, 3] = [0, 0.1, 1e6], X[:, 9]
    X[:, 4] *= 1e-12
    before = X.copy()
    res = qs.SparseLinear(y, X, penalty=penalty).fit(draws=1000)
    assert res.converged
    assert res.support[4]
    assert not res.support[:3].any()
    assert res.rsquared > 0.9
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize("penalty", [*WITH_THRESHOLD, "concave", "lhalf", "subset"])
def test_noiseless_data_end_cleanly(easy, penalty):
    X = easy[1]
    res = qs.SparseLinear(2 * X[:, 0] - X[:, 1], X, penalty=penalty).fit(draws=1000)
    assert res.converged
    assert res.needles == ["x1", "x2"]


def test_one_feature_and_five_rows():
    x = np.arange(5.0)
    res = qs.SparseLinear(x + np.array([0.01, 0, -0.01, 0, 0.02]), x).fit()
    assert res.needles == ["x1"]


@pytest.mark.parametrize("lam", [None, "cv", 1e-3])
def test_separable_classes_keep_finite_weights(lam):
    X = np.random.default_rng(1).standard_normal((40, 200))
    X[:, 0] += np.sign(X[:, 0])
    y = np.where(X[:, 0] > 0, "ill", "well")
    res = qs.SparseLinear(y, X, family="binomial").fit(lam=lam)
    assert res.converged
    assert res.needles[0] == "x1"
    assert np.isfinite(res.params).all()
    assert (res.predict(X, which="class") == y).all()


def test_separable_classes_without_a_penalty_warn():
    x = np.arange(20.0)
    with pytest.warns(qs.ConvergenceWarning):
        assert not qs.SparseLinear(x > 9, x, family="binomial").fit(lam=0).converged


def test_a_fit_that_stops_early_warns_once(easy, monkeypatch):
    monkeypatch.setattr(working_set, "MAX_ROUNDS", 1)
    monkeypatch.setattr(working_set, "FIRST_SET", 1)
    with pytest.warns(qs.ConvergenceWarning) as caught:
        res = qs.SparseLinear(*easy, loss="squared").fit(lam=0.01)
    assert len(caught) == 1
    assert "before it converged" in str(res.summary())


@pytest.mark.parametrize("penalty", [*WITH_THRESHOLD, "concave"])
def test_an_empty_selection_predicts_the_mean(easy, penalty):
    y = np.random.default_rng(5).standard_normal(60)
    res = qs.SparseLinear(y, easy[1], penalty=penalty).fit(alpha=0.01)
    assert res.needles == []
    np.testing.assert_allclose(res.predict(easy[1]), y.mean())
    assert "No feature cleared" in str(res.summary())


def test_a_factor_enters_whole_under_its_own_name():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.standard_normal((90, 5)), columns=list("abcde"))
    frame["site"] = np.tile(["north", "south", "west"], 30)
    frame["y"] = 3.0 * (frame["site"] == "west") + rng.standard_normal(90)
    res = qs.SparseLinear.from_formula("y ~ .", frame).fit()
    assert res.needles == ["site"]
    np.testing.assert_allclose(res.predict(frame[["site"]]), res.fittedvalues)


def test_the_cooperative_lasso_drops_a_weak_sign_within_a_group():
    X, noise = np.hsplit(hadamard(128)[:, 1:14], [12])
    y = X[:, :4] @ [2, 2, 2, -0.1] + noise[:, 0]
    fits = [
        qs.SparseLinear(y, X, penalty=p, groups=np.arange(12) // 4).fit() for p in ("group", "coop")
    ]
    assert [sorted(res.needles) for res in fits] == [["x1", "x2", "x3", "x4"], ["x1", "x2", "x3"]]


@pytest.mark.parametrize(
    "name",
    [
        "lognormal",
        "rare-class",
        "multinomial",
        "cox",
        "quadratic-confounder",
        "batches",
        "triplicates",
    ],
)
def test_false_alarms_stay_near_alpha(name, false_alarms, check_rate):
    check_rate(false_alarms(qs.studies.scenario(f"N-{name}", p=40), qs.SparseLinear, draws=250))


@pytest.mark.parametrize("covariate", [False, True])
def test_a_tall_path_matches_separate_fits(covariate):
    rng = np.random.default_rng(4)
    X, weights = rng.standard_normal((200, 8)), rng.uniform(1, 2, 200)
    X[:, 5] = 7
    y = X[:, 0] + X[:, 7] ** 2 + rng.standard_normal(200) + 100
    model = qs.SparseLinear(y, X, **({"unpenalized": [7], "weights": weights} if covariate else {}))
    path = model.path(steps=5, tol=1e-10)
    for step, lam in enumerate(path.lams[1:], start=1):
        res = model.fit(lam=lam)
        np.testing.assert_allclose(path.params.iloc[step], res.params, atol=1e-6)
        assert path.intercept[step] == pytest.approx(res.intercept)
        np.testing.assert_array_equal(path.support[step], res.support)


def test_cross_validation_takes_the_least_error_and_repeats(easy):
    model = qs.SparseLinear(*easy)
    res = model.fit(lam="cv", folds=5, seed=3)
    assert res.lam == res.path.lam_min <= res.path.lam_1se
    assert {"x5", "x10"} <= set(res.needles)
    assert res.threshold is None
    pd.testing.assert_frame_equal(model.path(folds=5, seed=3, n_jobs=1).table, res.path.table)
    assert not model.path(folds=5, seed=4).table.equals(res.path.table)


@pytest.mark.parametrize("penalty", ["lhalf", "subset", "ridge"])
def test_a_penalty_without_a_threshold_says_that_it_cross_validates(easy, penalty):
    res = qs.SparseLinear(easy[0], easy[1][:, :12], penalty=penalty).fit(folds=4)
    assert res.needles[:2] == ["x5", "x10"]
    assert f"The {penalty} penalty has no threshold" in str(res.summary())


def test_a_large_subset_says_that_it_is_heuristic(easy):
    X = np.hstack([easy[1], np.random.default_rng(6).standard_normal((60, 500))])
    res = qs.SparseLinear(easy[0], X, penalty="subset", size=2).fit()
    assert res.needles == ["x5", "x10"]
    assert res.exact is False
    assert "heuristic" in str(res.summary())


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"penalty": "elastic"}, {}, "penalty must be one of"),
        ({"size": 2}, {}, "size= is for penalty='subset'"),
        ({"penalty": "subset", "size": 31}, {}, "at most 30"),
        ({"penalty": "subset"}, {"lam": 1}, "takes size="),
        ({"penalty": "coop"}, {"solver": "adaptive_ridge"}, "cannot fit penalty='coop'"),
        ({}, {"folds": 5}, "Add lam='cv'"),
        ({}, {"tol": 2}, "below 1"),
        ({"groups": [[0, 1], list(range(1, 30))]}, {}, "may not overlap"),
        ({"groups": [[0, 1], [2, 3]]}, {}, "leaves out 'x5'"),
        ({"groups": {"a": ["x1", "gene"]}}, {}, "'gene', which the data do not have"),
    ],
)
def test_wrong_arguments_are_named(easy, arguments, options, message):
    with pytest.raises(qs.InputError, match=message):
        qs.SparseLinear(*easy, **arguments).fit(**options)
