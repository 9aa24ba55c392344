"""The kernels under caches, forks, threads and interruptions."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import qutsparse as qs
from qutsparse.kernels.threads import available_cores, thread_count

METHODS = ("calibrated", "paper")
DATA = """
import numpy as np, qutsparse as qs
X = np.random.default_rng(0).integers(0, 9, (120, 30))
y = abs(X[:, 0] - X[:, 1]) + X[:, 2] + np.random.default_rng(1).standard_normal(120)
"""
TOY = {
    "__init__.py": "",
    "callee.py": "from qutsparse.kernels.jit import inner\n@inner\ndef number():\n    return 1\n",
    "caller.py": "from qutsparse.kernels.jit import kernel\nfrom .callee import number\n"
    "@kernel\ndef answer():\n    return number()\n",
}
ASK_TOY = "from toy.caller import answer; print(answer())"


def outcome_of(n_jobs, method="calibrated"):
    scope = {}
    exec(DATA, scope)
    res = qs.SparseNetwork(scope["y"], scope["X"], method=method).fit(n_jobs=n_jobs)
    return res.needles, res.lam, res.objective


def python(code, **options):
    command = [sys.executable, "-B", "-c", textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, source in TOY.items():
        (tmp_path / "toy" / name).write_text(source)
    return tmp_path


def test_a_second_process_compiles_nothing_whatever_the_arrays_layout():
    for method in METHODS:
        outcome_of(1, method)
    code = """
import json, sys
frozen = X.astype(float)
frozen.flags.writeable = False
for exog in (X, frozen, np.asfortranarray(frozen), X.astype("f4"), np.repeat(X, 2, 1)[:, ::2]):
    for method in ("calibrated", "paper"):
        qs.SparseNetwork(y, exog, method=method).fit(starts=2)
kernels = [m for name, m in sys.modules.items() if name.startswith("qutsparse.kernels.")]
print(json.dumps([len(f.signatures) for m in kernels for f in vars(m).values()
                  if hasattr(f, "signatures")]))
"""
    done = python(DATA + code)
    assert "compiling" not in done.stderr
    assert max(json.loads(done.stdout)) == 1


def test_editing_a_callee_takes_effect_in_the_next_process(toy):
    options = {"cwd": toy, "env": os.environ | {"NUMBA_CACHE_DIR": str(toy / "cache")}}
    first, second = python(ASK_TOY, **options), python(ASK_TOY, **options)
    assert (first.stdout, first.stderr.count("compiling")) == ("1\n", 1)
    assert (second.stdout, second.stderr) == ("1\n", "")
    (toy / "toy" / "callee.py").write_text(TOY["callee.py"].replace("1", "2"))
    assert python(ASK_TOY, **options).stdout == "2\n"


def test_kernels_run_when_no_folder_is_writable(toy):
    refuse = """
        import pathlib
        def refuse(*args, **options):
            raise PermissionError
        pathlib.Path.mkdir = refuse
    """
    done = python(textwrap.dedent(refuse) + ASK_TOY, cwd=toy)
    assert done.stdout == "1\n"
    assert "NUMBA_CACHE_DIR" in done.stderr


@pytest.mark.parametrize("method", METHODS)
def test_threads_change_nothing_and_may_fit_at_once(method):
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(outcome_of, [1, 2, -1, 64], [method] * 4))
    assert outcomes == [outcome_of(1, method)] * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_children_fit_after_their_parent():
    parent = outcome_of(2)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(outcome_of, [2, 2]).get(timeout=120) == [parent] * 2


def test_the_callers_blas_setting_is_restored_and_jobs_are_clamped():
    outcome_of(1)
    with threadpool_limits(2):
        before = threadpool_info()
        outcome_of(2)
        assert threadpool_info() == before
    assert thread_count(10_000) == thread_count(-1) == available_cores()
    assert thread_count(-10_000) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs SIGINT")
def test_ctrl_c_stops_a_fit_and_the_next_one_works():
    expected = outcome_of(1, "paper")
    code = f"""
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
model = qs.SparseNetwork(y, X, method="paper")
model.fit()
threading.Timer(0.5, os.kill, (os.getpid(), {int(signal.SIGINT)})).start()
try:
    qs.SparseNetwork(y, X, method="paper", hidden=(64, 64)).fit(starts=50_000)
except KeyboardInterrupt:
    print(repr(model.fit().objective))
"""
    assert float(python(DATA + code, timeout=120).stdout) == expected[2]


def test_nothing_is_p_by_p():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 200_000), dtype=np.float32)
    res = qs.SparseNetwork(X[:, 7] + 0.1 * rng.standard_normal(60), X).fit()
    assert res.needles[0] == "x8"


def test_a_fit_runs_as_plain_python_too():
    code = "print(qs.SparseLinear(y > 4, X[:, :3], family='binomial').fit(lam=3).objective)"
    plain = python(DATA + code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert float(plain.stdout) == pytest.approx(float(python(DATA + code).stdout))


def test_the_callers_own_cache_folder_is_left_alone():
    code = "import numba; qs.SparseLinear(y, X).fit(); print(repr(numba.config.CACHE_DIR))"
    assert python(DATA + code).stdout.strip() == repr(os.environ.get("NUMBA_CACHE_DIR", ""))
