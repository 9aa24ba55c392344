"""The method of Sardy, Hengartner, Bobenko and Lin, checked against the paper's statements."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

import qutsparse as qs

N, P = 60, 12


def softplus(u):
    return np.logaddexp(0, u) - np.log(2)


def forward(layers, X):
    for weights, biases in layers[:-1]:
        X = softplus(X @ weights.T + biases)
    return (X @ layers[-1][0].T + layers[-1][1])[:, 0]


def paper(y, X, hidden=3, **options):
    return qs.SparseNetwork(y, X, hidden=hidden, method="paper", **options)


def noise(seed):
    rng = np.random.default_rng(seed)
    return 0.1 * rng.standard_normal(N), stats.zscore(rng.standard_normal((N, P)), ddof=1)


def signal(seed):
    y, X = noise(seed)
    return y + 2 * softplus(X[:, 1] - X[:, 0]) - softplus(X[:, 2]), X


def from_zero(y, X, later, lam):
    """Descent from a first layer of zeros, with the weights `later` after it."""
    layers = [(weights, np.zeros(len(weights))) for weights in (np.zeros((3, P)), *later)]
    return paper(y, X, hidden=None).fit(lam=lam, start_params=layers, n_jobs=1)


def attaining(depth):
    """Later weights at which the gradient reaches its supremum."""
    if depth == 1:
        return [np.array([[1.0, 0, 0]])]
    return [np.tile([1.0, 0, 0], (4, 1)), np.full((1, 4), 0.5)]


@pytest.mark.parametrize("hidden", [3, (3, 4), (3, 4, 2)])
def test_a_first_layer_of_zeros_gives_a_constant(hidden):
    """Property 1."""
    y, X = signal(0)
    res = paper(y, X, hidden).fit(lam=100.0, starts=2)
    assert res.needles == []
    assert res.n_neurons == 0
    np.testing.assert_allclose(res.predict(100 * X), y.mean())
    assert res.objective == pytest.approx(np.linalg.norm(y - y.mean()))
    assert "No feature cleared" in str(res.summary())


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_zero_is_a_local_minimum_above_the_statistic_and_not_below(depth, seed):
    """Theorem 1."""
    y, X = noise(seed)
    statistic = qs.qut(X, y, hidden=(3, 4)[:depth], draws=100).observed
    rng = np.random.default_rng(seed)
    anywhere = [rng.standard_normal(weights.shape) for weights in attaining(depth)]
    for later in (anywhere, attaining(depth)):
        assert from_zero(y, X, later, 1.001 * statistic).needles == []
    below = from_zero(y, X, attaining(depth), 0.99 * statistic)
    assert below.needles
    assert below.objective < np.linalg.norm(y - y.mean())


def test_at_the_threshold_zero_is_a_local_minimum_in_most_null_samples():
    """Theorem 2."""
    X, runs, alpha = noise(0)[1], 400, 0.1
    lam = qs.qut(X, hidden=3, alpha=alpha).lam
    left = sum(
        bool(from_zero(noise(k)[0], X, attaining(1), lam).needles) for k in range(1, runs + 1)
    )
    low, high = stats.binom.interval(0.999, runs, alpha)
    assert low <= left <= high


@pytest.mark.parametrize("hidden", [4, (4, 3), (4, 3, 2)])
def test_the_solution_meets_the_constraints(hidden):
    y, X = signal(1)
    res = paper(y, X, hidden).fit(starts=4)
    assert res.converged
    assert {"x1", "x2"} <= set(res.needles)
    values = X
    for k, (weights, biases) in enumerate(res.layers):
        inputs = values @ weights.T
        if k:
            np.testing.assert_allclose(np.linalg.norm(weights, axis=1), 1, atol=1e-6)
        if k < len(res.layers) - 1:
            assert (inputs.min(axis=0) - 1e-9 <= biases).all()
            assert (biases <= inputs.max(axis=0) + 1e-9).all()
        values = softplus(inputs + biases)
    np.testing.assert_allclose(forward(res.layers, X), res.fittedvalues)
    penalty = res.lam * np.abs(res.first_layer).sum()
    assert res.objective == pytest.approx(np.linalg.norm(res.resid) + penalty)


@pytest.mark.parametrize("seed", range(3))
def test_the_solution_meets_the_optimality_conditions(seed):
    y, X = signal(seed)
    res = paper(y, X).fit(starts=4)
    (first, biases), (out, _) = res.layers
    inputs = X @ first.T
    back = -(res.resid / np.linalg.norm(res.resid))[:, None] * out * expit(inputs + biases)
    share = (biases - inputs.min(axis=0)) / np.ptp(inputs, axis=0)
    pushes = back.sum(axis=0)
    bound = (1 - share[:, None]) * X[inputs.argmin(0)] + share[:, None] * X[inputs.argmax(0)]
    gradient = back.T @ X + pushes[:, None] * bound
    live = first != 0
    np.testing.assert_allclose(gradient[live], -res.lam * np.sign(first[live]), atol=1e-3)
    assert (np.abs(gradient[~live]) <= res.lam + 1e-3).all()
    assert (pushes[share < 1 - 1e-6] > -1e-3).all()
    assert (pushes[share > 1e-6] < 1e-3).all()
    assert res.resid.sum() == pytest.approx(0, abs=1e-4)


def test_layers_are_in_the_users_units_and_restart_at_the_solution():
    y, X = signal(2)
    X = X * np.geomspace(1e-3, 1e3, P) + 5
    res = paper(y, X).fit(starts=4)
    np.testing.assert_allclose(forward(res.layers, X), res.fittedvalues)
    again = paper(y, X).fit(start_params=res.layers)
    assert again.starts == 1
    assert again.objective == pytest.approx(res.objective, rel=1e-9)
    low, high = np.quantile(X[:, 1], [0.25, 0.75], method="nearest")
    at_low, at_high = (res.predict(np.where(np.arange(P) == 1, end, X)) for end in (low, high))
    slope = (at_high - at_low).mean() / (high - low)
    assert res.params[1] == pytest.approx(slope, rel=1e-4)


def test_the_refit_keeps_the_zeros_and_fits_closer():
    y, X = signal(3)
    shrunk, refitted = (paper(y, X).fit(starts=4, refit=refit) for refit in (False, True))
    np.testing.assert_array_equal(shrunk.first_layer != 0, refitted.first_layer != 0)
    assert refitted.objective == shrunk.objective
    assert refitted.deviance < 0.9 * shrunk.deviance


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_every_family_with_groups_and_a_covariate(family, outcome):
    rng = np.random.default_rng(4)
    X = rng.standard_normal((200, 13))
    X[:, 1] = 7
    y, options = outcome(family, 2 * X[:, 0] - 2 * X[:, 2] + X[:, 12], rng)
    groups = {k: [f"x{3 * k + j}" for j in (1, 2, 3)] for k in range(4)}
    res = paper(y, X, groups=groups, unpenalized=["x13"], **options).fit(starts=2, lam=None)
    assert {"x1", "x3"} <= set(res.needles)
    assert not {"x2", "x13"} & set(res.needles)
    assert np.asarray(res.params)[12].max() > 0.3


def test_an_empty_fit_is_the_regression_on_the_covariates():
    y, X = signal(5)
    res = paper(y, X, unpenalized=["x1"], adjust="linear").fit(lam=100.0)
    np.testing.assert_allclose(
        res.fittedvalues, sm.OLS(y, sm.add_constant(X[:, 0])).fit().predict()
    )


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        (3, "list of"),
        ([(np.zeros((3, P)), np.zeros(3))], "needs 2 layers"),
        ([(np.zeros((3, 5)), np.zeros(3)), (np.ones((1, 3)), [0])], r"shape \(3, 12\)"),
        ([(np.zeros((4, P)), np.zeros(4)), (np.ones((1, 4)), [0])], "hidden allows 3"),
        ([(np.full((3, P), np.nan), np.zeros(3)), (np.ones((1, 3)), [0])], "missing"),
    ],
)
def test_a_bad_start_is_refused(layers, words):
    with pytest.raises(qs.InputError, match=words):
        paper(*signal(0)).fit(start_params=layers)


def test_stopping_early_warns_once_at_the_callers_line(monkeypatch):
    monkeypatch.setattr("qutsparse.solvers.network.published._FINE", (1, 1, 0.0))
    with pytest.warns(qs.ConvergenceWarning) as caught:
        res = paper(*signal(0)).fit(starts=2)
    assert [warning.filename for warning in caught] == [__file__]
    assert "stopped before it converged" in str(res.summary())


def test_a_diverged_fit_is_an_error_and_not_an_empty_result():
    y, X = signal(0)
    layers = [(np.full((1, P), 1e200), [0]), ([[1.0]], [0])]
    with pytest.raises(qs.FitError, match="diverged"):
        paper(y, X).fit(start_params=layers)


def test_riboflavin_as_in_the_paper(riboflavin):
    model = paper(*riboflavin, hidden=8)
    res = model.fit(starts=100)
    assert res.lam == pytest.approx(1.965, abs=0.02)
    assert res.n_neurons == 1
    assert 25 <= len(res.needles) <= 36
    assert {"YOAB_at", "YXLD_at"} <= set(res.needles)
    assert model.fit(starts=100, lam=1.965).objective <= 5.455
