"""SupportVectorMachine as a user meets it."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import qutsparse as qs
from qutsparse import InputError, SupportVectorMachine

INTERVALS = {
    "hinge": None,
    "squared_hinge": None,
    "asymmetric_hinge": (0.3, 0.3),
    "double_hinge": (0.3, 0.8),
    "truncated_logistic": (0.3, 0.8),
}
LEVELS = np.array([0.1, 0.2, 0.4, 0.6, 0.7, 0.9])


def ring(n=120, seed=0):
    """Only a and b matter, and not linearly."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4)), [f"s{i}" for i in range(n)], list("abcd"))
    inside = X.a**2 + X.b**2 + 0.3 * rng.normal(size=n) < 1.4
    return inside.map({True: "in", False: "out"}).rename("side"), X * [1, 100, 0.01, 1] + 5


def standardised(X):
    X = np.asarray(X)
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


def reloaded(res):
    res.save(file := io.BytesIO(), remove_data=False)
    return qs.load(file.getvalue())


def without_rows(res):
    with pytest.warns(qs.DataWarning, match="support vectors"):
        res.save(file := io.BytesIO())
    return qs.load(file.getvalue())


def on_levels(loss):
    """A fit to 100 rows at each of six points, with exactly the share LEVELS positive."""
    y = (np.arange(100) < np.rint(100 * LEVELS)[:, None]).ravel()
    x = np.repeat(np.arange(6.0), 100)
    res = SupportVectorMachine(y, x, loss=loss, interval=INTERVALS[loss], gamma=20).fit(C=1000)
    return res, np.arange(6.0)[:, None]


def test_hinges_recover_the_side_of_their_threshold():
    for loss, threshold in (("hinge", 0.5), ("asymmetric_hinge", 0.3)):
        res, points = on_levels(loss)
        np.testing.assert_array_equal(res.predict(points), threshold < LEVELS)
        expected = np.sign(LEVELS - threshold)
        np.testing.assert_allclose(res.predict(points, which="linear"), expected, atol=1e-3)


def test_squared_hinge_recovers_the_probability():
    res, points = on_levels("squared_hinge")
    np.testing.assert_allclose(res.predict(points, which="linear"), 2 * LEVELS - 1, atol=2e-3)
    np.testing.assert_allclose(res.predict(points), LEVELS, atol=1e-3)


def test_double_hinge_rejects_the_grey_zone():
    res, points = on_levels("double_hinge")
    assert res.predict(points).tolist() == [False, False, "reject", "reject", "reject", True]
    assert res.reject_rate == pytest.approx(0.5)
    assert res.error_rate == pytest.approx((0.1 + 0.2 + 0.1) / 6)
    bounds = res.predict(points, which="bounds")
    assert bounds.lower.tolist() == [0, 0, 0.3, 0.3, 0.3, 0.8]
    assert bounds.upper.tolist() == [0.3, 0.3, 0.8, 0.8, 0.8, 1]


def test_truncated_logistic_recovers_the_clipped_probability():
    res, points = on_levels("truncated_logistic")
    clipped = LEVELS.clip(0.3, 0.8)
    np.testing.assert_allclose(expit(res.predict(points, which="linear")), clipped, atol=2e-3)
    np.testing.assert_allclose(res.predict(points), clipped, atol=2e-3)


def test_truncated_logistic_gives_only_a_bound_outside_its_interval():
    res = SupportVectorMachine(*ring(), loss="truncated_logistic", interval=(0.3, 0.8)).fit(C=30)
    raw, bounds = expit(res.predict(which="linear")), res.predict(which="bounds")
    assert (res.predict().min(), res.predict().max()) == (0.3, 0.8)
    assert bounds[raw > 0.81].drop_duplicates().to_numpy().tolist() == [[0.8, 1]]
    assert bounds[raw < 0.29].drop_duplicates().to_numpy().tolist() == [[0, 0.3]]
    inside = raw.between(0.31, 0.79)
    np.testing.assert_allclose(bounds[inside].T, [raw[inside]] * 2)


@pytest.mark.parametrize("loss", ["hinge", "asymmetric_hinge", "double_hinge"])
@pytest.mark.parametrize("which", ["mean", "probabilities"])
def test_no_loss_offers_a_probability_that_it_cannot_estimate(loss, which):
    res = SupportVectorMachine(*ring(), loss=loss, interval=INTERVALS[loss]).fit(C=1)
    with pytest.raises(InputError, match="cannot estimate a probability"):
        res.predict(which=which)


