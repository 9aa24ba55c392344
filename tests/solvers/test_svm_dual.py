"""The dual solver and kernel learning, against scikit-learn and cvxpy."""

import tracemalloc
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import entr
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from qutsparse import InputError
from qutsparse.kernels.svm_gram import KernelFunction, StoredGram
from qutsparse.kernels.threads import serial_blas
from qutsparse.solvers.svm.dual import DualOptions, solve_dual
from qutsparse.solvers.svm.kernel_learning import KernelPenalty, MarginProblem, learn
from qutsparse.solvers.svm.losses import LOSSES, MarginLoss

TIGHT = DualOptions(tolerance=1e-9)
SKLEARN_NAMES = {"linear": "linear", "polynomial": "poly", "gaussian": "rbf"}


@pytest.fixture(autouse=True)
def _one_thread():
    with serial_blas():
        yield


def sample(n, p=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, np.sign(X[:, 0] + X[:, 0] * X[:, 1] + 0.3 + 0.5 * rng.normal(size=n))


def written_loss(name, lo, hi, f, y):
    """The total loss as the manual's table defines it, with no use of the dual."""
    plus, minus = f[y > 0], f[y < 0]
    low, high = entr(lo) + entr(1 - lo), entr(hi) + entr(1 - hi)
    parts = {
        "hinge": (cp.pos(1 - plus), cp.pos(1 + minus)),
        "squared_hinge": (cp.pos(1 - plus) ** 2, cp.pos(1 + minus) ** 2),
        "asymmetric_hinge": ((1 - lo) * cp.pos(1 - plus), lo * cp.pos(1 + minus)),
        "double_hinge": (
            cp.maximum(0, low - (1 - lo) * plus, high - (1 - hi) * plus),
            cp.maximum(0, low + lo * minus, high + hi * minus),
        ),
        "truncated_logistic": (
            cp.maximum(-np.log(hi), cp.logistic(-plus)),
            cp.maximum(-np.log(1 - lo), cp.logistic(minus)),
        ),
    }[name]
    return cp.sum(parts[0]) + cp.sum(parts[1])


def square_root(matrix):
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-11 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept])


@pytest.mark.parametrize("kind", SKLEARN_NAMES)
def test_kernels_match_sklearn(kind):
    X, _ = sample(30)
    function = KernelFunction(kind, gamma=0.3, degree=3, coef0=0.7)
    settings = {"gamma": 0.3, "degree": 3, "coef0": 0.7, "filter_params": True}
    expected = pairwise_kernels(X, metric=SKLEARN_NAMES[kind], **settings)
    gram = function.between(X, X)
    np.testing.assert_allclose(gram.dense(), expected, atol=1e-12)
    np.testing.assert_allclose(gram.diagonal(), expected.diagonal())
    np.testing.assert_allclose(gram.times(X), expected @ X, atol=1e-10)
    centre = np.eye(30) - 1 / 30
    assert gram.spread() == pytest.approx(np.trace(centre @ expected @ centre) / 30)


@pytest.mark.parametrize("n", [80, 1500])
@pytest.mark.parametrize("kind", SKLEARN_NAMES)
def test_hinge_matches_svc(kind, n):
    X, y = sample(n)
    gram = KernelFunction(kind, gamma=0.25).between(X, X)
    fit = solve_dual(gram, y, MarginLoss("hinge"), 0.7, TIGHT)
    peer = SVC(C=0.7, kernel=SKLEARN_NAMES[kind], gamma=0.25, coef0=1, tol=1e-7).fit(X, y)
    np.testing.assert_allclose(fit.score + fit.intercept, peer.decision_function(X), atol=1e-3)
    assert np.count_nonzero(fit.coefficients) == pytest.approx(len(peer.support_), abs=1)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_matches_cvxpy(name, seed):
    rng = np.random.default_rng(seed)
    X, y = sample(50, seed=seed)
    X[-5:] = X[:5]  # copies, some with the other label
    lo, hi = np.sort(rng.uniform(0.05, 0.95, 2))
    hi = lo if name == "asymmetric_hinge" else hi
    cost = 10.0 ** (seed - 1)
    gram = KernelFunction(["gaussian", "linear"][seed % 2], 0.4).between(X, X)
    fit = solve_dual(gram, y, MarginLoss(name, (lo, hi)), cost, TIGHT)

    root = square_root(gram.dense())
    w, b = cp.Variable(root.shape[1]), cp.Variable()
    objective = cp.sum_squares(w) / 2 + cost * written_loss(name, lo, hi, root @ w + b, y)
    best = cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")
    assert fit.converged
    assert fit.objective == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(fit.score, root @ w.value, atol=5e-3)
    w.value, b.value = root.T @ fit.coefficients, fit.intercept
    assert objective.value == pytest.approx(fit.objective, rel=1e-8)


@pytest.mark.parametrize("name", LOSSES)
def test_blocks_and_a_small_cache_keep_the_scores_true(name):
    X, y = sample(1600, p=8)
    gram, loss = KernelFunction("gaussian", 0.2).between(X, X), MarginLoss(name, (0.3, 0.8))
    roomy = solve_dual(gram, y, loss, 5.0, DualOptions())
    cramped = solve_dual(gram, y, loss, 5.0, DualOptions(cache_bytes=2e5))
    assert cramped.converged
    assert abs(cramped.coefficients.sum()) < 1e-9
    np.testing.assert_allclose(cramped.score, gram.times(cramped.coefficients), atol=1e-9)
    assert cramped.objective == pytest.approx(roomy.objective, rel=2e-6)


