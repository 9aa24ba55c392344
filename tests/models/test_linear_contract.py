"""What every pair of a loss and a penalty must do. The objectives are written out for cvxpy."""

import io
from dataclasses import dataclass
from itertools import product

import cvxpy as cp
import numpy as np
import pytest

import qutsparse as qs

LOSSES = ("sqrt", "squared", "binomial", "multinomial", "cox")
WITH_THRESHOLD = ("lasso", "group", "coop", "adaptive")
PENALTIES = (*WITH_THRESHOLD, "lhalf", "subset", "ridge")
N, P = 48, 7
GROUPS = np.array([0, 0, 0, 1, 2, 2, 3])


@dataclass
class Case:
    """Weighted rows, columns in odd units, and a last column that is a covariate."""

    loss: str
    penalty: str
    y: np.ndarray
    X: np.ndarray
    arguments: dict

    def model(self, X=None):
        return qs.SparseLinear(self.y, self.X if X is None else X, **self.arguments)

    @property
    def lam(self):
        return {"sqrt": 1.2, "squared": 0.05}.get(self.loss, 2.0)

    def fit(self, X=None, **options):
        setting = {"size": 2} if self.penalty == "subset" else {"lam": self.lam}
        return self.model(X).fit(draws=500, **setting, **options)

    @property
    def weights(self):
        return self.arguments["weights"] / self.arguments["weights"].mean()

    @property
    def scale(self):
        centred = self.X - self.weights @ self.X / N
        return np.sqrt(self.weights @ centred**2 / (N - 1))

    def loss_of(self, eta):
        w, y = self.weights, self.y
        if self.loss in ("sqrt", "squared"):
            residuals = cp.multiply(np.sqrt(w), y - eta[:, 0])
            return (
                cp.norm(residuals) if self.loss == "sqrt" else cp.sum_squares(residuals) / (2 * N)
            )
        if self.loss == "binomial":
            return w @ (cp.logistic(eta[:, 0]) - cp.multiply(y, eta[:, 0]))
        if self.loss == "multinomial":
            return w @ (
                cp.log_sum_exp(eta, axis=1) - cp.sum(cp.multiply(np.eye(3)[y], eta), axis=1)
            )
        status, total = self.arguments["status"] > 0, 0
        for time in np.unique(y[status]):
            tied, at_risk = status & (y == time), y >= time
            total -= w[tied] @ eta[tied, 0]
            for step in range(tied.sum()):  # Efron's rule
                share = (w * (1 - tied * step / tied.sum()))[at_risk]
                total += w[tied].mean() * cp.log_sum_exp(eta[at_risk, 0] + np.log(share))
        return total

    def penalty_of(self, b, res):
        if self.penalty == "ridge":
            return cp.sum_squares(b) / 2
        if self.penalty == "lhalf":
            return np.sqrt(np.abs(b.value)).sum()
        if self.penalty == "subset":
            return cp.sum_squares(b) / 2
        if self.penalty == "lasso":
            return cp.sum(cp.abs(b))
        if self.penalty == "adaptive":  # features that the first fit dropped cannot return
            weights = res.table["weight"].reindex([f"x{j + 1}" for j in range(P)]).fillna(1e4)
            return weights.to_numpy() @ cp.sum(cp.abs(b), axis=1)
        total = 0
        for own in (k == GROUPS for k in range(4)):
            parts = [b[own]] if self.penalty == "group" else [cp.pos(b[own]), cp.neg(b[own])]
            total += np.sqrt(own.sum()) * sum(cp.norm(part, "fro") for part in parts)
        return total


@pytest.fixture
def case(request, outcome):
    loss, penalty = request.param
    rng = np.random.default_rng(LOSSES.index(loss))
    X = rng.standard_normal((N, P + 1)) + 0.3 * rng.standard_normal((N, 1))
    family = "gaussian" if loss in ("sqrt", "squared") else loss
    y, arguments = outcome(family, 2.5 * X[:, 0] - X[:, 1] + 1.5 * X[:, 3] + 0.5 * X[:, P], rng)
    arguments |= {"penalty": penalty, "weights": rng.uniform(1, 3, N)}
    arguments |= {"unpenalized": [P], "adjust": "linear"}
    if loss == "squared":
        arguments["loss"] = loss
    if penalty in ("group", "coop"):
        arguments["groups"] = GROUPS
    return Case(loss, penalty, y, X * np.geomspace(0.01, 100, P + 1) + 5, arguments)