def test_hinge_names_the_support_vectors_of_svc():
    y, X = ring()
    res = SupportVectorMachine(y, X).fit(C=2, tol=1e-10)
    peer = SVC(C=2, gamma=0.25, tol=1e-8).fit(standardised(X), y)
    assert res.support_vectors == X.index[np.sort(peer.support_)].tolist()
    assert res.support_share == len(peer.support_) / 120
    assert res.vectors.shape == (len(peer.support_), 4)
    score = res.predict(X[["d", "b", "a", "c"]], which="linear")
    np.testing.assert_allclose(score, peer.decision_function(standardised(X)), atol=1e-4)
    assert res.predict(X).tolist() == peer.predict(standardised(X)).tolist()
    assert 0 <= res.gap <= 1e-10 * res.objective


def test_many_classes_match_one_against_the_rest():
    X, y = load_iris(return_X_y=True)
    res = SupportVectorMachine(y, X).fit(C=1, tol=1e-10)
    peer = OneVsRestClassifier(SVC(gamma=0.25, tol=1e-8)).fit(standardised(X), y)
    expected = peer.decision_function(standardised(X))
    np.testing.assert_allclose(res.predict(X, which="linear"), expected, atol=1e-4)
    np.testing.assert_array_equal(res.predict(X), expected.argmax(axis=1))
    chances = SupportVectorMachine(y, X, loss="squared_hinge").fit(C=1).predict(X)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    wary = SupportVectorMachine(y, X, loss="double_hinge", interval=(0.1, 0.9)).fit(C=10)
    assert wary.reject_rate > 0
    assert wary.error_rate < res.error_rate
    sure = wary.predict(X, which="bounds")["lower"].max(axis=1) == 0.9
    np.testing.assert_array_equal(wary.predict(X) != "reject", sure)


@pytest.mark.parametrize("groups", [None, ["u", "v", "u", "w"]])
def test_linear_params_are_in_the_users_units(groups):
    _, X = ring()
    y = X.a + X.b / 100 > 5
    res = SupportVectorMachine(y, X, kernel="linear", groups=groups).fit(C=50)
    np.testing.assert_allclose(X @ res.params + res.intercept, res.scores[0], atol=1e-8)


def test_hard_margin_separates_or_refuses():
    y, X = ring()
    res = SupportVectorMachine(y, X).fit(C=np.inf)
    assert (np.where(y == "out", 1, -1) * res.scores[0]).min() == pytest.approx(1, abs=1e-5)
    assert "hard margin" in res.summary().as_text()
    assert np.isinf(reloaded(res).C)
    for kernel in ("linear", ["linear", "linear"]):
        with pytest.raises(InputError, match="finite C"):
            SupportVectorMachine(y, X, kernel=kernel).fit(C=np.inf)


@pytest.mark.parametrize("loss", INTERVALS)
def test_cross_validation_finds_a_useful_cost(loss):
    y, X = ring(100)
    res = SupportVectorMachine(y, X, loss=loss, interval=INTERVALS[loss]).fit(folds=4)
    assert res.cv.loss.idxmin() == res.C
    assert res.model.fit(**res.fit_arguments).cv.equals(res.cv)
    assert res.cv.loss.min() < 0.9 * res.cv.loss.iloc[0]
    new_y, new_X = ring(500, seed=1)
    called = res.predict(new_X, which="class")
    assert ((called != new_y) & (called != "reject")).mean() < 0.25


def test_held_out_loss_matches_svc_on_the_same_folds():
    y, X = ring(80)
    folds, Z, signs = np.arange(80) % 4, standardised(X), np.where(y == "out", 1, -1)
    res = SupportVectorMachine(y, X).fit(C="cv", folds=folds)
    losses = []
    for test in (folds == fold for fold in range(4)):
        peer = SVC(C=res.C, gamma=0.25).fit(Z[~test], signs[~test])
        losses.append(np.maximum(1 - signs[test] * peer.decision_function(Z[test]), 0).mean())
    assert res.cv.loss.min() == pytest.approx(np.mean(losses), rel=0.01)


