import io
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import qutsparse as qs
from qutsparse.answer import assessment
from qutsparse.posterior.draws import Posterior

FAMILIES = ["gaussian", "binomial", "multinomial", "cox"]
MODELS = [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive]


def haystack(seed=0, n=120, p=40):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.standard_normal((n, p))).add_prefix("g")


def sets(frame):
    return sorted(sorted(members) for members in frame["members"])


def words(res):
    return " ".join(res.summary().as_text().split())


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("family", FAMILIES)
def test_a_needle_is_found_alone_and_a_close_pair_as_a_set(model, family, outcome):
    rng, X = haystack(n=200)
    X["g1"] = X["g0"] + 0.003 * X["g1"]
    y, arguments = outcome(family, (1.5 * X["g0"] - 1.5 * X["g7"]).to_numpy(), rng)
    res = model(y, X, **arguments).fit()
    assert sets(res.findings) == [["g0", "g1"], ["g7"]]
    assert (res.findings["probability"] >= 0.95).all()
    assert res.findings["purity"].min() == pytest.approx(X["g0"].corr(X["g1"]), abs=1e-4)
    assert res.features["probability"][["g0", "g1"]].between(0.3, 0.8).all()
    assert set(res.features["role"][["g0", "g1"]]) <= {"needle", "stand-in"}


@pytest.mark.parametrize("signal", ["3 * g0 * g1", "3 * abs(g0) + 2 * g1 ** 2", "3 * abs(g0 - g1)"])
def test_curves_and_interactions_are_findings(signal):
    rng, X = haystack(n=200)
    res = qs.SparseNetwork(X.eval(signal) + rng.standard_normal(200), X).fit()
    assert sets(res.findings) == [["g0"], ["g1"]]


def test_copies_share_equally_and_a_constant_has_nothing():
    rng, X = haystack()
    X = X.assign(same=X["g0"], turned=5 - 2 * X["g0"], flat=1.0)
    res = qs.SparseNetwork(2 * X["g0"] + rng.standard_normal(120), X).fit()
    assert sets(res.findings) == [["g0", "same", "turned"]]
    chances = res.features["probability"]
    np.testing.assert_allclose(chances[["g0", "same", "turned", "flat"]], [1 / 3] * 3 + [0])


@pytest.mark.parametrize("model", MODELS)
def test_constants_alone_give_no_finding_and_predict_the_mean(model):
    y = np.random.default_rng(0).standard_normal(30)
    res = model(y, np.ones((30, 3))).fit()
    assert res.findings.empty
    assert res.discoveries().empty
    np.testing.assert_allclose(res.predict(average=True), y.mean())


@pytest.mark.parametrize("seed", range(5))
def test_an_outlier_makes_no_finding(seed):
    rng, X = haystack(seed, n=60)
    y = rng.standard_normal(60)
    y[0], X.iloc[0, 3] = 30, 12
    assert qs.SparseNetwork(y, X).fit().findings.empty


def test_a_lone_homozygote_or_filled_gap_makes_no_curve(check_rate):
    def alarm(seed):
        rng = np.random.default_rng(seed)
        X = rng.binomial(1, 0.2, (400, 150)).astype(float)
        X[rng.integers(400, size=150), np.arange(150)] = rng.choice([0.2, 2], 150)
        y = np.maximum(rng.standard_normal(400) - 1.2, 0)
        return len(qs.SparseNetwork(y, X).fit(draws=500, n_jobs=1).findings) > 0

    check_rate(map(alarm, range(500)))


def test_a_factor_and_a_group_are_each_one_feature():
    rng, X = haystack(p=12)
    y = 2 * X["g0"] + X["g1"] + rng.standard_normal(120)
    grouped = qs.SparseNetwork(y, X, groups=np.repeat(list("abcd"), 3)).fit()
    assert sets(grouped.findings) == [["a"]]
    assert (grouped.features["probability"][["g0", "g1", "g2"]] > 0.99).all()
    X["site"] = rng.choice(list("xyz"), 120)
    res = qs.SparseNetwork(y + 3 * (X["site"] == "y"), X).fit()
    assert sets(res.findings) == [["g0"], ["g1"], ["site"]]


