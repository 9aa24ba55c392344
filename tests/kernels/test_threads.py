"""The thread pool: order, errors, and Ctrl-C at any moment."""

import itertools
import sys
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import qutsparse as qs
from qutsparse.baselines.lasso_zero import basis_pursuit
from qutsparse.kernels.threads import stop_if_abandoned, thread_map


def interrupted_at(moment, action):
    """Press Ctrl-C at the `moment`-th place where Python can hear it, if `action` has so many."""
    places = itertools.count()

    def hear(frame, event, arg):
        if event in ("call", "c_return") and next(places) == moment:
            raise KeyboardInterrupt

    try:
        sys.setprofile(hear)
        action()
        sys.setprofile(None)
    except KeyboardInterrupt:
        pass  # raising removes the hook
    return next(places) > moment


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_keep_their_order_and_the_caller_counts_them(threads):
    def square(k):
        time.sleep(0.001 * (k % 3 == 0))
        return k * k

    callers = []
    found = thread_map(square, range(20), threads, lambda: callers.append(threading.get_ident()))
    assert found == [k * k for k in range(20)]
    assert callers == [threading.get_ident()] * 20
    assert thread_map(square, [], threads) == []


def test_the_first_items_error_is_raised_even_if_a_later_one_fails_sooner():
    later_failed = threading.Event()

    def fail(k):
        if k == 0:
            later_failed.wait()
        if k == 2:
            later_failed.set()
        raise ValueError(f"item {k}")

    with pytest.raises(ValueError, match="item 0"):
        thread_map(fail, range(3), 2)


def pursuit():
    basis_pursuit(np.eye(2), np.ones(2), np.arange(2))


def fit(model=qs.SparseLinear, solver=None, **options):
    X = np.random.default_rng(0).standard_normal((30, 5))
    more = {"solver": solver} if solver else {}
    return lambda: model(X[:, 0] + X[:, 1] ** 2, X, **options).fit(lam=1.0, n_jobs=1, **more)


@pytest.mark.parametrize(
    "work",
    [
        stop_if_abandoned,
        pursuit,
        fit(qs.SparseNetwork, method="paper"),
        *(fit(solver=solver) for solver in ("coordinate", "fista", "adaptive_ridge")),
    ],
)
def test_an_error_ends_the_running_tasks_and_drops_the_rest(work):
    started, unheeding, other_started = [], [], threading.Event()

    def task(k):
        started.append(k)
        if k == 0:
            other_started.wait()
            raise ValueError("first")
        other_started.set()
        for _ in range(3000):
            work()
            time.sleep(0.01)
        unheeding.append(k)

    with pytest.raises(ValueError, match="first"):
        thread_map(task, range(1000), 2)
    assert set(started) <= {0, 1, 2}
    assert not unheeding


def test_ctrl_c_at_any_moment_returns_and_leaves_no_task_running():
    running, left_running, blas_after = set(), [], []

    def task(k):
        running.add(k)
        time.sleep(0.001)
        running.remove(k)

    def try_every_moment():
        for moment in itertools.count():
            heard = interrupted_at(moment, lambda: thread_map(task, range(6), 2))
            left_running.append(len(running))
            if not heard:
                blas_after.append(threadpool_info())
                break

    # On a thread of its own, so that a deadlock fails this test and not the whole run.
    caller = threading.Thread(target=try_every_moment, daemon=True)
    thread_map(task, range(6), 2)
    with threadpool_limits(2):
        before = threadpool_info()
        caller.start()
        caller.join(timeout=120)
    assert blas_after == [before]
    assert len(left_running) > 10
    assert not any(left_running)