def test_precomputed_kernel_matches_and_needs_only_the_support_vectors():
    y, X = ring()
    gram = pd.DataFrame(rbf_kernel(standardised(X), gamma=0.25), X.index, X.index)
    res = SupportVectorMachine(y, gram, kernel="precomputed").fit(C=2)
    expected = SupportVectorMachine(y, X).fit(C=2).predict(X, which="linear")
    score = without_rows(res).predict(gram[res.support_vectors], which="linear")
    pd.testing.assert_series_equal(score, expected, atol=1e-6)


def test_precomputed_kernel_follows_dropped_and_held_out_rows():
    y, X = ring()
    gram, labels = rbf_kernel(standardised(X)), y.to_numpy(dtype=object, copy=True)
    labels[[0, 7]] = None
    kept = np.delete(np.arange(120), [0, 7])
    model = SupportVectorMachine(labels, gram.astype("f4"), kernel="precomputed", missing="drop")
    res = model.take(np.arange(90)).fit(C=2, tol=1e-9)
    peer = SVC(C=2, kernel="precomputed", tol=1e-8)
    peer.fit(gram[np.ix_(kept[:90], kept[:90])], labels[kept[:90]])
    expected = peer.decision_function(gram[np.ix_(kept[90:], kept[:90])])
    np.testing.assert_allclose(res.predict(gram[kept[90:]], which="linear"), expected, atol=1e-3)


def test_a_useless_kernel_gets_weight_zero_and_its_columns_are_not_needed():
    y, X = ring(200)
    X["e"] = 1.0
    groups = {"noise": ["c", "d"], "ring": ["a", "b"], "constant": ["e"]}
    res = SupportVectorMachine(y, X, groups=groups).fit(C=10)
    assert res.error_rate < 0.1
    assert res.kernel_weights.to_dict() == {"ring": pytest.approx(1), "noise": 0, "constant": 0}
    assert res.support.tolist() == [True, True, False, False, False]
    np.testing.assert_allclose(res.predict(X[["b", "a"]], which="linear"), res.scores[0], atol=1e-9)


def test_composite_kernels_drop_a_whole_group():
    y, X = ring(200)
    model = SupportVectorMachine(y, X, kernel=["linear", "rbf"], groups=["u", "u", "v", "v"])
    table = model.fit(C=100).kernel_table
    assert table.index.tolist() == ["linear(u)", "gaussian(u)", "linear(v)", "gaussian(v)"]
    assert (table.weight > 0).tolist() == [True, True, False, False]


def test_learned_kernels_are_centred_with_unit_trace():
    y, X = ring(80)
    Z, centre = standardised(X), np.eye(80) - 1 / 80
    grams = [rbf_kernel(Z[:, [0]], gamma=0.5), rbf_kernel(Z[:, [1]], gamma=0.5), Z @ Z.T]
    kernels = [{"kernel": "gaussian", "columns": name} for name in "ab"] + ["linear"]
    res = SupportVectorMachine(y, X, kernel=kernels, gamma=0.5).fit(C=200)
    stacked = SupportVectorMachine(y.to_numpy(), grams, kernel="precomputed").fit(C=200)
    np.testing.assert_allclose(stacked.weights, res.weights, atol=1e-4)
    np.testing.assert_allclose(stacked.predict(grams, which="linear"), res.scores[0], atol=1e-3)
    centred = [centre @ gram @ centre for gram in grams]
    mixed = sum(w * gram / np.trace(gram) for w, gram in zip(res.weights, centred, strict=True))
    peer = SVC(C=200, kernel="precomputed", tol=1e-8).fit(mixed, y)
    np.testing.assert_allclose(res.scores[0], peer.decision_function(mixed), atol=1e-3)


@pytest.mark.parametrize("loss", INTERVALS)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_saved_fit_predicts_and_summarises_alike(loss, classes):
    y, X = ring(60)
    data = X.assign(kind=np.tile(["<p>", "q"], 30), side=y.mask((X.d > 6) & (classes == 3), "far"))
    options = {"loss": loss, "interval": INTERVALS[loss], "kernel": ["linear", "gaussian"]}
    res = SupportVectorMachine.from_formula("side ~ . - c", data, **options).fit(C=100)
    assert res.converged
    whole, bare = reloaded(res), without_rows(res)
    for back in (whole, bare):
        assert back.predict(data).equals(res.predict(data))
    assert whole.summary().as_html() == res.summary().as_html()
    assert bare.summary().tables[0].as_html() == res.summary().tables[0].as_html()
    np.testing.assert_array_equal(bare.table, res.table)
    assert whole.resid.shape == whole.predict(which="linear").shape
    with pytest.raises(qs.InputError, match="remove_data=False"):
        bare.predict(which="linear")
    assert whole.model.fit(C=100).objective == res.objective
    assert "Duality gap" in res.summary().as_text()


