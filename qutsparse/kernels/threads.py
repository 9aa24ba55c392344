"""Run kernels on plain threads, with BLAS held to one thread each.

Kernels release the GIL and never use Numba's threading layers, so fits survive a fork and can
run from several Python threads at once. No thread outlives the call that started it.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# A pass over fewer values than this ends before another thread has started.
_WORK_PER_THREAD = 1 << 20


@cache
def available_cores() -> int:
    """The cores that this process may use, after affinity and container quotas."""
    from joblib import cpu_count

    return int(cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """Threads to use: None and -1 mean all the cores, -2 all but one."""
    cores = available_cores()
    if n_jobs is None:
        return cores
    return max(1, min(cores, n_jobs if n_jobs > 0 else cores + 1 + n_jobs))


@cache
def _blas() -> Any:
    import scipy.linalg.cython_blas  # noqa: F401  (loads the BLAS that Numba calls)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """Counts the fits in progress, so that the last one out restores the caller's setting."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limiter: Any = None


_limit = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _BlasLimit.__init__(_limit))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, so that its threads do not multiply ours. It may be nested."""
    with _limit.lock:
        if _limit.users == 0:
            _limit.limiter = _blas().limit(limits=1)
        _limit.users += 1
    try:
        yield
    finally:
        with _limit.lock:
            _limit.users -= 1
            if _limit.users == 0:
                _limit.limiter.restore_original_limits()


def in_parts(task: Callable[[slice], Result], count: int, work: int, threads: int) -> list[Result]:
    """`task` on consecutive slices of `range(count)`, at once if the `work` is worth a thread."""
    step = -(-count // max(1, min(threads, work // _WORK_PER_THREAD))) or 1
    return thread_map(task, [slice(k, k + step) for k in range(0, count, step)], threads)


def thread_map(
    task: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    done: Callable[[], object] = lambda: None,
    stopped: threading.Event | None = None,
) -> list[Result]:
    """`[task(item) for item in items]` on threads, calling `done` after each.

    Ctrl-C drops the tasks that have not started and waits for the rest, so keep each one short,
    or have it watch `stopped`, which is then set.
    """
    items = list(items)
    results = []
    with serial_blas():
        pool = ThreadPoolExecutor(threads) if min(threads, len(items)) > 1 else None
        try:
            for result in pool.map(task, items) if pool else map(task, items):
                results.append(result)
                done()
        except BaseException:
            if stopped:
                stopped.set()
            raise
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)
    return results
