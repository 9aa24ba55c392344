"""Counts, trials, matched sets, grades and late entry, as a user meets them."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import qutsparse as qs
from benchmarks.outcome_designs import DESIGNS
from qutsparse.design.folds import halves, make_folds

each_design = pytest.mark.parametrize("design", DESIGNS)


def study(design, seed=0, n=150, p=12, signal=1.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    X, y, arguments = DESIGNS[design][0](rng, X, signal * DESIGNS[design][1] * X[:, 1])
    X = pd.DataFrame(X, [f"s{i}" for i in range(len(X))]).add_prefix("g")
    rows = {k: pd.Series(v, X.index) for k, v in arguments.items() if k != "family"}
    return pd.Series(y, X.index, name="y"), X, arguments | rows


@each_design
def test_false_alarms_stay_at_alpha(design, check_rate):
    def alarm(seed):
        y, X, arguments = study(design, seed, n=60, signal=0)
        threshold = qs.qut(X, y, draws=200, n_jobs=1, **arguments)
        return threshold.observed > threshold.lam * (1 + 1e-5)

    check_rate(map(alarm, range(500)))


@each_design
def test_a_line_and_a_u_are_found(design):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 30))
    score = DESIGNS[design][1] * (X[:, 1] + 1.7 * (np.abs(X[:, 2]) - 0.8))
    X, y, arguments = DESIGNS[design][0](rng, X, score)
    res = qs.SparseNetwork(y, X, **arguments).fit(alpha=0.01)
    assert res.table["shape"].to_dict() == {"x2": "linear", "x3": "nonlinear"}
    assert res.effects()["note"].str[:6].to_dict() == {"x2": "", "x3": "curved"}


@each_design
def test_labelled_arguments_and_columns_give_one_fit(design):
    y, X, arguments = study(design)
    rows = {name: own for name, own in arguments.items() if name != "family"}
    shuffled = {name: own.sample(frac=1, random_state=0) for name, own in rows.items()}
    named, whole = {name: name for name in rows}, X.assign(**rows)
    first, *others = (
        model.fit(draws=200)
        for model in (
            qs.SparseLinear(y, X, **arguments),
            qs.SparseLinear(y, X, **arguments | shuffled),
            qs.SparseLinear(y, whole, **arguments | named),
            qs.SparseLinear.from_formula("y ~ .", whole.assign(y=y), **arguments | named),
        )
    )
    assert "g1" in first.needles
    for other in others:
        pd.testing.assert_frame_equal(other.effects(), first.effects())


@pytest.mark.parametrize(
    "design", ["negative binomial, offsets", "trials", "matched 1:4", "grades", "episodes"]
)
def test_comparisons_stability_and_the_background(design, needs_r):
    y, X, arguments = study(design, n=120, signal=1.3)
    res = qs.SparseNetwork(y, X, **arguments).fit(alpha=0.01)

    def own(sample):
        return qs.SparseLinear(sample.y, sample.X, **sample.arguments).fit(lam=1e6)

    table = res.compare(["lasso_qut", "glmnet", own], folds=3).table
    assert (table["error"].drop("own") < table["error"]["own"]).all()
    assert (table["shared"].drop("own") == 1).all()
    assert res.stability(subsamples=4).stable == ["g1"]
    assert "g1" in qs.SparseLinear(y, X, background=True, **arguments).fit().needles


def test_the_poisson_lasso_is_glmnets(in_r):
    y, X, arguments = study("poisson, overdispersed, offsets")
    X = (X - X.mean()) / X.std()
    res = qs.SparseLinear(y, X, **arguments).fit(lam=150.0)
    code = "coef(glmnet(x, y, 'poisson', offset=o, lambda=1, standardize=FALSE, thresh=1e-14))"
    expected = in_r(code, x=X, y=y, o=arguments["offset"])
    np.testing.assert_allclose([res.intercept, *res.params], expected, atol=1e-5)


def test_the_conditional_likelihood_sums_over_every_choice_of_cases():
    rng, sets = np.random.default_rng(0), np.arange(35) % 5
    y, eta = 1 * (np.arange(35) // 5 <= sets), 3 * rng.standard_normal(35)
    response = qs.SparseLinear(y, rng.random(35), family="binomial", matched=sets).design.response
    expected = 0
    for k in range(5):
        choices = [sum(own) for own in combinations(eta[sets == k], k + 1)]
        expected += 2 * (logsumexp(choices) - eta[sets == k] @ y[sets == k])
    assert response.deviance(eta[None]) == pytest.approx(expected)


def test_sets_without_a_case_or_a_control_are_dropped_and_counted():
    y, X, arguments = study("matched 1:4")
    y[:5], y[5:10] = 0, 1
    with pytest.warns(qs.DataWarning, match="2 of 30 matched sets .* 10 rows are left out"):
        model = qs.SparseLinear(y, X, **arguments)
    assert model.nobs == 140
    assert "2 of 30 matched sets" in str(model.fit().summary())
    sets = model.design.rows.strata
    assert pd.Series(make_folds(model.design, 4, 0)).groupby(sets).nunique().max() == 1
    first, second = halves(model.design, np.random.default_rng(0))
    assert not set(sets[first]) & set(sets[second])


def test_grades_follow_their_declared_order():
    y, X, arguments = study("grades")
    names = ["none", "mild", "fair", "bad", "awful"]
    graded = pd.Series(pd.Categorical.from_codes(y, names, ordered=True), y.index)
    by_number, by_name = (qs.SparseLinear(own, X, **arguments).fit() for own in (y, graded))
    assert by_name.predict(X).columns.tolist() == names
    np.testing.assert_allclose(by_name.predict(X), by_number.predict(X))
    assert by_name.predict(X * 100, which="class")[X.g1.idxmax()] == "awful"
    with pytest.raises(qs.InputError, match="no order"):
        qs.SparseLinear(graded.astype(str), X, **arguments)


def test_an_offset_is_taken_at_predict():
    y, X, arguments = study("negative binomial, offsets")
    offset = arguments["offset"]
    res = qs.SparseNetwork(y, X, **arguments).fit()
    np.testing.assert_allclose(res.predict(X, offset=offset[::-1]), res.fittedvalues)
    np.testing.assert_allclose(res.predict(X, offset=0) * np.exp(offset), y - res.resid)
    with pytest.raises(qs.InputError, match="Give offset= to predict"):
        res.predict(X.assign(offset=offset))
    named = qs.SparseNetwork(y, X.assign(t=offset), **arguments | {"offset": "t"}).fit()
    named.save(file := io.BytesIO(), remove_data=True)
    loaded = qs.load(file.getvalue())
    np.testing.assert_allclose(loaded.predict(X[["g1"]].assign(t=offset)), res.fittedvalues)
    with pytest.raises(qs.InputError, match="lack its column 't'"):
        loaded.predict(X)


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear])
@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_the_unit_of_exposure_moves_only_the_intercept(model, family):
    y, X, arguments = study("negative binomial, offsets")
    near, far = (
        model(y, X, family=family, offset=arguments["offset"] + shift).fit() for shift in (0, 40)
    )
    assert far.intercept == pytest.approx(near.intercept - 40, abs=1e-3)
    np.testing.assert_allclose(far.params, near.params, atol=1e-4)


def test_survival_needs_a_known_stratum():
    y, X, arguments = study("strata, ties")
    res = qs.SparseLinear(y, X, **arguments).fit()
    curves = res.predict(X, which="survival", times=[0, 2, 5], strata=arguments["strata"])
    assert curves.index.equals(X.index)
    assert (curves[0] == 1).all()
    assert (curves[5] < curves[2]).all()
    with pytest.raises(qs.InputError, match="Give strata= to predict"):
        res.predict(X, which="survival")
    with pytest.raises(qs.InputError, match="never saw"):
        res.predict(X, which="survival", strata=7)
    with pytest.raises(qs.InputError, match="none missing or negative"):
        res.predict(which="survival", times=[1, np.nan])
    with pytest.warns(qs.DataWarning, match="Follow-up ends"):
        res.predict(which="survival", times=1e4)


def test_the_figure_draws_kaplan_and_meier_with_late_entry():
    from statsmodels.duration.survfunc import SurvfuncRight

    y, X, arguments = study("entry")
    res = qs.SparseLinear(y, X, **arguments).fit(lam=1e4)
    line = res.plot("survival").axes[0].lines[0]
    expected = SurvfuncRight(y, arguments["status"], arguments["entry"])
    drawn = pd.Series(line.get_ydata(), line.get_xdata())
    np.testing.assert_allclose(drawn[expected.surv_times], expected.surv_prob, atol=1e-12)

    res.save(file := io.BytesIO())
    times, survival = qs.load(file.getvalue()).plot("survival").axes[0].lines[0].get_data()
    assert not np.isin(times, y).any()
    np.testing.assert_allclose(survival, drawn.asof(times), atol=1e-12)


@pytest.mark.parametrize(
    ("design", "changed", "value", "words"),
    [
        ("poisson", "y", -1, "cannot be negative, but row 's7' has -1. See also the rows 's9'"),
        ("poisson", "y", 2.5, "whole number, but row 's7' has 2.5"),
        ("negative binomial, offsets", "offset", 365, "log scale.* row 's7'"),
        ("negative binomial, offsets", "offset", -np.inf, "infinite value in row 's7'"),
        ("trials", "y", 31, "above the trials, but row 's7' has 31 of"),
        ("trials", "trials", 40.5, "trials is a count.* row 's7'"),
        ("entry", "entry", 1e3, "entry must be before 'y', but row 's7' has entry 1000"),
        ("matched 1:1", "matched", np.nan, "'matched' has a missing value .* row 's7'"),
    ],
)
def test_a_bad_row_is_named(design, changed, value, words):
    y, X, arguments = study(design)
    given = {"y": y} | arguments
    given[changed] = given[changed].astype(float).mask(y.index.isin(["s7", "s9"]), value)
    with pytest.raises(qs.InputError, match=words):
        qs.SparseNetwork(given.pop("y"), X, **given)


@pytest.mark.parametrize(
    ("design", "more", "words"),
    [
        ("grades", {"offset": "g5"}, "belongs to family='poisson' or 'negative_binomial'"),
        ("trials", {"matched": "g5"}, "either trials= or matched="),
        ("matched 1:1", {"positive": "case"}, "positive='case' is not a class"),
        ("matched 1:1", {"weights": np.arange(1, 151)}, "one weight"),
        ("matched 1:1", {"clusters": np.arange(150) % 10}, "must agree in clusters="),
    ],
)
def test_arguments_that_do_not_go_together(design, more, words):
    y, X, arguments = study(design)
    with pytest.raises(qs.InputError, match=words):
        qs.SparseNetwork(y, X, **arguments | more)