def test_the_truncated_logistics_constant_does_not_hide_its_gap():
    y, X = ring()
    res = SupportVectorMachine(y, X, loss="truncated_logistic").fit(C=1e6)
    margins = np.where(y == "out", 1, -1) * res.scores[0]
    assert margins.min() == pytest.approx(np.log(3), abs=1e-6)


def test_a_fit_that_stops_short_warns_once(monkeypatch):
    monkeypatch.setattr("qutsparse.solvers.svm.dual.LAST_VIOLATION", 1.0)
    with pytest.warns(qs.ConvergenceWarning) as caught:
        res = SupportVectorMachine(*ring(), loss="truncated_logistic").fit(C=10, tol=1e-12)
    assert len(caught) == 1
    assert not res.converged


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "logistic"}, "loss must be one of"),
        ({"loss": "double_hinge", "interval": (0.8, 0.2)}, "out of order"),
        ({"loss": "double_hinge", "interval": (0, 0.5)}, "between 0 and 1"),
        ({"loss": "double_hinge", "interval": (np.nan, 0.5)}, "between 0 and 1"),
        ({"loss": "double_hinge", "interval": 0.2}, "pair of numbers"),
        ({"loss": "asymmetric_hinge"}, "needs its threshold"),
        ({"loss": "asymmetric_hinge", "interval": (0.2, 0.8)}, "one threshold"),
        ({"loss": "truncated_logistic", "interval": (0.2, 0.2)}, "lo < hi"),
        ({"interval": (0.2, 0.8)}, "has no interval"),
        ({"kernel": "precomputed"}, "must be square.* 120 x 4"),
        ({"kernel": "sigmoid"}, "kernel must be one of"),
        ({"kernel": []}, "empty list"),
        ({"kernel": [np.eye(120)]}, "Give matrices as exog"),
        ({"kernel": ["linear", "precomputed"]}, "cannot be mixed"),
        ({"kernel": [{"kernel": "linear", "columns": ["z"]}]}, "column 'z'"),
        ({"kernel": {"kernel": "gaussian", "gama": 1}}, "not 'gama'"),
        ({"kernel": "linear", "gamma": 1}, "no meaning"),
        ({"gamma": -1}, "gamma must be"),
        ({"exponents": (0, 1)}, "list of kernels"),
        ({"kernel": ["linear", "poly"], "exponents": (2, 1)}, "between 0 and 1"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        SupportVectorMachine(*ring(), **options)


@pytest.mark.parametrize("cost", [0, -1, np.nan, -np.inf, "big", True, [1, 2], 1e300])
def test_bad_costs_are_refused(cost):
    with pytest.raises(InputError, match="C must"):
        SupportVectorMachine(*ring()).fit(C=cost)


def test_bad_data_are_refused():
    y, X = ring(30)
    with pytest.raises(InputError, match="only one class"):
        SupportVectorMachine(np.ones(30), X)
    with pytest.raises(InputError, match="rename that class"):
        SupportVectorMachine(y.replace("in", "reject"), X, loss="double_hinge")
    with pytest.raises(InputError, match="kernel is constant"):
        SupportVectorMachine(y, X * 0).fit()
    with pytest.raises(InputError, match="every row of the class"):
        SupportVectorMachine(y, X).fit(folds=y.to_numpy())
    gram = rbf_kernel(standardised(X))
    with pytest.raises(InputError, match="semidefinite"):
        SupportVectorMachine(y, 1 - gram, kernel="precomputed")
    gram[2, 5] += 0.1
    with pytest.raises(InputError, match=f"symmetric.* row 3, column 6 holds {gram[2, 5]:g}"):
        SupportVectorMachine(y, gram, kernel="precomputed")
    gram[2, 5] = np.nan
    with pytest.raises(InputError, match="NaN"):
        SupportVectorMachine(y, gram, kernel="precomputed")
