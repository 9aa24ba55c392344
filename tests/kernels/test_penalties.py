import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog

from qutsparse.baselines.lasso_zero import basis_pursuit
from qutsparse.kernels import penalties

STARTS, WEIGHTS = np.array([0, 1, 4, 6, 10]), np.array([1.0, 1.7, 0.6, 2.0])


def expression(code, b):
    def norm(part):
        if code == penalties.GROUP:
            return cp.norm(part)
        return cp.norm(cp.pos(part)) + cp.norm(cp.neg(part))

    return sum(w * norm(b[STARTS[k] : STARTS[k + 1]]) for k, w in enumerate(WEIGHTS))


@pytest.mark.parametrize("code", [penalties.GROUP, penalties.COOP])
@pytest.mark.parametrize("seed", range(3))
def test_value_proximal_map_and_dual_norm_match_cvxpy(code, seed):
    v, b = 2 * np.random.default_rng(seed).standard_normal(10), cp.Variable(10)
    value = penalties.penalty_value(penalties.Penalty(code, STARTS, WEIGHTS), v)
    assert value == pytest.approx(expression(code, cp.Constant(v)).value)

    cp.Problem(cp.Minimize(cp.sum_squares(b - v) / 2 + 0.9 * expression(code, b))).solve()
    shrunk = v.copy()
    penalties.shrink(penalties.Penalty(code, STARTS, WEIGHTS), shrunk, 0.9)
    np.testing.assert_allclose(shrunk, b.value, atol=2e-4)

    dual = cp.Problem(cp.Maximize(v @ b), [expression(code, b) <= 1]).solve()
    assert penalties.dual_norm(penalties.Penalty(code, STARTS, WEIGHTS), v) == pytest.approx(
        dual, rel=1e-6
    )


def test_half_thresholding_finds_the_global_minimum():
    grid = np.linspace(-4, 4, 80_001)
    for v in np.linspace(-3, 3, 40):
        shrunk = np.array([v])
        penalties.shrink(
            penalties.Penalty(penalties.HALF, np.array([0, 1]), np.ones(1)), shrunk, 0.8
        )
        best = grid[np.argmin((grid - v) ** 2 / 2 + 0.8 * np.sqrt(np.abs(grid)))]
        assert shrunk[0] == pytest.approx(best, abs=2e-4)


@pytest.mark.parametrize(("n", "p"), [(5, 1), (20, 8), (30, 200)])
def test_basis_pursuit_matches_a_linear_program(n, p):
    rng = np.random.default_rng(n)
    columns, y = rng.standard_normal((p + n, n)), rng.standard_normal(n)
    columns[:p] += 2 * columns[0]
    coef = basis_pursuit(columns, y, p + np.arange(n))
    parts = linprog(np.ones(2 * (p + n)), A_eq=np.hstack([columns.T, -columns.T]), b_eq=y).x
    np.testing.assert_allclose(coef, parts[: p + n] - parts[p + n :], atol=1e-7)
