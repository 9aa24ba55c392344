from itertools import combinations

import numpy as np
import pytest

from qutsparse.kernels.sweeps import make_sweep, overshoot_and_prune


@pytest.mark.parametrize("seed", range(8))
def test_overshooting_and_pruning_finds_the_brute_force_subset(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((9, 30)) + rng.standard_normal(30)
    rows = np.vstack([X, X[0] - X[1] + 0.7 * X[2] + 0.5 * rng.standard_normal(30)])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    costs, best = 0.2 * np.arange(8), np.zeros(8, np.int64)

    def score(subset):
        columns = rows[list(subset)].T
        residual = rows[-1] - columns @ np.linalg.lstsq(columns, rows[-1], rcond=None)[0]
        return np.log(residual @ residual) + costs[len(subset)]

    sweep, dues = make_sweep(rows @ rows.T, 7), np.full(8, -1.0)
    lowest, size = overshoot_and_prune(sweep, np.array([8, 8, 5]), dues, costs, 0.0, best)
    winner = min((s for k in range(1, 8) for s in combinations(range(9), k)), key=score)
    assert sorted(best[:size]) == list(winner)
    assert lowest == pytest.approx(score(winner))
