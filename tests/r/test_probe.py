import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from qutsparse.cli import main
from qutsparse.r import probe as module
from qutsparse.r.probe import explain_failure, probe


@pytest.fixture
def fresh():
    """Forget what the probe found, before and after."""
    probe.cache_clear()
    yield
    probe.cache_clear()


def doctor():
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_doctor_reports_a_working_installation(needs_r):
    report = doctor()
    for subject in ("numba", "Threads", "BLAS", "Kernel cache", "rpy2", probe().home, "glmnet"):
        assert subject in report
    assert "remedy" not in report


def test_no_r(fresh, monkeypatch):
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.setenv("PATH", "")
    assert "R was not found.\n  remedy       Install R" in doctor()


def test_bad_r_home(fresh, monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    assert f"R_HOME is set to '{tmp_path}'" in doctor()


def test_no_rpy2(needs_r, fresh, monkeypatch):
    monkeypatch.setattr(module, "find_spec", lambda name: None)
    assert "pip install" in probe().fault.remedy


def test_no_glmnet(needs_r, fresh, monkeypatch):
    monkeypatch.setattr(module, "_TRIAL", module._TRIAL.replace("glmnet", "absent"))
    assert 'install.packages("glmnet")' in doctor()


def test_an_r_that_aborts_takes_only_the_probe_with_it(needs_r, fresh, monkeypatch):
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
