"""The linear models against statsmodels, scikit-learn, glmnet, gglasso and brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import Lasso, Ridge

import qutsparse as qs

FAMILIES = ("gaussian", "binomial", "multinomial", "cox")


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


@pytest.fixture
def data(outcome):
    def draw(family, n=80, p=12):
        rng = np.random.default_rng([n, p])
        X = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
        y, arguments = outcome(family, 1.5 * X[:, 0] - X[:, 1] + 0.5 * X[:, 2], rng)
        return y, X * rng.uniform(0.5, 4, p) + 3, arguments

    return draw


def test_the_square_root_lasso_on_riboflavin(riboflavin):
    model = qs.SparseLinear(*riboflavin)
    res = model.fit(lam=3.934)
    genes = [624, 1278, 1312, 1502, 1516, 1639, 2564, 4003]
    assert (np.flatnonzero(res.support) + 1).tolist() == genes
    assert res.objective == pytest.approx(7.26869, abs=5e-6)
    assert len(model.fit(lam=1.967).needles) == 33
    assert model.fit(null="gaussian", draws=10_000).lam == pytest.approx(3.934, abs=0.04)


def test_the_square_root_lasso_matches_statsmodels(data):
    pytest.importorskip("cvxopt")
    y, X, _ = data("gaussian")
    Z = standardised(X)
    # statsmodels minimises sqrt(RSS / n) + (alpha / n) * |b|.
    peer = sm.OLS(y - y.mean(), Z).fit_regularized(method="sqrt_lasso", alpha=2 * np.sqrt(len(y)))
    res = qs.SparseLinear(y, Z).fit(lam=2)
    np.testing.assert_allclose(res.params, peer.params, atol=1e-3)
    assert (
        res.objective
        <= np.linalg.norm(y - y.mean() - Z @ peer.params) + 2 * np.abs(peer.params).sum()
    )


def test_the_documented_conversions_to_scikit_learn(data):
    y, X, _ = data("gaussian", 40, 60)
    Z, n = standardised(X), len(y)
    res = qs.SparseLinear(y, Z).fit(lam=1.5)
    alpha = res.lam * np.linalg.norm(res.resid) / n
    expected = Lasso(alpha, tol=1e-12, max_iter=100_000).fit(Z, y).coef_
    np.testing.assert_allclose(res.params, expected, atol=1e-5)
    squared = qs.SparseLinear(y, Z, loss="squared").fit(lam=alpha)
    np.testing.assert_allclose(squared.params, expected, atol=1e-5)
    ridge = qs.SparseLinear(y, Z, penalty="ridge", loss="squared").fit(lam=0.3)
    np.testing.assert_allclose(ridge.params, Ridge(0.3 * n).fit(Z, y).coef_, atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_penalty_matches_statsmodels(data, family):
    y, X, arguments = data(family, p=4)
    params = np.asarray(qs.SparseLinear(y, X, **arguments).fit(lam=0).params)
    if family == "cox":
        expected = sm.PHReg(y, X, status=arguments["status"], ties="efron").fit().params
    elif family == "gaussian":
        expected = sm.OLS(y, sm.add_constant(X)).fit().params[1:]
    else:
        peer = sm.Logit if family == "binomial" else sm.MNLogit
        expected = peer(y, sm.add_constant(X)).fit(disp=0).params[1:]
    if family == "multinomial":
        params = params[:, 1:] - params[:, :1]
    np.testing.assert_allclose(params, expected, atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_documented_conversion_to_glmnet(data, in_r, family):
    y, X, arguments = data(family, 60, 80)
    n, weights = len(y), np.random.default_rng(1).uniform(1, 2, len(y))
    if family == "cox":  # without ties, so that every version of glmnet agrees
        y = y + np.arange(n) / 1000
    response = "survival::Surv(y, status)" if family == "cox" else "y"
    expected = in_r(
        f"""
        tight <- list(thresh = 1e-12)
        if (packageVersion("glmnet") >= "5.0") tight <- list(control = tight, cox.ties = "efron")
        fit <- do.call(glmnet, c(list(x, {response}, "{family}", w, lambda = 0.07 * 4:1), tight))
        unlist(lapply(c(fit$beta), function(beta) beta[, 4]))
        """,
        x=X,
        y=y,
        w=weights,
        status=arguments.get("status", y),
    )
    lam = 0.07 * np.sqrt((n - 1) / n) * (1 if family == "gaussian" else n)
    arguments |= {"loss": "squared"} if family == "gaussian" else {}
    res = qs.SparseLinear(y, X, weights=weights, **arguments).fit(lam=lam)
    assert len(res.needles) > 3
    np.testing.assert_allclose(np.ravel(res.params, order="F"), expected, atol=2e-4)


def test_cross_validated_errors_match_glmnet(data, in_r):
    y, X, _ = data("gaussian", 400, 12)
    folds = np.arange(len(y)) % 5
    path = qs.SparseLinear(y, X, loss="squared").path(steps=20, folds=folds, tol=1e-9)
    lams = path.lams * np.sqrt(len(y) / (len(y) - 1))
    code = "fit <- cv.glmnet(x, y, lambda = lams, foldid = folds + 1); c(fit$cvm, fit$cvsd)"
    errors, spreads = in_r(code, x=X, y=y, lams=lams, folds=folds).reshape(2, -1)
    np.testing.assert_allclose(path.table["cv_error"], errors, rtol=1e-3)
    np.testing.assert_allclose(path.table["cv_se"], spreads, rtol=1e-2)


@pytest.mark.parametrize(("name", "lam"), [("birthwt", 0.04), ("bardet", 0.01)])
def test_the_group_lasso_matches_gglasso(public_data, in_r, name, lam):
    if not in_r('requireNamespace("gglasso", quietly = TRUE)'):
        pytest.skip("needs the R package gglasso")
    frame = pd.read_csv(public_data(f"{name}.csv.gz"))
    y, X = frame.iloc[:, 0], standardised(frame.iloc[:, 1:])
    groups = X.columns.str.split("_").str[0]
    res = qs.SparseLinear(y, X, penalty="group", loss="squared", groups=groups).fit(lam=lam)
    code = "gglasso::gglasso(x, y, group, lambda = lam, eps = 1e-16)$beta"
    expected = in_r(code, x=X.to_numpy(), y=y, group=pd.factorize(groups)[0] + 1, lam=[lam])
    assert 0 < res.table["group"].nunique() < groups.nunique()
    np.testing.assert_allclose(res.params, expected, atol=1e-5)


@pytest.mark.parametrize(("n", "p"), [(30, 11), (10, 14)])
def test_best_subset_matches_brute_force(n, p):
    rng = np.random.default_rng(p)
    X = rng.standard_normal((n, p)) + 2 * rng.standard_normal((n, 1))
    y = X[:, 0] - X[:, 1] + X[:, 2] - X[:, 3] + rng.standard_normal(n)

    def squares(subset):
        return np.linalg.lstsq(sm.add_constant(X[:, subset]), y)[1][0]

    for size in (1, 2, 3, 4):
        res = qs.SparseLinear(y, X, penalty="subset", size=size).fit()
        best = min(combinations(range(p), size), key=squares)
        assert res.exact
        assert tuple(np.flatnonzero(res.support)) == best
        assert res.objective == pytest.approx(np.sqrt(squares(best)))


def test_best_subset_of_classes_matches_brute_force(data):
    y, X, arguments = data("binomial", p=7)
    res = qs.SparseLinear(y, X, penalty="subset", **arguments).fit(size=3)
    best = max(
        combinations(range(7), 3),
        key=lambda s: sm.Logit(y, sm.add_constant(X[:, s])).fit(disp=0).llf,
    )
    assert res.exact
    assert tuple(np.flatnonzero(res.support)) == best
