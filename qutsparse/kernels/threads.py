"""Run kernels on plain threads, with BLAS held to one thread each.

Kernels release the GIL and never use Numba's threading layers, so fits survive a fork and can
run from several Python threads at once. No task outlives the call that started it.

The caller and its workers share only locks and queues that are written in C. `ThreadPoolExecutor`
and `Thread.start` take locks in Python code, where Ctrl-C can leave one held and hang the process.
"""

import _thread
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

from ..errors import setting

Item = TypeVar("Item")
Result = TypeVar("Result")

# A pass over fewer values than this ends before another thread has started.
_WORK_PER_THREAD = 1 << 20
_worker = threading.local()
_allowed = ContextVar("threads", default=1)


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


def spare_threads() -> int:
    """The threads that a pass over the features may use. Within a worker that is 1."""
    return _allowed.get()


@contextmanager
def on_threads(n_jobs: int | None) -> Iterator[None]:
    """Share the passes over the features between threads, with BLAS held to one each."""
    with setting(_allowed, thread_count(n_jobs)), serial_blas():
        yield


@cache
def _blas() -> Any:
    import scipy.linalg.cython_blas  # noqa: F401  (loads the BLAS that Numba calls)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """The fits in progress, so that the last one out restores the caller's setting."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users: set[object] = set()
        self.original: Any = None


_limit = _BlasLimit()
if hasattr(os, "register_at_fork"):
    # OpenBLAS stops its threads at a fork, and hangs if their number changes at that moment.
    os.register_at_fork(
        before=lambda: _limit.lock.acquire(),
        after_in_parent=lambda: _limit.lock.release(),
        after_in_child=lambda: _BlasLimit.__init__(_limit),
    )


def _release_control() -> None:
    """From threadpoolctl 3.8, other threads cannot set a limit until this one has left a block."""
    with _blas().limit():
        pass


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, so that its threads do not multiply ours. It may be nested."""
    user = object()
    try:
        with _limit.lock:
            if not _limit.users:
                # Noted before any change and kept until restored, so that Ctrl-C cannot lose it.
                _limit.original = _limit.original or _blas().limit()
                _blas().limit(limits=1)
                _release_control()
            _limit.users.add(user)
        yield
    finally:
        with _limit.lock:
            _limit.users.discard(user)
            if _limit.original and not _limit.users:
                _limit.original.restore_original_limits()
                _limit.original = None
                _release_control()


def in_parts(task: Callable[[slice], Result], count: int, work: int, threads: int) -> list[Result]:
    """Run `task` on consecutive slices of `range(count)`, on threads if `work` is large enough."""
    step = -(-count // max(1, min(threads, work // _WORK_PER_THREAD))) or 1
    return thread_map(task, [slice(k, k + step) for k in range(0, count, step)], threads)


def thread_map(
    task: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    done: Callable[[], object] = lambda: None,
) -> list[Result]:
    """`[task(item) for item in items]` on threads, calling `done` after each.

    An error or Ctrl-C drops the tasks that have not started and waits for the rest, so keep each
    one short, or have it call `stop_if_abandoned` often.
    """
    items = list(items)
    crew = _Crew(task, items, min(threads, len(items)))
    results = []
    with serial_blas():
        try:
            for result in crew.results() if len(crew.busy) > 1 else map(task, items):
                results.append(result)
                done()
        except BaseException:
            crew.abandoned = True
            raise
        finally:
            crew.wait()
    return results


def stop_if_abandoned() -> None:
    """End a task of `thread_map` whose caller has stopped. Only the main thread hears Ctrl-C."""
    if (crew := getattr(_worker, "crew", None)) and crew.abandoned:
        raise KeyboardInterrupt


class _Crew:
    """Threads that take items from one queue. Each holds its `busy` lock while it works."""

    def __init__(self, task: Callable[[Any], Any], items: list[Any], threads: int) -> None:
        self.task = task
        self.abandoned = False
        self.waiting = deque(enumerate(items))
        self.finished: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()
        self.busy = [threading.Lock() for _ in range(threads)]

    def results(self) -> Iterator[Any]:
        """Start the threads, and give each result or raise its error in the order of the items."""
        count = len(self.waiting)
        for busy in self.busy:
            _thread.start_new_thread(self._work, (busy,))
        early: dict[int, tuple[Any, BaseException | None]] = {}
        for wanted in range(count):
            while wanted not in early:
                place, result, error = self.finished.get()
                early[place] = result, error
            result, error = early.pop(wanted)
            if error is not None:
                raise error
            yield result

    def wait(self) -> None:
        """Once the items are done or abandoned, return when no task is running."""
        for busy in self.busy:
            with busy:
                pass

    def _work(self, busy: threading.Lock) -> None:
        _worker.crew = self
        with busy, suppress(IndexError):
            while not self.abandoned:
                place, item = self.waiting.popleft()
                try:
                    self.finished.put((place, self.task(item), None))
                except BaseException as error:
                    self.finished.put((place, None, error))
