"""Every form of the features gives the products of its own columns."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.stats import zscore

import qutsparse as qs
from qutsparse.kernels.scans import power_sums, score_bands
from qutsparse.matrix.base import Matrix
from qutsparse.matrix.dense import Dense, standardised
from qutsparse.matrix.genotypes import Genotypes
from qutsparse.matrix.scaling import standardize
from qutsparse.matrix.sparse import Sparse
from qutsparse.matrix.views import Adjusted, clipped

N, P = 601, 3000  # more than one block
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


def calls(values, filled):
    """0, 1 and 2, with about this share of the values not 0."""
    ranks = values.argsort(axis=1).argsort(axis=1) / N * values.any(axis=1, keepdims=True)
    return (ranks > 1 - filled).astype(np.uint8) + (ranks > 1 - filled / 3)


def stored_sparse(values):
    return Sparse.of(csc_array(values.T))


def packed(values):
    return Genotypes.of(np.nan_to_num(values, nan=9).astype(np.uint8).__getitem__, values.shape)


FORMS = {
    "dense": Dense,
    "columns only": ColumnsOnly,
    "adjusted": adjusted,
    "clipped": lambda values: clipped(ColumnsOnly(values))[0],
    "sparse": lambda v: stored_sparse(v * (calls(v, 0.05) > 0)).standardised(np.ones(N))[0],
    "sparse but full": lambda v: stored_sparse(v).standardised(np.ones(N))[0],
    "genotypes": lambda v: packed(calls(v, 0.6)).standardised(np.ones(N))[0],
    "clipped genotypes": lambda v: clipped(packed(calls(v, 0.05)).standardised(np.ones(N))[0])[0],
}


@pytest.mark.parametrize("count", [1, 3, 11])
@pytest.mark.parametrize("form", FORMS)
def test_products_blocks_and_moments_agree_with_the_columns(form, count, values):
    matrix, vectors = FORMS[form](values), np.random.default_rng(1).standard_normal((count, N))
    columns, which = matrix[:], np.array([7, 2, 2999, 4])
    expected, parts = columns @ vectors.T, [slice(0, 4), slice(4, 100), slice(100, P)]
    for dtype in (np.float32, np.float64):
        whole = matrix.products(vectors.astype(dtype))
        pieces = np.vstack(list(matrix.products_in(parts, vectors.astype(dtype))))
        assert whole.dtype == pieces.dtype == dtype
        np.testing.assert_allclose([whole, pieces], [expected] * 2, atol=5e-4)
    np.testing.assert_allclose(matrix.block(which), columns[which], atol=2e-6)
    np.testing.assert_allclose(matrix.squares, np.square(columns).sum(axis=1), atol=1e-6)
    matrix.refresh(which, vectors, fresh := np.zeros((P, count)))
    np.testing.assert_allclose(fresh, expected * np.isin(range(P), which)[:, None], atol=1e-6)
    across = np.hstack(list(matrix.across(parts, vectors.astype(np.float32))))
    np.testing.assert_allclose(across, expected.T, atol=5e-4)
    np.testing.assert_allclose(matrix.combined(expected.T), expected.T @ columns, atol=1e-6)
    np.testing.assert_allclose(matrix.row_squares(), np.square(columns).sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(matrix.ends(), [columns.min(axis=1), columns.max(axis=1)])
    rows = np.random.default_rng(2).choice(N, 300)
    part = standardised(matrix, rows, np.ones(300))[0]
    np.testing.assert_allclose(part[which], zscore(columns[which][:, rows], 1, 1), atol=1e-9)


@pytest.mark.parametrize("form", FORMS)
def test_scans_agree_with_the_columns(form, values):
    matrix, (r, size) = FORMS[form](values), np.random.default_rng(1).standard_normal((2, N))
    x = matrix.block(slice(None))
    sums = matrix.scan(power_sums, [r, size], np.empty((P, 5), np.float32))
    expected = np.array([x @ r, x**2 @ r, x**3 @ r, x @ size, x**2 @ size]).T
    np.testing.assert_allclose(sums, expected, rtol=1e-3, atol=0.02)
    within = (2 * x + 4).astype(int).clip(0, 7)[:, None] == np.arange(8)[:, None]
    bands = matrix.scan(score_bands, [r, np.ones(N)], np.empty(P, np.float32))
    np.testing.assert_allclose(bands, ((within @ r) ** 2 / within.sum(2).clip(1)).sum(1), atol=1e-3)


@pytest.mark.parametrize("store", [stored_sparse, packed])
@pytest.mark.parametrize("seed", range(5))
def test_gaps_get_the_weighted_mean_of_the_rows_that_are_kept(store, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(20, 700)
    raw = rng.binomial(2, rng.random((40, 1)) ** 2, (40, n)).astype(float)
    raw[0], raw[1] = 2, 0
    raw[rng.random(raw.shape) < 0.1] = np.nan
    rows, weights = rng.permutation(n)[:15], 15 * rng.dirichlet(np.ones(15))
    found = standardised(store(raw).standardised(np.ones(n))[0], rows, weights)[0]
    own = np.ma.masked_invalid(raw[:, rows])
    expected = np.where(own.mask, np.ma.average(own, 1, weights, keepdims=True), own)
    standardize(expected, weights)
    np.testing.assert_allclose(found[:], expected, atol=1e-9)


def test_genotypes_too_large_for_memory_go_to_a_file(values, monkeypatch):
    monkeypatch.setattr("qutsparse.matrix.genotypes.fits", lambda size: False)
    matrix = packed(raw := calls(values, 0.5))
    assert isinstance(matrix.packed.base, np.memmap)
    np.testing.assert_array_equal(matrix[:], raw)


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
    (matrix, moments), expected = clipped(Dense(values[21:])), zscore(values[21:].clip(-3, 3), 1)
    np.testing.assert_allclose(matrix[:], expected, atol=1e-5)
    for power, moment in zip((3, 4, 6), moments, strict=True):
        np.testing.assert_allclose(moment, (expected**power).mean(axis=1), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (qs.SparseNetwork, {}),
        (qs.SparseNetwork, {"unpenalized": [9], "weights": np.tile([1, 2], 100)}),
        (qs.SparseNetwork, {"groups": np.arange(100) // 2, "strata": np.arange(200) % 3}),
        (qs.SparseNetwork, {"background": True}),
        (qs.SparseNetwork, {"method": "paper", "hidden": 1}),
        (qs.SparseLinear, {}),
        (qs.SparseLinear, {"penalty": "ridge"}),
        (qs.SparseLinear, {"penalty": "subset", "size": 2}),
        (qs.SparseAdditive, {}),
    ],
)
@pytest.mark.parametrize("store", [ColumnsOnly, stored_sparse, packed])
def test_every_storage_fits_as_the_array_does(model, options, store):
    rng = np.random.default_rng(0)
    X = rng.binomial(2, 0.4, (200, 100)).astype(float)
    dense = model(2 * X[:, 0] + 3 * (X[:, 1] == 1) + rng.standard_normal(200), X, **options)
    design = dense.design
    if store is ColumnsOnly:
        matrix = ColumnsOnly(design.matrix[:])
    else:
        matrix = store(X.T[design.columns]).standardised(design.weights)[0]
    expected, found = dense.fit(), model.assemble(replace(design, matrix=matrix), dense.spec).fit()
    assert found.needles == expected.needles != []
    assert found.objective == pytest.approx(expected.objective, rel=1e-4)
    assert found.findings["members"].tolist() == expected.findings["members"].tolist()
