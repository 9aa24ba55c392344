import io

import cvxpy as cp
import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import qutsparse as qs


@pytest.fixture
def curved():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (250, 25))
    return 1.5 * (X[:, 2] ** 2 - 4 / 3) + 1.5 * X[:, 7], X, rng


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_it_finds_a_curve_that_the_lasso_misses(curved, outcome, family):
    score, X, rng = curved
    y, arguments = outcome(family, score, rng)
    res = qs.SparseAdditive(y, X, **arguments).fit(draws=1000)
    assert sorted(res.needles) == ["x3", "x8"]
    assert res.table["nonlinear"]["x3"] > 0.8 > 0.2 > res.table["nonlinear"]["x8"]
    assert "x3" not in qs.SparseLinear(y, X, **arguments).fit(draws=1000).needles
    file = io.BytesIO()
    res.save(file, remove_data=True)
    np.testing.assert_allclose(qs.load(file.getvalue()).predict(X), res.fittedvalues)


def test_it_is_a_group_lasso_on_natural_splines(curved):
    score, X, rng = curved
    n, X = 80, X[:80, :8]
    y = score[:n] + rng.standard_normal(n)
    blocks = []
    for x in X.T:
        knots = np.quantile(x, np.linspace(0, 1, 5))
        basis = CubicSpline(knots, np.eye(5)[:, 1:], bc_type="natural")(x)
        blocks.append(np.linalg.qr(basis - basis.mean(axis=0))[0] * np.sqrt(n - 1))
    b = cp.Variable((8, 4))
    fitted = y.mean() + sum(block @ b[j] for j, block in enumerate(blocks))
    penalty = np.sqrt(4) * cp.sum(cp.norm(b, axis=1))
    least = cp.Problem(cp.Minimize(cp.norm(y - fitted) + 1.2 * penalty)).solve()
    res = qs.SparseAdditive(y, X).fit(lam=1.2)
    assert res.objective == pytest.approx(least, rel=1e-6)
    np.testing.assert_allclose(res.fittedvalues, fitted.value, atol=2e-3)


def test_one_function_a_feature_is_the_lasso(curved):
    score, X, rng = curved
    y = score + rng.standard_normal(len(X))
    additive, lasso = qs.SparseAdditive(y, X, df=1).fit(lam=2), qs.SparseLinear(y, X).fit(lam=2)
    np.testing.assert_allclose(additive.params, lasso.params, atol=1e-5)


def test_a_curve_is_the_needles_part_of_the_prediction_and_is_straight_outside(curved):
    score, X, rng = curved
    res = qs.SparseAdditive(score + 0.2 * rng.standard_normal(len(X)), X).fit()
    frame = res.curve("x3", points=9)
    assert frame["estimate"].between(frame["low"], frame["high"]).all()
    curve, new = frame.set_index("value")["estimate"], np.zeros((12, X.shape[1]))
    new[:, 2] = [*curve.index, 5, 6, 7]
    predicted = res.predict(new)
    assert np.ptp(predicted[:9] - curve.to_numpy()) < 1e-9
    assert np.corrcoef(curve, curve.index**2)[0, 1] > 0.99
    assert np.diff(predicted[9:], 2) == pytest.approx(0, abs=1e-8)
    with pytest.raises(qs.InputError, match="not a needle"):
        res.curve("x1")


def test_tied_values_groups_covariates_and_cross_validation(curved):
    _, X, rng = curved
    X = X[:, :6].copy()
    X[:, 0], X[:, 1], X[:, 2] = X[:, 0] > 0, 4.0, np.round(X[:, 2] / 2)
    y = 2 * X[:, 0] + 2 * X[:, 2] ** 2 + X[:, 5] ** 2 + 0.3 * rng.standard_normal(len(X))
    model = qs.SparseAdditive(
        y, X, groups=list("aabcd"), unpenalized=[5], weights=rng.uniform(1, 2, len(X))
    )
    assert sorted(model.fit().needles) == ["x1", "x3"]
    assert model.fit(lam="cv", folds=3).rsquared > 0.95


def test_false_alarms_stay_near_alpha_on_skewed_data(false_alarms, check_rate):
    check_rate(false_alarms(qs.studies.scenario("N-lognormal", p=20), qs.SparseAdditive, draws=250))
