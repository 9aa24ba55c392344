import subprocess
import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array
from sklearn.linear_model import Lasso

import qutsparse as qs
from qutsparse.studies import method, run, scenario
from qutsparse.studies.fingerprints import sample_fingerprint

SMALL = scenario("L2", n=30, p=10)


def strongest(sample, count=2):
    return np.argsort(-np.abs(sample.y @ sample.X))[:count]


def assert_same(study, other):
    pd.testing.assert_frame_equal(*(s.runs.drop(columns="seconds") for s in (study, other)))


def test_the_table_holds_means_and_standard_errors():
    methods = {"oracle": lambda sample: sample.support, "screen": strongest}
    study = run(SMALL, methods, repetitions=30, measures={"first": lambda _, sample: sample.y[0]})
    oracle, screen = study.table.to_dict("records")
    assert (oracle["runs"], oracle["exact_recovery"], oracle["exact_recovery_se"]) == (30, 1, 0)
    rate = screen["exact_recovery"]
    assert 0 < rate < 1
    assert screen["exact_recovery_se"] == pytest.approx(np.sqrt(rate * (1 - rate) / 29))
    assert oracle["first"] == screen["first"]
    assert study.runs["first"].nunique() == 30
    assert f"{rate:.3f}" in repr(study)


def test_a_sample_does_not_depend_on_what_else_is_run():
    def first(scenarios, **options):
        runs = run(scenarios, strongest, measures={"y": lambda _, s: s.y[0]}, **options).runs
        return runs.loc[runs["scenario"] == SMALL.name, "y"].tolist()[:3]

    assert first(SMALL, repetitions=3) == first(["N-t", SMALL], repetitions=5)
    assert first(SMALL, repetitions=3) != first(SMALL, repetitions=3, seed=1)


def test_built_in_methods_and_estimators_are_scored_with_predictions():
    methods = {
        "ours": method("lasso", fit={"draws": 200}),
        "theirs": lambda sample: Lasso(0.3).fit(sample.X, sample.y),
    }
    table = run(scenario("L2", n=200, p=10), methods, repetitions=3).table
    assert table["screening"].tolist() == [1, 1]
    assert table["prediction_error"].between(0.01, 1).all()


def test_the_arguments_of_every_scenario_reach_the_model():
    names = ["N-cox", "N-multinomial", "N-batches", "N-triplicates", "N-linear-confounder"]
    study = run([scenario(name, p=8) for name in names], "lasso", repetitions=1)
    assert study.table["failed"].tolist() == [0] * 5


def test_a_failed_run_is_counted_and_the_rest_are_kept():
    def fragile(sample):
        return sample.support if sample.y[0] > 0 else 1 / 0

    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        [row] = run(SMALL, fragile, repetitions=20).table.to_dict("records")
    assert 0 < row["failed"] < 20
    assert row["exact_recovery"] == 1


def test_progress_shows_when_asked(capsys):
    run(SMALL, strongest, repetitions=3)
    assert capsys.readouterr().err == ""
    run(SMALL, strongest, repetitions=3, progress=True)
    assert "/3" in capsys.readouterr().err


def test_an_interrupted_study_resumes_with_no_finished_run_lost(tmp_path):
    calls = []

    def counted(sample):
        calls.append(sample.seed)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return strongest(sample)

    resume = partial(run, SMALL, {"m": counted}, checkpoint=tmp_path / "saved")
    with pytest.raises(KeyboardInterrupt):
        resume(repetitions=8)
    with (tmp_path / "saved").open("a") as file:
        file.write('{"scenario": "cut sh')
    assert_same(resume(repetitions=8), run(SMALL, {"m": strongest}, repetitions=8))
    assert len(calls) == 5 + 4
    assert len(resume(repetitions=2).runs) == 2
    assert len(resume(repetitions=10).runs) == 10
    assert len(calls) == 5 + 4 + 2


def test_local_workers_get_a_short_queue_so_that_they_stop_quietly(monkeypatch):
    queued, real = [], joblib.Parallel

    def watched(*args, pre_dispatch, **more):
        queued.append(pre_dispatch)
        return real(1, **more)

    monkeypatch.setattr(joblib, "Parallel", watched)
    run(SMALL, strongest, repetitions=1, n_jobs=2)
    with joblib.parallel_config("threading"):
        run(SMALL, strongest, repetitions=1, n_jobs=2)
    assert queued == ["2*n_jobs", "all"]


SCRIPT = """
import os, sys
import qutsparse as qs
calls = []
def method(sample):
    calls.append(1)
    if len(calls) == int(sys.argv[2]):
        os._exit(9)
    return [0]
qs.studies.run("L2", method, repetitions=6, checkpoint=sys.argv[1])
print(len(calls))
"""


def test_a_killed_process_resumes_in_another(tmp_path):
    def launch(dies_at):
        command = [sys.executable, "-c", SCRIPT, tmp_path / "saved", dies_at]
        return subprocess.run(command, cwd=Path(qs.__file__).parents[1], capture_output=True)

    assert launch("5").returncode == 9
    assert launch("0").stdout.strip() == b"2"


@pytest.mark.parametrize(
    ("change", "differs"),
    [
        ({"seed": 1}, "seed"),
        ({"scenarios": {"s": scenario("L2", n=30, p=10, noise_sd=2)}}, "scenarios"),
        ({"methods": {"m": partial(strongest, count=3)}}, "methods"),
        ({"measures": {"one": lambda answer, sample: 1}}, "measures"),
    ],
)
def test_the_checkpoint_of_another_study_is_refused_and_kept(change, differs, tmp_path):
    path = tmp_path / "saved"
    study = {"scenarios": {"s": SMALL}, "methods": {"m": partial(strongest, count=2)}}
    run(**study, repetitions=2, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(qs.InputError, match=f"differs in its {differs}"):
        run(**study | change, repetitions=2, checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenarios": []}, "at least one scenario"),
        ({"scenarios": lambda rng: (1, 2)}, "not a Sample"),
        ({"methods": [lambda s: [], lambda s: []]}, "Label them with a dict"),
        ({"methods": [3]}, "a name or a function"),
        ({"measures": {"seconds": len}}, "is taken"),
        ({"repetitions": 0}, "repetitions"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_faulty_study_is_refused_before_it_starts(arguments, message):
    with pytest.raises(qs.InputError, match=message):
        run(**{"scenarios": SMALL, "methods": strongest} | arguments)


def test_a_mistyped_option_of_a_method_is_refused_at_once():
    with pytest.raises(qs.InputError, match="'hiden'"):
        method("network", hiden=3)
    with pytest.raises(qs.InputError, match="'start'"):
        method("network", fit={"start": 3})


def test_long_samples_that_differ_in_one_cell_have_different_fingerprints():
    def digest(cell, weight):
        X, weights = np.eye(200), pd.Series(np.ones(200))
        X[100, 100], weights[100] = cell, weight
        sample = qs.studies.Sample(np.zeros(200), csc_array(X), [0], arguments={"weights": weights})
        return sample_fingerprint(sample)

    assert digest(1, 1) == digest(1, 1)
    assert len({digest(1, 1), digest(2, 1), digest(1, 2)}) == 3
