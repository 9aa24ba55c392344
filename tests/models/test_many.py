"""Many responses at once give the needles of one fit after another."""

import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

import qutsparse as qs
from qutsparse.design import features
from qutsparse.models.many import job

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
    many = qs.fit_many(Y[::-1], X, model, fdr=None, n_jobs=2)
    assert many.needles == {name: MODELS[model](y, X).fit().needles for name, y in Y.items()}
    pairs = [(name, needle) for name, needles in many.needles.items() for needle in needles]
    assert list(zip(many.table["response"], many.table["feature"], strict=True)) == pairs
    assert 5 < len(pairs) < 30
    assert not many.failed


def test_alpha_holds_for_each_response(check_rate):
    rng = np.random.default_rng(0)
    Y, X = rng.exponential(size=(40, 600)), rng.standard_normal((40, 30))
    check_rate(map(bool, qs.fit_many(Y, X, "linear", fdr=None, n_jobs=1).needles.values()))


@pytest.mark.parametrize("strata", [None, np.arange(40) % 2])
def test_by_default_no_response_is_reported_from_noise(check_rate, strata):
    def alarms():
        for seed in range(500):
            rng = np.random.default_rng(seed)
            Y, X = rng.exponential(size=(40, 5)), rng.standard_normal((40, 10))
            many = qs.fit_many(Y, X, "linear", strata=strata, n_jobs=1, seed=seed, effort=0.1)
            yield (many.responses["q_value"] <= 0.05).any()

    check_rate(alarms())


def test_responses_with_signal_get_their_findings_and_the_rest_are_not_fitted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((100, 50))).add_prefix("g")
    Y = pd.DataFrame(rng.standard_normal((100, 200))).add_prefix("y")
    Y["y0"] += X.g3
    Y["y1"] += 3 * X.g7.abs()
    many = qs.fit_many(Y, X)
    assert many.findings[["response", "feature"]].to_numpy().tolist() == [
        ["y0", "g3"],
        ["y1", "g7"],
    ]
    assert many.responses.query("q_value <= 0.05").index.tolist() == ["y0", "y1"]
    assert kstest(many.responses["p_value"][2:], "uniform").pvalue > 0.01
    single = qs.SparseNetwork(Y["y0"], X).fit().findings
    assert many.findings["members"][0] == single["members"].iloc[0]


def test_a_checkpoint_resumes_without_repeating_work(tmp_path, monkeypatch):
    Y, X = study()
    file = tmp_path / "work"
    first = qs.fit_many(Y, X, checkpoint=file, n_jobs=1)
    file.write_bytes(file.read_bytes()[:-10])  # as a crash leaves it
    fits = []
    fitted = job._fitted
    monkeypatch.setattr(job, "_fitted", lambda *given: fits.append(1) or fitted(*given))
    second = qs.fit_many(Y, X, checkpoint=file, n_jobs=1)
    assert 0 < len(fits) < first.responses["reported"].sum()
    for name in ("responses", "findings", "table"):
        pd.testing.assert_frame_equal(getattr(second, name), getattr(first, name))
    with pytest.raises(qs.InputError, match="differs in its responses"):
        qs.fit_many(2 * Y, X, checkpoint=file)
    with pytest.raises(qs.InputError, match="differs in its responses"):
        qs.fit_many(Y.set_axis(Y.index[::-1]), X, checkpoint=file)


def test_a_checkpoint_is_refused_once_the_calls_or_the_samples_change(tmp_path):
    pytest.importorskip("bed_reader")
    folder = shutil.copytree(Path(__file__).parents[2] / "data/genetics", tmp_path / "data")
    Y = qs.files.read_table(folder / "genes.csv").iloc[:, :2]

    def scan():
        X = qs.files.read_table(folder / "panel.bed")
        return qs.fit_many(Y, X, missing="impute", checkpoint=tmp_path / "work", n_jobs=1)

    pd.testing.assert_frame_equal(scan().responses, scan().responses)
    calls, people = (folder / "panel.bed").read_bytes(), (folder / "panel.fam").read_text()
    first, *others = people.splitlines()
    changes = {
        "panel.bed": calls[:3] + bytes([calls[3] ^ 0xFF]) + calls[4:],
        "panel.fam": "\n".join([" ".join([*first.split()[:5], "7"]), *others]).encode(),
    }
    for name, changed in changes.items():
        original = (folder / name).read_bytes()
        (folder / name).write_bytes(changed)
        with pytest.raises(qs.InputError, match="differs in its features"):
            scan()
        (folder / name).write_bytes(original)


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
    assert len(calls) <= 6  # for each set of rows, in each round of tests and in the fits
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
