"""What every family must do. A new one is tested as soon as it is in `KINDS`."""

import ast
import io
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import qutsparse as qs
from qutsparse.design.arguments import DesignArguments
from qutsparse.design.build import build_design
from qutsparse.families import KINDS
from qutsparse.families.jacobian import Jacobian

N = 150
each_family = pytest.mark.parametrize("family", KINDS)


def sample(family, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((N, 8))
    y, arguments = KINDS[family].draw(rng, 2 * X[:, 0], rng.standard_normal(N))
    return y, X, arguments | {"weights": rng.uniform(1, 2, N)[arguments.get("matched", ...)]}


@pytest.fixture(params=KINDS)
def case(request):
    """A weighted response, some scores, and two directions in which they can move."""
    y, X, arguments = sample(request.param)
    response = build_design(y, X, DesignArguments(**arguments)).response
    eta, *moves = np.random.default_rng(1).standard_normal((3, response.outputs, N))
    return response, eta, np.reshape(moves, (2, -1))


def slope(function, eta, move, step=1e-5):
    shift = step * move.reshape(eta.shape)
    return (function(eta + shift) - function(eta - shift)) / (2 * step)


def test_the_derivatives_match_finite_differences(case):
    response, eta, moves = case
    for move, curved in zip(moves, response.curved(eta, moves), strict=True):
        gradient = response.evaluate(eta)[1].ravel()
        assert gradient @ move == pytest.approx(-slope(response.deviance, eta, move) / 2, rel=1e-6)
        expected = -slope(lambda at: response.evaluate(at)[1], eta, move)
        np.testing.assert_allclose(curved, expected.ravel(), atol=1e-6)


def directions(response, moves):
    """Some for one output and some for all, with their scores written out."""
    each = Jacobian.of(moves[:, :N].copy(), response.outputs)
    if response.outputs > 1:
        mixed = np.vstack([each.mixing, moves[:, : response.outputs]])
        each = Jacobian(each.rows, np.append(each.source, [1, 0]), mixed)
    return each, (each.mixing[..., None] * each.written[:, None]).reshape(len(each), -1)


def test_the_structured_products_are_those_of_the_directions_written_out(case):
    response, eta, moves = case
    jacobian, whole = directions(response, moves)
    hessian, count = whole @ response.curved(eta, whole).T, 2 * response.outputs
    np.testing.assert_allclose(response.gram(eta, jacobian, jacobian), hessian, atol=1e-9)
    own = response.own_grams(eta, np.array([jacobian.rows] * 2))
    np.testing.assert_allclose(own[1], hessian[:count, :count], atol=1e-9)
    np.testing.assert_allclose(jacobian.along(eta), whole @ eta.ravel())
    np.testing.assert_allclose(jacobian.combined(whole[:, 0]).ravel(), whole[:, 0] @ whole)
    np.testing.assert_allclose(whole @ jacobian.unexplained(eta).ravel(), 0, atol=1e-6)
    inverse = np.linalg.inv(
        (information := response.information(eta, jacobian)) + np.eye(len(whole))
    )
    leverages = response.leverages(eta, jacobian, inverse)
    assert leverages.sum() == pytest.approx(np.vdot(inverse, information))


def test_whitening_factors_the_hessian(case):
    response, eta, moves = case
    gradient, rows, outputs = response.evaluate(eta)[1], moves[:, :N], np.zeros(2, int)
    factored, residual = response.whiten(eta, gradient, rows, outputs)
    moves[:, N:] = 0
    np.testing.assert_allclose(factored @ residual, moves @ gradient.ravel(), rtol=1e-6)
    hessian = moves @ response.curved(eta, moves).T
    np.testing.assert_allclose(factored @ factored.T, hessian, rtol=1e-6)


def test_a_row_contributes_what_its_weight_does_to_the_gradient(case):
    response, eta, moves = case
    sets = response.sets if response.whole_sets else np.arange(N)
    jacobian, moves = directions(response, moves)
    own, parts = sets == sets[3], response.contributions(eta, jacobian)

    def along(change):
        moved = response.take(slice(None), response.weights * (1 + change * own))
        return moves @ moved.evaluate(eta)[1].ravel()

    expected = (along(1e-5) - along(-1e-5)) / 2e-5
    np.testing.assert_allclose(parts[:, own].sum(axis=1), expected, atol=1e-6)


def test_the_null_gradient_is_that_of_the_loss_at_the_fit_of_the_covariates(case):
    response, eta, moves = case
    covariate, fit = eta[:1], response.fit(eta[:1])
    gradient = response.null_gradient(covariate)
    np.testing.assert_allclose(gradient @ np.vstack([np.ones(N), covariate]).T, 0, atol=1e-6)
    scores = fit.scores(covariate)
    expected = -slope(lambda at: response.loss(response.deviance(at)), scores, moves[0])
    assert gradient.ravel() @ moves[0] == pytest.approx(expected, rel=1e-5)


def test_the_order_of_the_rows_and_pickling_change_nothing(case):
    response, eta, _ = case
    rows = np.random.default_rng(0).permutation(N)
    shuffled = pickle.loads(pickle.dumps(response.take(rows)))
    assert shuffled.deviance(eta[:, rows]) == pytest.approx(response.deviance(eta))


def test_scores_come_back_from_their_means(case):
    response, eta, _ = case
    back = response.scores_of(response.mean(eta))
    assert response.deviance(back) == pytest.approx(response.deviance(eta))


def test_extreme_scores_give_no_overflow(case):
    response, eta, _ = case
    deviance, gradient = response.evaluate(500 * eta)
    assert response.deviance(eta) < deviance < np.inf
    assert np.isfinite(gradient).all()


@each_family
@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
def test_every_model_finds_reports_and_saves(model, family):
    y, X, arguments = sample(family)
    res = model(y, X, **arguments).fit(alpha=0.005)
    assert res.needles == ["x1"]
    res.save(file := io.BytesIO())
    loaded = qs.load(file.getvalue())
    np.testing.assert_allclose(loaded.predict(X), res.fittedvalues, rtol=1e-8, atol=1e-8)
    assert KINDS[family].family in str(loaded.summary())
    assert (effects := loaded.effects()).equals(res.effects())
    assert effects["low"].iloc[-1] > 0
    assert loaded.findings.index.tolist() == ["x1"]
    assert loaded.predict(X, average=True).shape == res.fittedvalues.shape
    assert res.plot("residuals").axes[0].get_xlabel().startswith("Fitted")


@each_family
def test_the_held_out_deviance_prefers_the_needle_to_nothing(family):
    y, X, arguments = sample(family)
    errors = qs.SparseLinear(y, X, **arguments).path(steps=5, ratio=0.1, folds=3).table["cv_error"]
    assert errors.iloc[-1] < 0.95 * errors.iloc[0]


def test_few_files_ask_which_family_they_have():
    """Whether a likelihood is least squares is a fair question, and a new family answers it."""
    package = Path(qs.__file__).parent
    asks = re.compile(r"family (==|!=|in) [(\[]?'|isinstance\(\S*response")
    asking = {
        str(file.relative_to(package))
        for file in package.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Compare | ast.Attribute | ast.Call)
        if file.parent.name not in ("families", "kernels") and asks.search(ast.unparse(node))
    }
    assert len(asking) <= 2, asking
