import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm

import qutsparse as qs
from qutsparse.answer.intervals import mean_at

MODELS = [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive]


def test_the_ends_invert_the_normal_law_without_its_middle():
    z, hurdles = np.array([3.6, 4.5, 9.0, 2.0]), np.array([3.5, 3.5, 3.5, 0.0])
    means = mean_at(z, hurdles, 0.025)
    selected = norm.sf(hurdles - means) + norm.cdf(-hurdles - means)
    np.testing.assert_allclose(norm.sf(z - means) / selected, 0.025)


def test_a_needle_that_is_seldom_found_is_covered_where_the_usual_interval_fails(check_rate):
    missed, usual = [], []
    for seed in range(4000):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((100, 20))
        y = 0.2 * X[:, 0] + rng.standard_normal(100)
        if np.corrcoef(y, X[:, 0])[0, 1] > 0.25:  # below that it is not selected
            res = qs.SparseLinear(y, X).fit(draws=200, effort=0.1, n_jobs=1)
            if res.support[0]:
                missed.append(not res.effects()["low"]["x1"] <= 0.2 <= res.effects()["high"]["x1"])
                usual.append(sm.OLS(y, sm.add_constant(X[:, 0])).fit().conf_int()[1, 0] > 0.2)
    check_rate(missed)
    assert np.mean(usual) > 0.1


@pytest.mark.parametrize("model", MODELS)
def test_a_strong_needle_has_its_least_squares_estimate_in_the_users_units(model, genes):
    y, X = genes
    X = X.assign(g1=X.g1 * 50 + 7, arm=np.resize(["a", "b", "c"], 80))
    effects = model(y + (X.arm == "b"), X, unpenalized=["arm"]).fit(alpha=0.01).effects()
    columns = pd.get_dummies(X[["g1", "arm"]], drop_first=True, dtype=float)
    fit = sm.OLS(y + (X.arm == "b"), sm.add_constant(columns)).fit()
    assert effects.index.tolist() == ["g1", "arm[T.b]", "arm[T.c]"]
    assert effects["role"].tolist() == ["needle", "covariate", "covariate"]
    np.testing.assert_allclose(effects["estimate"], fit.params[1:], rtol=1e-6)
    widths = (effects["high"] - effects["low"]) / np.diff(fit.conf_int())[1:, 0]
    np.testing.assert_allclose(widths[1:], 1, rtol=1e-6)
    assert 1 - 1e-6 < widths["g1"] < 1.3


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseAdditive])
def test_a_curved_needle_gets_its_mean_slope_and_is_adjusted_for(model):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 10))
    y = X[:, 0] + 2 * X[:, 1] ** 2 + 0.3 * rng.standard_normal(300)
    effects = model(y, X).fit(alpha=0.01).effects()
    assert (
        effects["low"]["x2"] < 2 * np.quantile(X[:, 1], [0.25, 0.75]).sum() < effects["high"]["x2"]
    )
    assert effects["note"]["x2"].startswith("curved")
    assert 0.9 < effects["low"]["x1"] < 1 < effects["high"]["x1"] < 1.1


def test_classes_are_contrasted_with_the_first(outcome):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 3))
    y, arguments = outcome("multinomial", X[:, 0], rng)
    res = qs.SparseLinear(y, X, unpenalized=["x1"], **arguments).fit(lam=1e4)
    fit = sm.MNLogit(y, sm.add_constant(X[:, 0])).fit(disp=False)
    assert res.effects()["class"].tolist() == [1, 2]
    np.testing.assert_allclose(res.effects()[["low", "high"]], fit.conf_int()[:, 1], atol=1e-5)


def test_a_covariate_is_estimated_within_batches(genes):
    y, X = genes
    batch = np.arange(80) % 4
    X, y = X.assign(dose=X.g5 + batch), y + 5 * batch
    res = qs.SparseNetwork(y, X, unpenalized=["dose"], adjust="linear", strata=batch).fit()
    expected = sm.OLS(y, np.c_[X.dose, X.g1, np.eye(4)[batch]]).fit().params.iloc[0]
    assert res.effects()["estimate"]["dose"] == pytest.approx(expected, abs=1e-6)
    assert res.params["dose"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("family", ["binomial", "poisson", "ordinal"])
def test_separation_gives_a_warning_and_no_interval(family, genes):
    y, X = genes
    X = X.assign(rare=np.arange(80) < 10)
    y = ((y + 3 * X.g2 > 0) & ~X.rare).astype(int)
    res = qs.SparseLinear(y, X, family=family, unpenalized=["rare", "g1"]).fit(lam=1e4)
    with pytest.warns(qs.DataWarning, match="'rare'.*separation"):
        effects = res.effects()
    assert effects.loc["rare", ["estimate", "ratio_low", "ratio_high"]].isna().all()
    kind = sm.families.Poisson() if family == "poisson" else sm.families.Binomial()
    others = sm.GLM(y[10:], sm.add_constant(X.g1[10:]), kind).fit()
    np.testing.assert_allclose(effects.loc["g1", "high"], others.conf_int()[1]["g1"], rtol=1e-4)


def test_overdispersion_is_named(genes):
    X, counts = genes[1], np.random.default_rng(0).negative_binomial(1, 0.1, 80)
    res = qs.SparseLinear(counts, X, family="poisson", unpenalized=["g1"]).fit()
    with pytest.warns(qs.DataWarning, match="negative_binomial"):
        res.effects()


def test_too_many_needles_have_no_estimates(genes):
    y, X = genes
    with pytest.warns(qs.DataWarning, match="too many"):
        effects = qs.SparseLinear(y[:15], X[:15], penalty="ridge").fit(lam=1.0).effects()
    assert effects["estimate"].isna().all()


@pytest.mark.parametrize("seed", range(10))
def test_overdispersed_counts_get_at_least_the_spread_of_their_true_law(seed):
    rng = np.random.default_rng(seed)
    x, offset = rng.standard_normal(200), 1.5 * rng.standard_normal(200)
    means, terms = 5 * np.exp(x + offset), sm.add_constant(x)
    y = rng.poisson(means * rng.exponential(size=200))
    effect = qs.SparseLinear(y, x, family="poisson", offset=offset).fit(lam=0).effects().loc["x1"]
    influence = np.linalg.solve(terms.T * means @ terms, terms.T)[1]
    true_error = np.sqrt(influence**2 @ (means + means**2))
    assert effect["high"] - effect["low"] > 0.7 * 2 * norm.ppf(0.975) * true_error
