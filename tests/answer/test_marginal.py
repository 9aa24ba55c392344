import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import qutsparse as qs

FIGURES = ["estimate", "std_error", "p_value"]


def study(n=150):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(3, [1, 10, 0.1, 1], (n, 4)), columns=["a", "b", "c", "age"])
    X["a"] += X["age"]
    return rng, X, (X["a"] - X["age"] - 3 + (X["age"] - 3) / 2).to_numpy()


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_each_feature_alone_agrees_with_statsmodels(family, outcome):
    rng, X, score = study()
    y, arguments = outcome(family, score, rng)
    features = qs.SparseLinear(y, X, unpenalized="age", adjust="linear", **arguments).fit().features
    for name in "abc":
        columns = X[[name, "age"]].to_numpy()
        if family == "cox":
            own = sm.PHReg(y, columns, arguments["status"], ties="efron").fit()
        else:
            kind = sm.OLS if family == "gaussian" else sm.Logit
            own = kind(y, sm.add_constant(columns, prepend=False)).fit(disp=0)
        expected = own.params[0], own.bse[0], own.pvalues[0]
        np.testing.assert_allclose(features.loc[name, FIGURES].astype(float), expected, rtol=2e-3)
    assert features.loc["age", FIGURES].isna().all()


def test_several_classes_name_the_one_that_a_feature_marks():
    rng, X, _ = study()
    y = rng.choice(list("xyz"), len(X))
    X["c"] -= 0.15 * (y == "z")
    row = qs.SparseLinear(y, X, family="multinomial").fit().features.loc["c"]
    own = sm.Logit(y == "z", sm.add_constant(X["c"].to_numpy())).fit(disp=0)
    assert row["class"] == "z"
    assert row["estimate"] == pytest.approx(own.params[1], rel=1e-3)
    assert row["p_value"] == pytest.approx(3 * own.pvalues[1], rel=1e-2)


def test_a_feature_that_separates_the_classes_has_a_tiny_p_value():
    _, X, _ = study()
    features = qs.SparseLinear(X["b"] > 3, X, family="binomial").fit().features
    assert features.loc["b", "p_value"] < 1e-30


def test_a_factor_has_a_p_value_and_no_estimate():
    rng, X, score = study()
    X["site"] = rng.choice(list("xyz"), len(X))
    y = score + 0.6 * (X["site"] == "y") + rng.standard_normal(len(X))
    row = qs.SparseLinear(y, X).fit().features.loc["site"]
    own = sm.OLS(y, sm.add_constant(pd.get_dummies(X["site"], drop_first=True, dtype=float))).fit()
    assert np.isnan(row["estimate"])
    assert row["p_value"] == pytest.approx(own.f_pvalue, rel=0.05)


def test_p_values_hold_their_level_in_clusters():
    rng = np.random.default_rng(0)
    own = np.arange(240) // 6
    X = rng.standard_normal((40, 1000))[own] + 0.3 * rng.standard_normal((240, 1000))
    y = rng.standard_normal(40)[own] + 0.3 * rng.standard_normal(240)
    features = qs.SparseLinear(y, X, clusters=own).fit().features
    assert 0.02 < np.mean(features["p_value"] < 0.05) < 0.07