def cases(penalties):
    pairs = list(product(LOSSES, penalties))
    return pytest.mark.parametrize("case", pairs, indirect=True, ids=map("-".join, pairs))


def coefficients(res):
    return np.asarray(res.params).reshape(P + 1, -1)


@cases(PENALTIES)
def test_the_reported_objective_is_the_documented_one(case):
    res = case.fit()
    eta = case.X @ coefficients(res) + np.asarray(res.intercept)
    np.testing.assert_allclose(np.reshape(res.predict(which="linear"), (N, -1)), eta, atol=1e-8)
    standardised = cp.Constant((coefficients(res) * case.scale[:, None])[:P])
    objective = case.loss_of(cp.Constant(eta)) + res.lam * case.penalty_of(standardised, res)
    assert res.converged
    assert res.needles
    assert res.objective == pytest.approx(objective.value, rel=1e-9)
    np.testing.assert_array_equal(res.support[:P], standardised.value.any(axis=1))


@pytest.mark.filterwarnings("ignore::UserWarning:cvxpy")
@cases([*WITH_THRESHOLD, "ridge"])
def test_convex_fits_reach_the_minimum_and_the_gap_bounds_the_rest(case):
    res = case.fit()
    outputs = coefficients(res).shape[1]
    b, standardised = cp.Variable((P + 2, outputs)), (case.X - case.X.mean(axis=0)) / case.scale
    eta = np.column_stack([standardised, np.ones(N)]) @ b
    objective = case.loss_of(eta) + res.lam * case.penalty_of(b[:P], res)
    least = cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")
    assert res.objective == pytest.approx(least, rel=2e-6)
    assert 0 <= res.gap <= 1e-6 * res.objective
    rough = case.fit(tol=0.05)
    assert rough.objective - rough.gap <= least * (1 + 2e-6)


@cases(["lasso", "group", "coop"])
def test_the_null_statistic_is_the_smallest_lam_that_selects_nothing(case):
    model = case.model()
    largest = model.path(steps=2).lams[0]
    assert not model.fit(lam=largest * 1.001).needles
    assert model.fit(lam=largest * 0.999).needles
    if case.loss != "squared":  # whose threshold is rescaled by the fit's residuals
        assert model.fit(draws=200).threshold.observed == pytest.approx(largest, rel=1e-4)


@cases(WITH_THRESHOLD)
def test_every_solver_reaches_the_same_solution(case):
    expected = case.fit()
    for solver in ("fista",) if case.penalty == "coop" else ("fista", "adaptive_ridge"):
        res = case.fit(solver=solver)
        assert res.converged
        assert set(res.needles) == set(expected.needles)
        assert res.objective == pytest.approx(expected.objective, rel=1e-7)


@cases([*WITH_THRESHOLD, "ridge"])
def test_a_step_of_a_path_is_the_fit_at_its_lam(case):
    path = case.model().path(steps=6, ratio=0.05, tol=1e-10)
    res = case.model().fit(lam=path.lams[4])
    assert path.table["objective"][4] == pytest.approx(res.objective, rel=1e-7)
    found = path.params.to_numpy()[4].reshape(-1, P + 1).T
    np.testing.assert_allclose((found - coefficients(res)) * case.scale[:, None], 0, atol=2e-3)


@cases(PENALTIES)
def test_units_and_saving_change_nothing(case):
    res, file = case.fit(), io.BytesIO()
    res.save(file)
    loaded = qs.load(file.getvalue())
    np.testing.assert_array_equal(loaded.predict(case.X), res.predict(case.X))
    assert str(loaded.summary()) == str(res.summary())
    rescaled = case.fit(case.X * 1e6 - 3e6)
    assert rescaled.needles == res.needles
    assert rescaled.objective == pytest.approx(res.objective, rel=1e-6)
