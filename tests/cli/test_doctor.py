import os
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import numba
import pytest
import threadpoolctl
from click.testing import CliRunner

from qutsparse.cli import main
from qutsparse.kernels import jit
from qutsparse.r_link import probe as module
from qutsparse.r_link.probe import explain_failure, probe


def doctor(status=0):
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == status, result.output
    return result.stdout


def test_the_doctor_reports_a_working_installation(needs_r):
    report = doctor()
    for subject in ("numba", "Threads", "BLAS", "Kernel cache", "rpy2", probe().home, "glmnet"):
        assert subject in report
    assert "remedy" not in report


def test_every_dependency_is_reported_at_its_version():
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    names = {line.partition(">=")[0] for line in settings["project"]["dependencies"]}
    reported = [line.split() for line in doctor().splitlines()]
    for name in names - {"click"}:  # which is running the command
        assert [name, metadata.version(name)] in reported


@pytest.mark.parametrize(("library", "status"), [("numba", 1), ("numpy", 1), ("openpyxl", 0)])
def test_a_broken_library_is_named_with_its_error(library, status, tmp_path):
    (tmp_path / f"{library}.py").write_text("raise OSError('a file is damaged')")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    command = [sys.executable, "-m", "qutsparse", "doctor"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert f"{library:<15}cannot be imported: a file is damaged" in done.stdout
    assert f"pip install --force-reinstall {library}" in done.stdout
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)


def test_the_state_of_the_kernel_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(jit, "cache_root", lambda: tmp_path)
    assert f"{tmp_path} (empty" in doctor()
    (tmp_path / "losses").mkdir()
    (tmp_path / "losses" / "value.nbc").touch()
    assert f"{tmp_path} (1 compiled)" in doctor()
    monkeypatch.setattr(jit, "cache_root", lambda: None)
    assert "Set NUMBA_CACHE_DIR" in doctor()
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert "Unset NUMBA_DISABLE_JIT" in doctor()


def test_a_blas_that_cannot_be_limited(monkeypatch):
    monkeypatch.setattr(threadpoolctl, "threadpool_info", list)
    assert "give BLAS one thread" in doctor()


def test_no_r(fresh_probe, monkeypatch):
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.setenv("PATH", "")
    assert "R was not found.\n  remedy       Install R" in doctor()


def test_bad_r_home(fresh_probe, monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    assert f"R_HOME is set to '{tmp_path}'" in doctor()


def test_no_rpy2(needs_r, fresh_probe, monkeypatch):
    monkeypatch.setattr(module, "find_spec", lambda name: None)
    assert "pip install" in probe().fault.remedy


def test_no_glmnet(needs_r, fresh_probe, monkeypatch):
    monkeypatch.setattr(module, "_TRIAL", module._TRIAL.replace("glmnet", "absent"))
    assert 'install.packages("glmnet")' in doctor()


def test_an_r_that_aborts_takes_only_the_probe_with_it(needs_r, fresh_probe, monkeypatch):
    crash = "import os; os.write(2, b'cannot open libR.so'); os._exit(134)"
    monkeypatch.setattr(module, "_TRIAL", crash)
    assert probe().fault.problem == "rpy2 could not start R: cannot open libR.so."


def test_an_old_cpp_runtime_is_explained():
    fault = explain_failure("OSError: libstdc++.so.6: version `CXXABI_1.3.15' not found")
    assert "conda environment" in fault.remedy


def test_without_r_the_package_fits_and_writes_rds(tmp_path):
    code = """
import sys, numpy as np, qutsparse as qs
X = np.random.default_rng(0).normal(size=(30, 5))
qs.r.write_rds(qs.SparseLinear(X[:, 0] + X[:, 1] / 9, X).fit(), sys.argv[1])
try:
    qs.r.attach()
except qs.r.RUnavailableError as error:
    print(error, "rpy2" in sys.modules)
"""
    env = {name: value for name, value in os.environ.items() if name != "R_HOME"} | {"PATH": ""}
    command = [sys.executable, "-c", code, tmp_path / "fit.rds"]
    output = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    assert output.startswith("R was not found.")
    assert output.endswith("False\n")
    assert (tmp_path / "fit.rds").stat().st_size > 0