@pytest.mark.parametrize("how", ["unpenalized", "strata"])
@pytest.mark.parametrize("family", FAMILIES)
def test_what_a_covariate_or_batch_explains_is_no_finding(how, family, outcome):
    rng, X = haystack(n=200)
    batch = np.arange(200) % 2
    X["g5"] += 6 * batch
    y, arguments = outcome(family, (3 * batch - 1.5 + 1.5 * X["g0"]).to_numpy(), rng)
    assert ["g5"] in sets(qs.SparseNetwork(y, X, **arguments).fit().findings)
    res = qs.SparseNetwork(y, X.assign(batch=batch), **arguments, **{how: "batch"}).fit()
    assert sets(res.findings) == [["g0"]]
    if how == "unpenalized":
        assert res.features.loc["batch", "role"] == "covariate"


@pytest.mark.parametrize("design", ["plain", "clusters", "weights"])
def test_noise_rarely_makes_a_finding(design, check_rate):
    def alarm(seed):
        rng, X = haystack(seed, n=48, p=30)
        y, given = rng.standard_normal(48), {}
        if design == "clusters":
            given["clusters"] = own = np.arange(48) // 4
            X, y = 0.2 * X + X.to_numpy()[own], 0.2 * y + y[own]
        elif design == "weights":
            given["weights"] = np.exp(1.5 * rng.standard_normal(48))
        return len(qs.SparseLinear(y, X, **given).fit(draws=200, n_jobs=1).findings) > 0

    with warnings.catch_warnings(action="ignore", category=qs.ConvergenceWarning):
        check_rate(map(alarm, range(500)))


