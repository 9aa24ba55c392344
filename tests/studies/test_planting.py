import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import qutsparse as qs
from qutsparse.studies import planted


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    return (rng.standard_normal((3000, 6)) + rng.standard_normal((3000, 1))) * np.arange(1, 7) + 9


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


@pytest.mark.parametrize("seed", range(3))
def test_lines_explain_their_share_with_sizes_near_one(X, seed):
    sample = planted(X, 3, 0.6)(seed)
    fit = sm.OLS(sample.y, sm.add_constant(standardised(X))).fit()
    assert fit.rsquared == pytest.approx(0.6, abs=0.04)
    sizes = np.abs(fit.params[1:])
    np.testing.assert_array_equal(sizes > 0.3, sample.support)
    assert sizes.max() < 1.6
    np.testing.assert_array_equal(sample.X, X)


def test_the_first_curve_is_an_absolute_value(X):
    sample = planted(X, 1, 1.0, curved=True)(0)
    [z] = standardised(X)[:, sample.support].T
    assert abs(np.corrcoef(abs(z), sample.y)[0, 1]) == pytest.approx(1)


@pytest.mark.parametrize("family", ["binomial", "cox"])
def test_classes_and_survival_take_the_signal_as_their_score(X, family):
    line, sample = planted(X, 2, 1.0)(0), planted(X, 2, family=family)(0)
    if family == "cox":
        fit = sm.PHReg(sample.y, line.y[:, None], sample.arguments["status"]).fit()
    else:
        fit = sm.Logit(sample.y, line.y).fit(disp=0)
    assert fit.params[0] == pytest.approx(1, abs=4 * fit.bse[0])


def test_needles_go_only_in_numeric_features_that_vary(X):
    frame = pd.DataFrame(X[:60, :3], columns=["a", "b", "age"]).assign(
        flat=1.0, sex=["f", "m"] * 30
    )
    recipe = planted(frame, 1, 0.9, unpenalized=["age"])
    assert {recipe(seed).needles[0] for seed in range(20)} == {"a", "b"}
    assert qs.studies.run(recipe, "network", repetitions=3).table["screening"].item() == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"needles": 7}, "has 6 numeric columns"),
        ({"r_squared": 1.2}, "at most 1"),
        ({"r_squared": 0.5, "family": "cox"}, "use size="),
        ({"family": "gamma"}, "family must be one of"),
    ],
)
def test_bad_arguments_are_named(X, options, words):
    with pytest.raises(qs.InputError, match=words):
        planted(X, **options)


def test_a_missing_value_is_named(X):
    X[3, 1] = np.nan
    with pytest.raises(qs.InputError, match="'x2' has a missing"):
        planted(X)


def test_more_rows_keep_a_pilots_clear_correlations_and_lose_those_of_chance():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((30, 200))).add_prefix("g")
    X["g1"] = X["g0"] + 0.2 * X["g1"]
    X["sex"] = rng.choice(["f", "m"], 30)
    sample = qs.studies.planted(X, n=2000)(0)
    assert sample.X.shape == (2000, 201)
    assert set(sample.X["sex"]) == {"f", "m"}
    correlations = np.corrcoef(sample.X.iloc[:, :200].to_numpy().T)
    assert correlations[0, 1] == pytest.approx(X["g0"].corr(X["g1"]), abs=0.02)
    assert np.abs(correlations[2:100, 100:]).mean() < 0.06  # and 0.15 in the pilot


def test_fewer_rows_are_some_of_the_pilots():
    X = np.random.default_rng(0).standard_normal((30, 5))
    scenario = qs.studies.planted(X, n=12)
    assert scenario.name.endswith("n=12")
    assert len(set(scenario(0).X[:, 0]) & set(X[:, 0])) == 12