def test_memory_is_bounded_and_threads_change_nothing():
    X, y = sample(6000)
    arguments = (KernelFunction("gaussian", 0.25).between(X, X), y, MarginLoss("hinge"), 1.0)
    threaded = solve_dual(*arguments, DualOptions(cache_bytes=4e6, threads=2))
    tracemalloc.start()
    serial = solve_dual(*arguments, DualOptions(cache_bytes=4e6))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 6000**2 / 10
    np.testing.assert_array_equal(serial.coefficients, threaded.coefficients)


def test_the_gap_bounds_the_error_of_a_fit_cut_short():
    X, y = sample(1500)
    arguments = (KernelFunction("gaussian", 0.25).between(X, X), y, MarginLoss("hinge"), 10.0)
    best = solve_dual(*arguments, TIGHT).objective
    early = solve_dual(*arguments, DualOptions(max_rounds=3 - 1500 // 2))
    assert not early.converged
    assert early.objective - early.gap < best < early.objective


@pytest.mark.parametrize("n", [60, 1200])
def test_hard_margin_matches_cvxpy(n):
    X, _ = sample(n)
    y = np.sign(X[:, 0] - X[:, 1] + 0.2)
    gram = KernelFunction("linear").between(X, X)
    fit = solve_dual(gram, y, MarginLoss("hinge"), np.inf, DualOptions())
    w, b = cp.Variable(4), cp.Variable()
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [cp.multiply(y, X @ w + b) >= 1])
    assert fit.objective == pytest.approx(problem.solve(solver="CLARABEL"), rel=1e-5)
    assert np.count_nonzero(fit.coefficients) <= 5


@pytest.mark.parametrize("n", [40, 1500])
@pytest.mark.parametrize("kind", SKLEARN_NAMES)
def test_hard_margin_refuses_overlapping_classes(kind, n):
    X, y = sample(n)
    X[0], y[0] = X[1], -y[1]
    with pytest.raises(InputError, match="finite C"):
        solve_dual(KernelFunction(kind, 0.3).between(X, X), y, MarginLoss("hinge"), np.inf, TIGHT)


def kernel_problem(name, exponents, n=40, seed=0):
    X, y = sample(n, seed=seed)
    pieces = [("linear", [0]), ("gaussian", [0, 1]), ("polynomial", [0, 1])]
    pieces += [("linear", [2]), ("gaussian", [2]), ("gaussian", [3])]
    grams = [KernelFunction(kind, 0.5).between(X[:, c], X[:, c]) for kind, c in pieces]
    grams = [StoredGram(gram.dense() / gram.spread()) for gram in grams]
    penalty = KernelPenalty(np.array([0, 0, 0, 1, 1, 2]), exponents)
    return MarginProblem(grams, y[None], MarginLoss(name, (0.2, 0.7)), penalty, DualOptions())


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("exponents", [(0, 1), (1, 0), (0.5, 0.5), (0, 0.5)])
@pytest.mark.parametrize("name", ["hinge", "squared_hinge", "double_hinge", "truncated_logistic"])
def test_convex_kernel_learning_matches_cvxpy(name, exponents):
    problem = kernel_problem(name, exponents)
    fit = learn(problem, 0.5)

    s, r = 2 / (exponents[1] + 1), 2 / (sum(exponents) + 1)
    roots = [square_root(gram.dense()) for gram in problem.grams]
    parts, b = [cp.Variable(root.shape[1]) for root in roots], cp.Variable()
    norms, sums = cp.Variable(6, nonneg=True), cp.Variable(3, nonneg=True)
    limits = [cp.norm(part) <= norms[m] for m, part in enumerate(parts)]
    for group, members in enumerate([[0, 1, 2], [3, 4], [5]]):
        limits.append(len(members) ** (1 / r - 1 / s) * cp.pnorm(norms[members], s) <= sums[group])
    f = sum(root @ part for root, part in zip(roots, parts, strict=True)) + b
    loss = written_loss(name, 0.2, 0.7, f, problem.signs[0])
    objective = cp.Minimize(cp.square(cp.pnorm(sums, r)) / 2 + 0.5 * loss)
    best = cp.Problem(objective, limits).solve(solver="CLARABEL")
    assert fit.converged
    assert fit.objective == pytest.approx(best, rel=1e-5)
    expected = np.array([np.linalg.norm(part.value) for part in parts])
    np.testing.assert_allclose(fit.norms, expected, atol=5e-3)
    if sum(exponents) == 1:
        assert (fit.weights[expected < 1e-7] == 0).all()


def test_the_nonconvex_penalty_drops_groups_and_single_kernels():
    problem = kernel_problem("hinge", (1, 1), n=150)
    # The fourth kernel sees only noise, and here shares a group with the three that do not.
    problem = replace(problem, penalty=KernelPenalty(np.array([0, 0, 0, 0, 1, 1]), (1, 1)))
    fit = learn(problem, 0.3)
    assert fit.converged
    assert (fit.weights[3:] == 0).all()
    np.testing.assert_allclose(problem.penalty.weights(fit.norms), fit.weights, rtol=1e-3)
