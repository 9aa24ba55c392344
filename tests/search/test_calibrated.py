import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import qutsparse as qs


def sample(function, n=200, p=40, seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    return function(*X.T) + noise * rng.standard_normal(n), X


def mixed(a, b, c, d, e, *_):
    return 2 * np.abs(a - b) + c**2 + d - e


def fit(y, X, **options):
    """At a small alpha, so that one seeded sample all but surely has no false needle."""
    return qs.SparseNetwork(y, X, **options).fit(alpha=0.005)


def found(res):
    return np.flatnonzero(res.support).tolist()


def forward(res, X):
    for weights, biases in res.layers[:-1]:
        X = X @ weights.T + biases
        X = np.maximum(X, 0) if res.effect.activation == "relu" else np.logaddexp(0, X) - np.log(2)
    return X @ res.layers[-1][0].T + res.layers[-1][1]


@pytest.mark.parametrize("name", ["P2", "A8", "L8"])
def test_exact_recovery(name):
    runs = qs.studies.run(name, "network", repetitions=20, progress=False).runs
    assert runs["exact_recovery"].sum() >= stats.binom.ppf(0.001, 20, 0.95)


@pytest.mark.parametrize(
    ("needles", "function"),
    [
        (2, lambda a, b, *_: 2 * a * b),
        (1, lambda a, *_: a**2),
        (1, lambda a, *_: 2 * np.cos(3 * a)),
        (3, lambda a, b, c, *_: 2 * a * b * c),
        (4, lambda a, b, c, d, *_: 3 * np.tanh(a + b + c + d)),
    ],
)
def test_effects_that_are_not_linear(needles, function):
    res = fit(*sample(function, n=400))
    assert found(res) == list(range(needles))
    assert (res.table["shape"] == "nonlinear").all()


def test_the_table_says_which_act_linearly_and_which_together():
    res = fit(*sample(mixed))
    table = res.table.sort_index()
    assert table["shape"].tolist() == ["nonlinear"] * 3 + ["linear"] * 2
    assert table["acts_with"].tolist() == [["x2"], ["x1"], [], [], []]
    assert table["direction"].tolist() == ["mixed"] * 3 + ["+", "-"]
    assert (table["strength"] > 1).all()
    assert res.table["importance"].is_monotonic_decreasing
    assert "Starts agreeing" in str(res.summary())


def test_a_close_copy_is_named_as_a_stand_in():
    y, X = sample(lambda a, *_: a, n=60)
    X[:, 5] = X[:, 0] + 0.05 * X[:, 5]
    res = fit(y, X)
    assert {*res.needles, *res.table["stand_ins"].iloc[0]} == {"x1", "x6"}
    assert len(res.needles) == 1


@pytest.mark.parametrize("seed", range(3))
def test_units_and_signs_change_nothing(seed):
    y, X = sample(mixed, n=120, seed=seed, noise=1.0)
    base, rng = qs.SparseNetwork(y, X).fit(), np.random.default_rng(seed)
    scales = rng.choice([-1, 1], 40) * 10 ** rng.uniform(-12, 6, 40)
    for factor, shift in ((1e6, 0), (-1e-6, 0), (1, 1000)):
        res = qs.SparseNetwork(factor * y + shift, (X + 50) * scales).fit()
        assert found(res) == found(base)
        assert res.lam == pytest.approx(base.lam, rel=1e-4)
        np.testing.assert_allclose((res.fittedvalues - shift) / factor, base.fittedvalues, atol=0.1)


def test_linear_needles_get_their_least_squares_fit():
    y, X = sample(lambda a, b, c, *_: a - 2 * b + 0.5 * c)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    reference = sm.WLS(y, sm.add_constant(X[:, [0, 1, 2, 9]]), weights).fit()
    options = {"weights": weights, "unpenalized": ["x10"], "adjust": "linear"}
    linear = qs.SparseLinear(y, X, penalty="concave", **options).fit(alpha=0.005)
    for res in (fit(y, X, **options), linear):
        assert found(res) == [0, 1, 2]
        np.testing.assert_allclose(res.params[[0, 1, 2, 9]], reference.params[1:], atol=1e-7)
        np.testing.assert_allclose(res.fittedvalues, reference.fittedvalues, atol=1e-7)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox"])
def test_other_families_come_close_to_maximum_likelihood(family, outcome):
    rng = np.random.default_rng(2)
    X = rng.standard_normal((600, 2))
    y, options = outcome(family, X[:, 0] - X[:, 1], rng)
    res = qs.SparseLinear(y, X, penalty="concave", **options).fit()
    assert found(res) == [0, 1]
    slopes = np.asarray(res.params)[:2]
    if family == "cox":
        expected = sm.PHReg(y, X[:, :2], options["status"], ties="efron").fit().params
    else:
        expected = sm.MNLogit(y, sm.add_constant(X[:, :2])).fit(disp=0).params[1:].squeeze()
        slopes = slopes[:, 1:] - slopes[:, :1] if family == "multinomial" else slopes
    np.testing.assert_allclose(slopes, expected, rtol=0.01)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox"])
def test_other_families_find_a_kink(family, outcome):
    rng = np.random.default_rng(3)
    X = rng.standard_normal((400, 30))
    y, options = outcome(family, 3 * np.abs(X[:, 0] - X[:, 1]) - 3 + X[:, 2], rng)
    res = fit(y, X, **options)
    assert found(res) == [0, 1, 2]
    scores = np.asarray(res.predict(X, which="linear")).reshape(400, -1)
    np.testing.assert_allclose(forward(res, X), scores, atol=1e-6)


def test_separable_classes_give_finite_weights_and_sensible_probabilities():
    X = sample(mixed, n=50, p=300)[1]
    res = fit(X[:, 0] > 0, X, family="binomial")
    assert found(res) == [0]
    assert 2 < res.params[0] < 30
    assert ((res.predict(X) > 0.5) == (X[:, 0] > 0)).mean() > 0.9


@pytest.mark.parametrize("activation", ["softplus", "relu"])
@pytest.mark.parametrize("hidden", [None, (8, 4), (12, 5, 3)])
def test_nested_absolute_values_at_any_depth(hidden, activation):
    def nested(a, b, c, d, *_):
        return np.abs(10 * np.abs(b - a) - 10 * np.abs(d - c))

    res = fit(*sample(nested, n=400, noise=1.0), hidden=hidden, activation=activation)
    truth, X = sample(nested, seed=1, noise=0.0)
    assert found(res) == [0, 1, 2, 3]
    assert len(res.layers) == 1 + len(hidden or [0])
    assert np.std(res.predict(X) - truth) < 0.15 * truth.std()
    np.testing.assert_allclose(forward(res, X)[:, 0], res.predict(X), atol=1e-6)


@pytest.mark.parametrize("hidden", [1, 2, (2, 2)])
def test_hidden_limits_the_width(hidden):
    res = fit(*sample(mixed), hidden=hidden)
    assert 1 <= res.n_neurons <= np.ravel(hidden)[0]
    assert found(res) == [0, 1, 2, 3, 4]
    assert res.rsquared > 0.2


def test_the_papers_network_comes_back_neuron_for_neuron():
    drawn = qs.studies.scenario("P2", p=50)(0)
    res = fit(drawn.y, drawn.X)
    assert sorted(map(tuple, res.first_layer != 0)) == sorted(map(tuple, drawn.layers[0][0] != 0))


def test_groups_and_factors_enter_whole_under_their_own_names():
    y, X = sample(lambda a, b, *_: 2 * np.abs(a - b), p=9)
    frame = pd.DataFrame(X, columns=list("abcdefghi")).assign(c=1.0, kind=list("xyzw") * 50)
    y = y + 2 * (frame["kind"] == "z")
    assert set(fit(y, frame).needles) == {"a", "b", "kind"}
    res = fit(y, frame, groups=[1, 2, 2, 2, 3, 3, 3, 4, 4, 5])
    assert set(res.needles) == {"a", "b", "d", "kind"}
    assert res.table.loc["d", "group"] == 2


def test_an_outlier_neither_makes_a_needle_nor_hides_one():
    y, X = sample(lambda a, b, *_: a - b, n=100, p=100)
    y[0], X[0, 50] = 60, 12
    assert found(fit(y, X)) == found(qs.SparseNetwork(y, X).fit()) == [0, 1]


def test_the_summary_names_the_row_on_which_a_needle_rests():
    y, X = sample(lambda a, *_: 0 * a, n=200, p=20)
    assert "One row" not in str(fit(X[:, 0] + y, X).summary())
    y[3], X[3, 5] = 60, 40
    frame = pd.DataFrame(X, index=[f"s{i}" for i in range(200)]).add_prefix("g")
    text = " ".join(str(qs.SparseNetwork(y, frame).fit().summary()).split())
    assert "One row gives most of the effect of g5 (the row labelled s3)." in text


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
def test_the_summary_names_the_needles_that_rest_on_a_few_rows(model):
    noise, X = sample(lambda a, *_: 0 * a, n=200, p=20)
    X[:, 1], X[:, 2] = np.arange(200) < 6, np.arange(200) % 4 == 0
    res = model(noise + X[:, :3] @ [2, 8, 3], X).fit()
    assert found(res) == [0, 1, 2]
    assert "A few rows give nearly all the effect of x2. " in " ".join(str(res.summary()).split())


@pytest.mark.parametrize("function", [mixed, lambda a, b, c, d, e, *_: a + b + c + d + e])
def test_noiseless_data_end_cleanly(function):
    y, X = sample(function, noise=0.0)
    res = fit(y, X)
    assert found(res) == [0, 1, 2, 3, 4]
    assert res.converged
    assert np.abs(res.resid).max() < 0.01


@pytest.mark.filterwarnings("error", "ignore:The fit nearly interpolates its 5 rows")
@pytest.mark.parametrize("method", ["calibrated", "paper"])
def test_awkward_columns(method):
    y, X = sample(lambda a, *_: 3 * a, n=50, p=8)
    X[:, 1:4], X[:, 4] = [0, 0.1, 1e6], -2 * X[:, 0]
    before = X.copy()
    res = fit(y, X, method=method)
    assert found(res) in ([0], [4], [0, 4])
    assert np.isfinite(res.params).all()
    np.testing.assert_array_equal(X, before)
    assert fit(y, X[:, :1], method=method).needles == ["x1"]
    assert fit(y, X[:, 1:4], method=method).needles == []
    assert np.isfinite(fit(y[:5], X[:5], method=method).fittedvalues).all()


def test_a_given_lam_is_the_threshold_in_all_but_the_simulation():
    model = qs.SparseNetwork(*sample(mixed))
    res = model.fit()
    assert found(model.fit(lam=res.lam)) == found(res)
    assert model.fit(lam=1e3).needles == []
    assert set(found(model.fit(lam=0.0))) > set(found(res))
    assert found(model.fit(start_params=res.layers, starts=3)) == found(res)


@pytest.mark.parametrize(
    "model",
    [
        lambda y, X: qs.SparseNetwork(y, X),
        lambda y, X: qs.SparseNetwork(y, X, hidden=2, method="paper"),
        lambda y, X: qs.SparseLinear(y, X, penalty="concave"),
    ],
)
def test_cross_validation(model):
    model = model(*sample(lambda a, b, *_: a - b, n=60, p=10))
    res = model.fit(lam="cv", folds=3)
    assert {0, 1} <= set(found(res))
    assert res.threshold is None
    assert "cross-validated" in str(res.summary())
    with pytest.raises(qs.InputError, match="lam='cv'"):
        model.fit(folds=3)


def test_a_saved_fit_predicts_and_reads_the_same():
    y, X = sample(mixed)
    frame = pd.DataFrame(X).add_prefix("g").assign(y=y)
    res, file = qs.SparseNetwork.from_formula("y ~ .", frame).fit(), io.BytesIO()
    res.save(file)
    loaded = qs.load(file.getvalue())
    assert str(loaded.summary()) == str(res.summary())
    pd.testing.assert_series_equal(loaded.predict(frame[res.needles]), res.predict(frame))


def test_riboflavin_gives_the_same_genes_for_most_seeds(riboflavin):
    model = qs.SparseNetwork(*riboflavin)
    fits = [model.fit(seed=seed) for seed in range(10)]
    # These two are of one operon and about as likely, so either may lead their finding.
    genes = [frozenset(own.replace("YXLE", "YXLD") for own in res.needles) for res in fits]
    assert genes.count(frozenset({"ARGF_at", "YHDZ_at", "YOAB_at", "YXLD_at"})) >= 8
    assert {"YXLD_at", "YXLE_at"} <= set(fits[0].features.query("role != ''").index)


def test_smooth_pairs_are_not_tangled_with_each_other():
    tangled = 0
    for run in range(30):
        drawn = qs.studies.scenario("P2", p=32)(run)
        partners = qs.SparseNetwork(drawn.y, drawn.X).fit(draws=1000).table["acts_with"]
        tangled += any(len(others) != 1 for others in partners)
    assert tangled <= stats.binom.ppf(0.99, 30, 0.1)
