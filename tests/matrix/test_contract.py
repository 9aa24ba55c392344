"""Every form of the features gives the products of its own columns."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore

import qutsparse as qs
from qutsparse.matrix.base import Matrix
from qutsparse.matrix.dense import Dense, standardised
from qutsparse.matrix.views import Adjusted, Clipped

N, P = 50, 3000  # more than one block
STARTS = np.r_[0, 3, 4, 6, 9:P, P]


class ColumnsOnly(Matrix):
    """The least that a storage can offer."""

    def __init__(self, values):
        self.shape, self.read = values.shape, values.__getitem__

    def __getitem__(self, which):
        return self.read(which).copy()


@pytest.fixture(scope="module")
def values():
    values = zscore(np.random.default_rng(0).standard_t(3, (P, N)), axis=1, ddof=1)
    values[1], values[20] = values[0], 0
    return values


def adjusted(values):
    return Adjusted(Dense(values), values[30:31], np.ones(N), STARTS)


FORMS = [Dense, ColumnsOnly, adjusted, lambda values: Clipped(ColumnsOnly(values), 2)]


@pytest.mark.parametrize("form", FORMS)
def test_products_blocks_and_moments_agree_with_the_columns(form, values):
    matrix, vectors = form(values), np.random.default_rng(1).standard_normal((3, N))
    columns, which = matrix[:], np.array([7, 2, 2999, 4])
    expected, parts = columns @ vectors.T, [slice(0, 4), slice(4, 100), slice(100, P)]
    for dtype in (np.float32, np.float64):
        whole = matrix.products(vectors.astype(dtype))
        pieces = np.vstack(list(matrix.products_in(parts, vectors.astype(dtype))))
        assert whole.dtype == pieces.dtype == dtype
        np.testing.assert_allclose([whole, pieces], [expected] * 2, atol=1e-4)
    np.testing.assert_allclose(matrix.block(which), columns[which], atol=1e-6)
    np.testing.assert_allclose(matrix.squares, np.square(columns).sum(axis=1), atol=1e-6)
    matrix.refresh(which, vectors, fresh := np.zeros((P, 3)))
    np.testing.assert_allclose(fresh, expected * np.isin(range(P), which)[:, None], atol=1e-6)
    seen = np.full((P, N), np.nan)
    matrix.scan(lambda block, part: seen.__setitem__(part, block), threads=2)
    np.testing.assert_allclose(seen, columns, atol=1e-6)
    rows = standardised(matrix, np.arange(30), np.ones(30))[0]
    np.testing.assert_allclose(rows[which], zscore(columns[which, :30], axis=1, ddof=1), atol=1e-9)


def test_adjusted_groups_are_orthonormal_and_span_what_they_add(values):
    columns, covariate = adjusted(values)[:], values[30]
    np.testing.assert_allclose(columns @ covariate, 0, atol=1e-4)
    assert not columns[[20, 30]].any()
    for group, rank in ((slice(0, 3), 2), (slice(3, 4), 1), (slice(6, 9), 3)):
        own = columns[group][columns[group].any(axis=1)]
        np.testing.assert_allclose(own @ own.T / (N - 1), np.eye(rank), atol=1e-5)
        misfit = np.linalg.lstsq(np.vstack([own, covariate]).T, values[group].T)[1]
        np.testing.assert_allclose(misfit, 0, atol=1e-8)


def test_clipped_columns_have_their_stated_moments(values):
    clipped, expected = Clipped(Dense(values[21:]), 1), zscore(values[21:].clip(-3, 3), axis=1)
    np.testing.assert_allclose(clipped[:], expected, atol=1e-5)
    for power, moment in {3: clipped.third, 4: clipped.fourth, 6: clipped.sixth}.items():
        np.testing.assert_allclose(moment, (expected**power).mean(axis=1), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (qs.SparseNetwork, {"unpenalized": [9]}),
        (qs.SparseNetwork, {"method": "paper", "hidden": 1}),
        (qs.SparseLinear, {}),
        (qs.SparseLinear, {"penalty": "ridge"}),
        (qs.SparseLinear, {"penalty": "subset", "size": 2}),
        (qs.SparseAdditive, {}),
    ],
)
def test_a_storage_that_gives_only_its_columns_fits_as_the_array_does(model, options):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 100))
    dense = model(2 * X[:, 0] + 2 * abs(X[:, 1]) + rng.standard_normal(80), X, **options)
    design = replace(dense.design, matrix=ColumnsOnly(dense.design.matrix[:]))
    expected, found = dense.fit(), model.assemble(design, dense.spec).fit()
    assert found.needles == expected.needles != []
    assert found.objective == pytest.approx(expected.objective, rel=1e-5)
