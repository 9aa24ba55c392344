"""Numbers and bands for curved needles, and effects that can be read."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit

import qutsparse as qs


def table(seed, n=200, p=10):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.standard_normal((n, p))).add_prefix("g")


def test_a_two_valued_feature_is_compared_at_its_two_values():
    rng, X = table(0, 400)
    X["trt"] = rng.integers(2, size=400)
    res = qs.SparseNetwork(X["trt"] * (1 + 2 * X["g0"]) + rng.standard_normal(400), X).fit()
    change = np.mean(res.predict(X.assign(trt=1)) - res.predict(X.assign(trt=0)))
    row = res.effects().loc["trt"]
    assert res.table.loc["trt", "slope"] == pytest.approx(change)
    assert row["estimate"] == pytest.approx(change, abs=0.15)
    assert row["low"] < 1 + 2 * X["g0"].mean() < row["high"]
    assert "two values" in row["note"]
    assert res.curve("trt")["value"].tolist() == [0, 1]


def test_the_band_and_the_mean_slope_cover_the_true_curve():
    covered, slopes = [], []
    for seed in range(30):
        rng, X = table(seed)
        truth = 2 * np.maximum(X["g0"], 0)
        res = qs.SparseNetwork(truth + X["g1"] + rng.standard_normal(200), X).fit(n_jobs=1)
        curve = res.curve("g0")
        true_curve = 2 * np.maximum(curve["value"], 0) - truth.mean()
        covered.append(true_curve.between(curve["low"], curve["high"]).mean())
        assert np.median(curve["high"] - curve["low"]) < 1.2
        low, high = X["g0"].quantile([0.25, 0.75])
        row = res.effects().loc["g0"]
        assert "quartiles" in row["note"]
        slopes.append(row["low"] < 2 * high / (high - low) < row["high"])
    assert np.mean(covered) > 0.9
    assert np.mean(slopes) > 0.85


def test_a_curve_is_drawn_at_values_that_the_feature_takes():
    rng, X = table(0)
    X["count"] = rng.poisson(20, 200)
    X["site"] = rng.choice(list("xyz"), 200)
    y = 0.3 * X["count"] + 2 * (X["site"] == "y") + rng.standard_normal(200)
    res = qs.SparseNetwork(y, X).fit()
    line, levels = res.curve("count"), res.curve("site")
    assert line.columns.tolist() == ["value", "estimate", "low", "high"]
    assert line["value"].tolist() == list(range(X["count"].min(), X["count"].max() + 1))
    slope = res.effects().loc["count", "estimate"]
    np.testing.assert_allclose(line["estimate"], slope * (line["value"] - X["count"].mean()))
    assert levels["value"].tolist() == list("xyz")
    assert levels["low"][1] < 2 < levels["high"][1]
    with pytest.raises(qs.InputError, match="'g3' is not a needle"):
        res.curve("g3")


def test_a_relative_abundance_has_a_ratio_that_can_be_read():
    rng, X = table(0)
    y = rng.binomial(1, expit(1.5 * X["g0"]))
    res = qs.SparseNetwork(y, 1e-5 * X + 1e-3, family="binomial").fit()
    row = res.effects(per="sd").loc["g0"]
    assert row["estimate"] == pytest.approx(
        res.effects().loc["g0", "estimate"] * 1e-5 * X["g0"].std()
    )
    assert 2 < row["ratio_low"] < np.exp(1.5) < row["ratio_high"] < 20
    assert f"odds ratio for one sd of it is {row['ratio']:.3g}" in " ".join(res.summary().lead)


def test_the_interval_of_a_strong_needle_is_the_profile_likelihoods():
    rng, X = table(0, n=90)
    y = rng.binomial(1, expit(7 * X["g0"]))
    res = qs.SparseNetwork(y, X, family="binomial").fit()
    assert res.needles == ["g0"]
    row = res.effects().loc["g0"]

    def deviance(slope):
        intercept = brentq(lambda a: np.sum(y - expit(a + slope * X["g0"])), -50, 50)
        return 2 * np.logaddexp(0, (1 - 2 * y) * (intercept + slope * X["g0"])).sum()

    for end in (row["low"], row["high"]):
        assert 2.5 < deviance(end) - deviance(row["estimate"]) < 8  # 3.84, less the approximation


def test_a_strong_needle_that_is_no_finding_has_an_interval_that_agrees_with_its_evidence():
    rng, X = table(0, n=70, p=2000)
    hidden = rng.standard_normal(70)
    X.iloc[:, :30] += 5 * hidden[:, None]
    res = qs.SparseNetwork(rng.binomial(1, expit(4 * hidden)), X, family="binomial").fit()
    assert res.findings.empty
    assert res.effects()["ratio_low"].iloc[0] > 1.2
