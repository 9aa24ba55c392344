import subprocess
import sys
import threading

from qutsparse.kernels.threads import _blas, serial_blas

FORKING = """
import os, threading, numpy as np, qutsparse as qs
X = np.random.default_rng(0).standard_normal((200, 600))
def work():
    for _ in range(3):
        res = qs.SparseNetwork(X[:, 0] + X[:, 1] ** 2, X, unpenalized=[5, 6]).fit(draws=200)
        res.predict(X), res.predict(X, average=True), res.findings
    print("finished")
thread = threading.Thread(target=work)
thread.start()
while thread.is_alive():
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)
    thread.join(0.02)
"""


def test_a_fit_finishes_while_another_thread_forks():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, timeout=600)
    assert b"finished" in done.stdout


def test_any_thread_can_set_the_limit_and_any_other_restore_it():
    def counts():
        return [own["num_threads"] for own in _blas().info()]

    def elsewhere(task):
        (thread := threading.Thread(target=task)).start()
        thread.join()

    with serial_blas():
        pass
    before, limit = counts(), serial_blas()
    elsewhere(limit.__enter__)
    during = counts()
    limit.__exit__(None, None, None)
    assert during == [1] * len(before)
    assert counts() == before
