"""Worker processes, and a real Dask cluster on loopback, give what a serial run gives."""

import os
from pathlib import Path

import joblib
import pandas as pd
import pytest

import qutsparse as qs

distributed = pytest.importorskip("distributed")

SMALL = qs.studies.scenario("L2", n=40, p=15)
LASSO = qs.studies.method("lasso", fit={"draws": 200})


def study(method=LASSO, **options):
    runs = qs.studies.run(SMALL, {"m": method}, repetitions=12, **options).runs
    assert runs["error"].isna().all()
    return runs.drop(columns="seconds")


@pytest.fixture(scope="module")
def serial():
    return study()


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as workers,
        distributed.Client(workers) as client,
    ):
        yield client


@pytest.fixture
def cluster(started):
    started.wait_for_workers(2)  # one that an earlier test killed may be restarting
    return started


def test_worker_processes(serial):
    pd.testing.assert_frame_equal(study(n_jobs=2), serial)


def test_a_study_on_a_cluster(cluster, serial, tmp_path):
    measures = {"process": lambda answer, sample: os.getpid()}
    with joblib.parallel_config(backend="dask"):
        runs = study(measures=measures, checkpoint=tmp_path / "saved")
    assert set(runs.pop("process")) <= set(cluster.run(os.getpid).values())
    pd.testing.assert_frame_equal(runs, serial)
    assert len((tmp_path / "saved").read_text().splitlines()) == 1 + 12


def test_stability_on_a_cluster(cluster):
    sample = SMALL(0)
    fit = qs.SparseLinear(sample.y, sample.X).fit(draws=200)
    expected = fit.stability(subsamples=10, n_jobs=1).frequencies
    with distributed.get_task_stream(cluster) as stream, joblib.parallel_config(backend="dask"):
        pd.testing.assert_series_equal(fit.stability(subsamples=10).frequencies, expected)
    assert stream.data


@pytest.mark.parametrize("backend", ["dask", "loky"])
def test_many_responses_on_a_cluster(cluster, backend):
    sample = SMALL(0)
    Y = pd.DataFrame({k: sample.y + 2 * sample.X[:, k] for k in range(12)} | {"flat": 1.0})
    with pytest.warns(RuntimeWarning, match="1 of 13"):
        expected = qs.fit_many(Y, sample.X, n_jobs=1)
    with (
        pytest.warns(RuntimeWarning, match="1 of 13"),
        distributed.get_task_stream(cluster) as stream,
        joblib.parallel_config(backend=backend),
    ):
        found = qs.fit_many(Y, sample.X)
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert found.failed == expected.failed
    assert len(found.table) > 6
    assert bool(stream.data) == (backend == "dask")


def test_a_worker_that_dies_among_many_responses_loses_nothing(cluster, tmp_path):
    marker = str(tmp_path / "died")

    def set_trap():
        from qutsparse.models.many import job

        fitted = job._fitted

        def dies_once(*given):
            if not Path(marker).exists():
                Path(marker).touch()
                os._exit(1)
            return fitted(*given)

        job._fitted = dies_once

    sample = qs.studies.scenario("L2", n=60, p=300)(0)
    Y = pd.DataFrame({k: sample.y + 4 * sample.X[:, k] for k in range(8)})
    expected = qs.fit_many(Y, sample.X, n_jobs=1)
    cluster.run(set_trap)
    with joblib.parallel_config(backend="dask"):
        found = qs.fit_many(Y, sample.X)
    assert Path(marker).exists()
    pd.testing.assert_frame_equal(found.findings, expected.findings)
    assert len(found.findings) >= 8


def test_a_worker_that_dies_in_a_run_loses_nothing(cluster, serial, tmp_path):
    marker, parent, lasso = str(tmp_path / "died"), os.getpid(), LASSO

    def dies_once(sample):
        if os.getpid() != parent and not Path(marker).exists():
            Path(marker).touch()
            os._exit(1)
        return lasso(sample)

    with joblib.parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(study(dies_once), serial)
    assert Path(marker).exists()
