"""Data that are valid but awkward give every selecting model's usual answer."""

import numpy as np
import pytest

import qutsparse as qs

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(100, 30))
SIGNAL = 3 * X[:, 0] - 2 * X[:, 1]
Y = SIGNAL + 0.5 * RNG.normal(size=100)


@pytest.fixture(params=["SparseNetwork", "SparseLinear", "SparseAdditive"])
def fit(request):
    def run(y, x, **options):
        results = getattr(qs, request.param)(y, x, **options).fit()
        assert np.isfinite(results.predict(x)).all()
        assert "nan" not in results.summary().as_text().split()
        return results

    return run


def test_units_do_not_matter(fit):
    usual = fit(Y, X)
    assert usual.needles[:2] == ["x1", "x2"]
    for y, x in (
        (Y, X * np.logspace(-12, 6, 30)),
        (1e6 * Y, X),
        (1e-6 * Y, X),
        (Y + 1000, X + 1e6),
    ):
        assert fit(y, x).needles == usual.needles


def test_constant_columns_are_never_selected(fit):
    assert not fit(Y, np.hstack([X, np.tile([0, 0.1, 1e6], (100, 1))])).support[30:].any()
    assert fit(Y, np.ones((100, 2))).needles == []


def test_a_duplicated_column_is_named_with_its_twin(fit):
    table = fit(Y, np.column_stack([X, X[:, 0]])).table
    assert {"x1", "x31"} <= {*table.index, *table["stand_ins"].sum()}


def test_one_feature(fit):
    assert fit(Y, X[:, :1]).needles == ["x1"]


def test_noiseless_data(fit):
    assert fit(SIGNAL, X).needles == ["x1", "x2"]


def test_a_column_equal_to_the_response(fit):
    with pytest.warns(qs.DataWarning, match="'x31'"):
        assert fit(Y, np.column_stack([X, Y])).needles == ["x31"]


def test_separable_classes(fit):
    results = fit(X[:, 0] > 0, X, family="binomial")
    assert results.needles[0] == "x1"
    assert np.isfinite(results.params).all()
    assert np.mean((results.fittedvalues > 0.5) == (X[:, 0] > 0)) > 0.9


def test_five_rows(fit):
    assert fit(Y[:5], X[:5]).nobs == 5
