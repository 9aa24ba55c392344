import io

import joblib
import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.models.results import SelectionResults


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((120, 20))
    return 3 * X[:, 3] - 3 * X[:, 8], X, rng


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_the_needles_are_stable_and_the_rest_are_not(data, outcome, family):
    score, X, rng = data
    y, arguments = outcome(family, score, rng)
    res = qs.SparseLinear(y, X, unpenalized=[19], adjust="linear", **arguments).fit(draws=200)
    stability = res.stability(subsamples=20)
    assert sorted(stability.stable) == ["x4", "x9"]
    assert stability.frequencies.index.tolist() == [f"x{j}" for j in range(1, 20)]
    assert stability.table["frequency"].is_monotonic_decreasing


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseAdditive])
def test_every_selecting_model(data, model):
    score, X, rng = data
    res = model(score + rng.standard_normal(120), X).fit(draws=200)
    assert sorted(res.stability(subsamples=4).stable) == ["x4", "x9"]


def test_each_half_is_a_fresh_fit_to_whole_clusters(data, monkeypatch):
    score, X, rng = data
    y, clusters, seen = score + 6 * rng.standard_normal(120), np.arange(120) // 3, []
    refit = SelectionResults.fit_rows

    def watched(res, rows, **changes):
        seen.append((rows, changes["seed"]))
        return refit(res, rows, **changes)

    monkeypatch.setattr(SelectionResults, "fit_rows", watched)
    res = qs.SparseLinear(y, X, clusters=clusters).fit(alpha=0.2, draws=200)
    stability = res.stability(subsamples=10, cutoff=0.75)
    assert sorted([*seen[0][0], *seen[1][0]]) == list(range(120))
    assert all(set(np.bincount(clusters[rows])) == {0, 3} for rows, _ in seen)
    supports = [
        qs.SparseLinear(y[rows], X[rows], clusters=clusters[rows])
        .fit(alpha=0.2, draws=200, seed=seed)
        .support
        for rows, seed in seen
    ]
    np.testing.assert_allclose(stability.frequencies, np.mean(supports, axis=0))
    assert stability.bound == pytest.approx((np.sum(supports) / 10) ** 2 / (0.5 * 20))


def test_workers_give_the_same_frequencies_from_read_only_data(data):
    score, X, rng = data
    res = qs.SparseLinear(score + 6 * rng.standard_normal(120), X).fit(draws=200)
    expected = res.stability(subsamples=10).frequencies
    with joblib.parallel_config(max_nbytes=100):  # large arrays reach workers as memory maps
        pd.testing.assert_series_equal(res.stability(subsamples=10, n_jobs=2).frequencies, expected)
    assert not res.stability(subsamples=10, seed=1).frequencies.equals(expected)


def test_the_summary_and_the_plot(data):
    score, X, rng = data
    stability = qs.SparseLinear(score + rng.standard_normal(120), X).fit().stability(subsamples=6)
    assert all(words in str(stability.summary()) for words in ("x4", "Bound", "exchangeability"))
    figure = stability.plot()
    figure.savefig(io.BytesIO())
    assert [bar.get_width() for bar in figure.axes[0].patches][:2] == [1, 1]

    nothing = qs.SparseLinear(score, X).fit(lam=100).stability(subsamples=2)
    assert (nothing.stable, nothing.bound) == ([], 0)
    assert "No half selected" in str(nothing.summary())
    assert "No half selected" in nothing.plot().axes[0].texts[0].get_text()


def test_halves_that_cannot_be_fitted(data):
    X = data[1]
    with pytest.raises(qs.InputError, match=r"cannot be fitted.*at least 5 rows"):
        qs.SparseLinear(X[:8, 0] + X[:8, 1], X[:8]).fit().stability()
    lone = qs.SparseLinear(np.arange(120) == 0, X).fit(draws=200)
    with pytest.warns(RuntimeWarning, match="3 of 6 halves failed.*constant"):
        assert lone.stability(subsamples=6).subsamples == 3
    with pytest.raises(qs.InputError, match=r"above 0\.5"):
        lone.stability(cutoff=0.5)