def test_findings_and_discoveries_hold_their_rates_in_real_features(riboflavin):
    X, found, discovered = riboflavin[1].to_numpy(), [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        own = X[:, (start := rng.integers(3600)) : start + 400]
        true = rng.choice(400, 3, replace=False)
        signal = own[:, true] @ (rng.choice([-1, 1], 3) / own[:, true].std(axis=0))
        y = signal / signal.std() + 0.5 * rng.standard_normal(71)
        with warnings.catch_warnings(action="ignore", category=qs.ConvergenceWarning):
            res = qs.SparseNetwork(y, pd.DataFrame(own)).fit(n_jobs=1)
            for tally, frame in ((found, res.findings), (discovered, res.discoveries(0.2))):
                tally += [set(true).isdisjoint(members) for members in frame["members"]]
    assert len(discovered) > len(found) > 70
    assert sum(found) <= binom.ppf(0.99, len(found), 0.05)
    assert sum(discovered) <= binom.ppf(0.99, len(discovered), 0.2)


def test_sets_are_disjoint_pure_and_within_their_bounds(riboflavin):
    y, X = riboflavin
    res = qs.SparseNetwork(y, X).fit()
    for frame, least in ((res.findings, 0.95), (res.discoveries(0.3), 0.7)):
        names = [name for members in frame["members"] for name in members]
        assert len(names) == len(set(names)) > 0
        assert frame["probability"].mean() >= least
        for row in frame.itertuples():
            assert row.purity == pytest.approx(X[row.members].corr().abs().min(axis=None), abs=1e-4)
            assert row.purity >= 0.5
            assert res.features["probability"][row.members].is_monotonic_decreasing
    assert "Finding 1: at least one of YXL" in words(res)
    assert "The rule predicts from 4 needles: YXL" in words(res)


def test_the_association_is_that_of_the_threshold():
    rng, X = haystack()
    res = qs.SparseLinear(0.6 * X["g0"] + rng.standard_normal(120), X).fit()
    features, draws = res.features, res.threshold.draws
    assert features["statistic"].max() == pytest.approx(res.threshold.observed, rel=1e-4)
    beaten = (1 + (draws >= features["statistic"].to_numpy()[:, None]).sum(1)) / (1 + len(draws))
    np.testing.assert_allclose(features["p_adjusted"], beaten, atol=2 / len(draws))
    assert features.index[features["q_value"] < 0.05].tolist() == ["g0"]


@pytest.mark.parametrize("fdr", [0, 1, -0.1, 5, np.nan, "0.1", None, True])
def test_a_rate_outside_the_unit_interval_is_refused(fdr):
    rng, X = haystack()
    with pytest.raises(qs.InputError, match="between 0 and 1"):
        qs.SparseLinear(rng.standard_normal(120), X).fit().discoveries(fdr)


def test_results_depend_on_the_seed_and_not_on_the_threads():
    rng, X = haystack(p=700)
    model = qs.SparseNetwork(0.5 * X["g0"] + rng.standard_normal(120), X)
    one, two, other = model.fit(n_jobs=1), model.fit(n_jobs=2), model.fit(seed=1)
    pd.testing.assert_frame_equal(one.features, two.features, check_exact=True)
    np.testing.assert_array_equal(one.predict(X, average=True), two.predict(X, average=True))
    assert not one.features["probability"].equals(other.features["probability"])


def test_findings_come_strongest_first():
    rng, X = haystack()
    X["g9"] = X["g5"]
    res = qs.SparseNetwork(X["g0"] + 3 * X["g5"] + 2 * X["g2"] + rng.standard_normal(120), X).fit()
    assert res.findings["members"].tolist() == [["g5", "g9"], ["g2"], ["g0"]]


@pytest.mark.parametrize("background", ["auto", True, False])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("remove_data", [False, True])
def test_the_posterior_is_sampled_once_and_saved(remove_data, model, background, monkeypatch):
    calls, original = [], assessment.sample
    monkeypatch.setattr(assessment, "sample", lambda *a, **k: calls.append(1) or original(*a, **k))
    rng, X = haystack()
    res = model(2 * X["g0"] + rng.standard_normal(120), X, background=background).fit()
    res.predict(X)
    assert len(calls) == (model is qs.SparseNetwork or background is True)
    res.save(file := io.BytesIO(), remove_data=remove_data)
    loaded = qs.load(file.getvalue())
    pd.testing.assert_frame_equal(loaded.findings, res.findings)
    pd.testing.assert_frame_equal(loaded.features, res.features)
    pd.testing.assert_frame_equal(loaded.discoveries(0.3), res.discoveries(0.3))
    pd.testing.assert_series_equal(loaded.predict(X, average=True), res.predict(X, average=True))
    assert calls == [1]


def test_a_model_from_before_findings_says_that_they_need_a_new_fit():
    res = qs.load(Path(__file__).parents[1] / "saved_models/v1/network_cox.qutsparse")
    assert "need a new fit" in words(res)
    for use in (lambda: res.findings, res.discoveries, lambda: res.predict(average=True)):
        with pytest.raises(qs.InputError, match="need a new fit"):
            use()


def test_with_nothing_found_the_summary_names_the_nearest_misses():
    rng, X = haystack()
    res = qs.SparseNetwork(0.25 * X["g9"] + rng.standard_normal(120), X).fit()
    best = res.features["probability"].idxmax()
    assert res.findings.empty
    assert f"with their probabilities, are {best} (" in words(res)


def test_chains_that_disagree_give_a_warning_and_no_confident_number(monkeypatch):
    errors = property(lambda posterior: posterior.probabilities * 0.1)
    monkeypatch.setattr(Posterior, "errors", errors)
    rng, X = haystack()
    res = qs.SparseNetwork(2 * X["g0"] + rng.standard_normal(120), X).fit()
    with pytest.warns(qs.ConvergenceWarning, match="disagree.*effort=10"):
        text = words(res)
    assert "g0 finding 1 0.8 to 1.0" in text
    assert "effort=10" in text


def test_the_figure_marks_each_set_where_its_members_stand():
    rng, X = haystack()
    X["g30"] = X["g4"]
    res = qs.SparseNetwork(2 * X["g4"] + rng.standard_normal(120), X).fit()
    marked = res.plot("findings").axes[0].collections[-1].get_offsets()
    np.testing.assert_allclose(marked, [[5, 0.5], [31, 0.5]])
