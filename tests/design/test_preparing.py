"""Filling gaps and normalising counts, in a fit and again at prediction."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.impute import SimpleImputer

import qutsparse as qs

pytestmark = pytest.mark.usefixtures("quiet")
MODELS = [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive]


def reopened(res):
    res.save(saved := io.BytesIO(), remove_data=False)
    return qs.load(saved.getvalue())


@pytest.mark.parametrize("model", MODELS)
def test_gaps_are_filled_from_the_training_rows_alone(model, genes):
    y, X = genes
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.1).assign(g2=X.g2)
    filler = SimpleImputer().set_output(transform="pandas").fit(X[:60])
    expected = model(y[:60], filler.transform(X[:60]), unpenalized="g2").fit()
    whole = model(y, X, unpenalized="g2", missing="impute")
    own = model(y[:60], X[:60], unpenalized="g2", missing="impute")
    for res in (reopened(own.fit()), whole.take(np.arange(60)).fit()):
        assert res.needles == expected.needles == ["g1"]
        wanted = expected.predict(filler.transform(X))
        np.testing.assert_allclose(res.predict(X), wanted, atol=1e-5)
    np.testing.assert_allclose(res.predict(whole.design.held_out()), wanted, atol=1e-5)
    assert np.isfinite(res.predict(X, average=True)).all()


def test_a_row_with_no_response_is_dropped_and_counted(genes):
    y, X = genes
    X = X.assign(site=[None, *"ab" * 39, "a"])
    res = qs.SparseLinear(y.mask(y.index == "s4"), X, missing="impute").fit()
    assert (res.nobs, res.rows.dropped) == (79, 1)


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    levels = rng.normal(4, 0.5, (80, 60))
    reads = rng.poisson(np.exp(levels + rng.normal(0, 0.6, (80, 1))))
    return 3 * levels[:, 1] + rng.normal(0, 0.5, 80), pd.DataFrame(reads).add_prefix("g")


def test_raw_counts_get_a_note(counts):
    with pytest.warns(qs.DataWarning, match="normalize='log_cpm'"):
        qs.SparseLinear(*counts)


@pytest.mark.parametrize("model", MODELS)
def test_counts_are_normalised_again_at_prediction(model, counts):
    y, X = counts[0], counts[1] + 1  # the reference takes the log of every count
    sizes = (X / np.exp(np.log(X).mean())).median(axis=1)  # DESeq's, scaled to the totals
    sizes *= np.exp(np.log(X.sum(axis=1) / sizes).mean())
    logs, age = np.log2(1 + 1e6 * X.div(sizes, axis=0)), np.linspace(20, 80, 80)
    expected = model(y, logs.assign(age=age), unpenalized="age").fit()
    res = reopened(model(y, X.assign(age=age), unpenalized="age", normalize="log_cpm").fit())
    assert res.needles == expected.needles == ["g1"]
    deeper = (3 * X).assign(age=age).iloc[:3, ::-1]
    np.testing.assert_allclose(res.predict(deeper), expected.fittedvalues[:3], atol=1e-5)
    with pytest.raises(qs.InputError, match="lack the columns 'g0'"):
        res.predict(deeper[["g1", "age"]])


def test_sparse_counts_get_sizes_that_follow_their_depth_and_not_a_dominant_gene():
    rng = np.random.default_rng(0)
    depth = np.exp(rng.normal(0, 0.5, 300))
    counts = rng.poisson(depth[:, None] * rng.gamma(0.5, 0.6, 3000))
    counts[:, 0] = rng.poisson(1000 * depth * np.exp(rng.standard_normal(300)))
    models = [
        qs.SparseLinear(depth, own, normalize="log_cpm") for own in (counts, csr_array(counts))
    ]
    np.testing.assert_allclose(models[0].exog, models[1].exog, atol=1e-9)
    sizes = 1e6 * counts[:, 0] / (2 ** models[0].exog[:, 0] - 1)
    assert np.log(sizes / depth).std() < 0.07


def test_only_counts_can_be_normalised(counts):
    y, X = counts
    with pytest.raises(qs.InputError, match="raw counts or shares, but 'g0' has -1 in row 0"):
        qs.SparseLinear(y, X.assign(g0=-1), normalize="log_cpm")
    with pytest.raises(qs.InputError, match="rows 0 have no counts"):
        qs.SparseLinear(y, X.mul(np.arange(80), axis=0), normalize="log_cpm")
