import numpy as np
import pytest
from scipy import sparse
from scipy.stats import norm, rankdata

import qutsparse as qs
from qutsparse.matrix.ranks import RankScale


def matrix_of(X):
    return qs.SparseLinear(np.arange(X.shape[0], dtype=float), X).design.matrix


@pytest.fixture
def columns():
    """Normal, lognormal, mostly zero, and genotypes."""
    rng = np.random.default_rng(0)
    z = rng.standard_normal((300, 3))
    rare = np.exp(3 * z[:, 2]) * (rng.random(300) < 0.3)
    return np.column_stack([z[:, 0], np.exp(2 * z[:, 1]), rare, rng.binomial(2, 0.05, 300)])


def test_only_skewed_columns_change_and_they_follow_their_normal_scores(columns):
    matrix = matrix_of(columns)
    scale = RankScale.of(matrix)
    ranked = scale.on(matrix)[:]
    assert scale.columns.tolist() == [1, 2]
    np.testing.assert_allclose(ranked[[0, 3]], matrix[:][[0, 3]], atol=1e-6)
    for j in scale.columns:
        scores = norm.ppf((rankdata(columns[:, j]) - 0.5) / 300)
        assert np.corrcoef(ranked[j], scores)[0, 1] > 0.96
        assert (ranked[j].mean(), ranked[j].std()) == pytest.approx((0, 1), abs=1e-3)


def test_sparse_storage_has_the_same_scale(columns):
    dense, compact = matrix_of(columns), matrix_of(sparse.csc_array(columns))
    expected = RankScale.of(dense).on(dense)[:]
    np.testing.assert_allclose(RankScale.of(compact).on(compact)[:], expected, atol=1e-3)


def test_no_knot_is_the_value_of_one_row(columns):
    matrix = matrix_of(columns)
    assert not np.isin(RankScale.of(matrix).knots[0], matrix.block(np.array([1]))).any()
