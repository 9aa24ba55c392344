"""Blocks of features, prior odds and compositions."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import qutsparse as qs


def omics(seed=0, n=100):
    rng = np.random.default_rng(seed)
    rows = [f"s{k}" for k in range(n)]
    rna = pd.DataFrame(rng.standard_normal((n, 1000)), rows).add_prefix("gene")
    protein = pd.DataFrame(rng.standard_normal((n, 10)), rows).add_prefix("protein")
    y = 0.45 * protein.iloc[:, :3].sum(axis=1) + rng.standard_normal(n)
    return y, {"rna": rna, "protein": protein}


def test_blocks_are_lined_up_named_and_saved():
    y, blocks = omics()
    res = qs.SparseNetwork(y, blocks).fit()
    turned = blocks | {"protein": blocks["protein"][::-1]}
    pd.testing.assert_frame_equal(qs.SparseNetwork(y, turned).fit().features, res.features)
    assert res.features["block"].value_counts().to_dict() == {"rna": 1000, "protein": 10}
    res.save(file := io.BytesIO())
    assert qs.load(file.getvalue()).predict(turned).to_numpy() == pytest.approx(res.predict())


def test_labelled_blocks_are_lined_up_behind_an_unlabelled_one():
    y, blocks = omics()
    blocks = {"noise": np.random.default_rng(1).standard_normal((100, 2)), **blocks}
    turned = blocks | {"protein": blocks["protein"][::-1]}
    expected = qs.SparseLinear(y, blocks).fit(lam=2.8).params
    pd.testing.assert_series_equal(qs.SparseLinear(y, turned).fit(lam=2.8).params, expected)


def test_needles_in_a_small_block_are_found_more_often_than_among_all_the_columns():
    found = np.zeros(2)
    for seed in range(12):
        y, blocks = omics(seed)
        for k, X in enumerate((blocks, pd.concat(blocks.values(), axis=1))):
            found[k] += len(qs.SparseLinear(y, X, penalty="concave").fit(n_jobs=1).findings)
    assert found[0] >= max(2 * found[1], 18)


def test_blocks_keep_false_alarms_at_alpha(check_rate):
    def alarms():
        for seed in range(500):
            rng = np.random.default_rng(seed)
            blocks = {"a": rng.standard_normal((40, 3)), "b": rng.standard_normal((40, 60))}
            model = qs.SparseLinear(rng.standard_normal(40), blocks, penalty="concave")
            yield bool(model.fit(draws=300, n_jobs=1, seed=seed).needles)

    check_rate(alarms())


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda block: block[1:], {}, "do not have the same rows: only one has 's0'"),
        (lambda block: block.to_numpy()[1:], {}, "'protein' has 99 rows, but 'rna' has 100"),
        (lambda block: block.rename(columns={"protein1": "gene1"}), {}, "named 'gene1'"),
        (abs, {"normalize": "clr"}, "Normalise each"),
    ],
)
def test_blocks_that_do_not_go_together_are_refused(change, options, cause):
    y, blocks = omics()
    with pytest.raises(qs.InputError, match=cause):
        qs.SparseNetwork(y, blocks | {"protein": change(blocks["protein"])}, **options)


@pytest.mark.parametrize("blur", [0, 1e-3])
def test_prior_odds_divide_a_signal_between_features_that_the_data_cannot_tell_apart(genes, blur):
    y, X = genes
    X = X.assign(twin=X.g1 + blur * X.g2)
    prior = pd.Series(1.0, X.columns[::-1]).mask(lambda odds: odds.index == "twin", 4.0)
    chances = qs.SparseLinear(y, X, prior=prior).fit(effort=5).features["probability"]
    assert chances["twin"] - chances["g1"] == pytest.approx(0.6, abs=0.08)


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ({"g1": 2}, "no odds for 'g0'"),
        (np.ones(3), "3 values, but there are 20"),
        (np.arange(20), "positive, finite odds, but row 'g0' has 0"),
        (2.0, "one number for each feature"),
    ],
)
def test_prior_odds_must_be_positive_and_complete(genes, prior, cause):
    with pytest.raises(qs.InputError, match=cause):
        qs.SparseNetwork(*genes, prior=prior)


def test_centred_log_ratios_ignore_each_rows_total():
    rng = np.random.default_rng(0)
    logs = rng.standard_normal((80, 30))
    shares = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    y = 2 * logs[:, 0] + rng.standard_normal(80)
    model = qs.SparseLinear(y, shares * rng.uniform(10, 1000, (80, 1)), normalize="clr")
    assert model.exog == pytest.approx(logs - logs.mean(axis=1, keepdims=True))
    res = model.fit()
    res.save(file := io.BytesIO())
    assert qs.load(file.getvalue()).predict(shares[:3]) == pytest.approx(res.predict()[:3])


def test_a_zero_counts_as_half_of_the_least_ratio():
    rng = np.random.default_rng(0)
    counts = rng.poisson(1.0, (50, 20)) * 1.0
    logs = np.log(np.where(counts > 0, counts, np.nan))
    logs -= np.nanmean(logs, axis=1, keepdims=True)
    expected = np.nan_to_num(logs, nan=np.nanmin(logs) - np.log(2))
    for X in (counts, csr_array(counts)):
        model = qs.SparseLinear(rng.standard_normal(50), X, normalize="clr")
        assert model.exog == pytest.approx(expected)


def test_absent_parts_do_not_follow_how_many_parts_a_row_has():
    rng = np.random.default_rng(0)
    richness = rng.uniform(0.3, 0.9, (150, 1))
    common = rng.lognormal(size=(150, 60)) * (rng.random((150, 60)) < richness)
    rare = np.eye(150)[:, :20]
    X = np.hstack([rare, np.zeros((150, 5)), common])
    y = richness[:, 0] + 0.05 * rng.standard_normal(150)
    with warnings.catch_warnings(action="ignore"):
        features = qs.SparseLinear(y, X, normalize="clr").fit().features
    assert (features["p_adjusted"].iloc[:25].fillna(1) > 0.05).all()
    assert features["module"].iloc[:25].isna().all()
