"""Sparse input gives the dense array's answers, and is not written out."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import qutsparse as qs
from qutsparse.matrix.sparse import Sparse

N, P = 300, 80


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    X = rng.poisson(0.2, (N, P)).astype(float)
    X[:, 1], X[:, 2] = 0, 1 + X[:, 2]
    return 2.0 * (X[:, 5] > 0) + X[:, 2] + rng.standard_normal(N), X


def split_cells(X):
    """Each value stored as two halves."""
    own = sparse.csc_array(X)
    return sparse.csc_array((own.data.repeat(2) / 2, own.indices.repeat(2), 2 * own.indptr))


def mixed_frame(X):
    frame = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(P)])
    return frame.astype(dict.fromkeys(frame.columns[::-1][:70], pd.SparseDtype(float, 0)))


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, split_cells, mixed_frame])
@pytest.mark.parametrize(
    "options",
    [{}, {"normalize": "log_cpm"}, {"missing": "impute", "unpenalized": [3]}, {"missing": "drop"}],
)
def test_a_fit_is_the_dense_arrays(counts, form, options):
    y, X = counts[0], counts[1].copy()
    if "missing" in options:
        X[:20:2, 5] = X[5, 3] = X[7, 70] = np.nan
    given = form(X)
    fit, expected = (qs.SparseNetwork(y, own, **options).fit() for own in (given, X))
    assert isinstance(fit.model.design.matrix, Sparse)
    assert fit.needles == expected.needles != []
    np.testing.assert_allclose(fit.model.exog, expected.model.exog, atol=1e-9)
    np.testing.assert_allclose(fit.predict(form(X[20:])), expected.predict(X[20:]), atol=1e-4)
    parts = (own.model.take(np.arange(1, 200)).exog for own in (fit, expected))
    np.testing.assert_allclose(*parts, atol=1e-9)
    np.testing.assert_array_equal(given.toarray() if sparse.issparse(given) else given, X)


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        (np.nan, {}, "'x9' has a missing value.*row 4"),
        (np.inf, {"missing": "impute"}, "'x9' has an infinite value in row 4"),
        (-1, {"normalize": "log_cpm"}, "'x9' has -1 in row 4"),
    ],
)
def test_a_faulty_cell_is_named(counts, value, options, cause):
    X = counts[1].copy()
    X[4, 8] = value
    with pytest.raises(qs.InputError, match=cause):
        qs.SparseNetwork(counts[0], sparse.csr_array(X), **options)


def test_the_matrix_is_never_written_out():
    rng, n, p = np.random.default_rng(0), 4000, 40_000
    cells = rng.integers(n, size=400_000), rng.integers(p, size=400_000)
    X = sparse.hstack([sparse.csc_array((np.ones(400_000), cells)), rng.poisson(0.1, (n, 1))])
    y = X.tocsc()[:, [p]].toarray()[:, 0] + rng.standard_normal(n)
    tracemalloc.start()
    fit = qs.SparseNetwork(y, X, unpenalized=[0]).fit(n_jobs=1)
    assert fit.needles == fit.findings.index.tolist() == [f"x{p + 1}"]
    fit.predict(X, average=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * n * p  # less than the dense array in single precision


@pytest.mark.parametrize(
    "fit",
    [
        lambda y, X: qs.SparseAdditive(y, X).fit(),
        lambda y, X: qs.SupportVectorMachine(y > 0, X).fit(),
        lambda y, X: qs.SparseLinear(y, X, penalty="ridge").fit(),
        lambda y, X: qs.SparseNetwork(y, np.broadcast_to(y[:, None], X.shape)),
    ],
)
def test_what_cannot_fit_in_memory_is_refused_with_its_size(fit, monkeypatch):
    monkeypatch.setattr("qutsparse.memory.memory_limit", lambda: 10**9)
    y = np.random.default_rng(0).standard_normal(10_000)
    with pytest.raises(qs.InputError, match=r"would take \d\.\d GB.*may have 1\.0 GB"):
        fit(y, sparse.eye(10_000, format="csc"))


@pytest.mark.parametrize("form", [sparse.dok_array, sparse.dok_matrix, sparse.lil_array])
def test_the_formats_for_building_a_matrix_are_taken(form):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.5, (80, 10)).astype(float)
    y = 3 * X[:, 2] + rng.standard_normal(80)
    fit = qs.SparseLinear(y, form(X)).fit(draws=300)
    assert fit.needles == ["x3"]
    np.testing.assert_allclose(fit.predict(form(X)), fit.predict(X))
