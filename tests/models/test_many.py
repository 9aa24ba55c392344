"""Many responses at once give the needles of one fit after another."""

import joblib
import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.design import features

MODELS = {"network": qs.SparseNetwork, "linear": qs.SparseLinear, "additive": qs.SparseAdditive}


def study(count=12, seed=0):
    """Effects run from none, through the threshold, to clear."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((80, 200))).rename(
        columns="g{}".format, index="s{}".format
    )
    Y = X.iloc[:, :count] * np.linspace(0, 1, count) + rng.standard_normal((80, count))
    return Y.rename(columns="y_{}".format), X


@pytest.mark.parametrize("model", MODELS)
def test_the_needles_are_those_of_single_fits(model):
    Y, X = study(30)
    many = qs.fit_many(Y[::-1], X, model, n_jobs=2)
    assert many.needles == {name: MODELS[model](y, X).fit().needles for name, y in Y.items()}
    pairs = [(name, needle) for name, needles in many.needles.items() for needle in needles]
    assert list(zip(many.table["response"], many.table["feature"], strict=True)) == pairs
    assert 5 < len(pairs) < 30
    assert not many.failed


def test_alpha_holds_for_each_response(check_rate):
    rng = np.random.default_rng(0)
    Y, X = rng.exponential(size=(40, 600)), rng.standard_normal((40, 30))
    check_rate(map(bool, qs.fit_many(Y, X, "linear", n_jobs=1).needles.values()))


def test_a_response_that_fails_is_listed_and_the_rest_go_on():
    Y, X = study()
    Y.insert(1, "flat", 1.0)
    Y.iloc[3, 0] = np.nan
    with pytest.warns(RuntimeWarning, match="2 of 13 responses failed"):
        many = qs.fit_many(Y, X)
    assert list(many.failed) == ["y_g0", "flat"]
    assert "row 's3'" in many.failed["y_g0"]
    assert many.needles["y_g11"] == ["g11"]


def test_responses_that_keep_the_same_rows_share_their_features(monkeypatch):
    Y, X = study()
    Y.iloc[:30, ::2], calls, standardize = np.nan, [], features.standardize
    monkeypatch.setattr(features, "standardize", lambda *a: calls.append(1) or standardize(*a))
    with pytest.warns(qs.DataWarning, match="For 'y_g0'.*Only 50 of 80 rows") as caught:
        many = qs.fit_many(Y, X, missing="drop", n_jobs=1)
    assert len(calls) == 2
    assert len(caught) == 1
    assert list(many.warnings.values()) == [Y.columns[::2].tolist()]
    with pytest.warns(qs.DataWarning):
        assert (
            many.needles["y_g10"] == qs.SparseNetwork(Y["y_g10"], X, missing="drop").fit().needles
        )


def test_arrays_and_an_empty_answer():
    Y, X = study()
    many = qs.fit_many(Y.to_numpy()[:, :2], X, alpha=0.001)
    assert many.needles == {"y1": [], "y2": []}
    assert many.table.empty
    assert many.table.columns[:3].tolist() == ["response", "feature", "importance"]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (80, {"alpha": 2}, "alpha"),
        (80, {"alpah": 0.1}, "no argument 'alpah'"),
        (80, {"model": "svm"}, "model must be"),
        (80, {"strata": "batch"}, "'batch'"),
        (70, {}, "Y has 70 values but exog has 80"),
    ],
)
def test_a_fault_of_every_response_is_raised(rows, options, cause):
    Y, X = study()
    with pytest.raises(qs.InputError, match=cause):
        qs.fit_many(Y.to_numpy()[:rows], X, **options)


def test_a_backend_that_gives_all_its_answers_at_once():
    Y, X = study(4)
    with joblib.parallel_config(backend="multiprocessing"):
        many = qs.fit_many(Y, X, "linear", n_jobs=2)
    assert many.needles == qs.fit_many(Y, X, "linear", n_jobs=1).needles
    assert many.needles["y_g3"] == ["g3"]
