"""Sharing tasks among workers, and replacing those that hang, crash or are stopped."""

import os
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Self

from faketrace.base.inputs import OnFrame
from faketrace.base.parallel import cores
from faketrace.errors import FaketraceError, OptionError, WorkerError
from faketrace.workers.worker import Ended, File, Worker

_MAX_CRASHES = 2  # the first may have been a kill from outside
_MAX_FALSE_STARTS = 3


class Stopped(FaketraceError):
    """The task is no longer wanted."""


class Pool:
    """Up to `size` workers, started as they are needed. Thread-safe.

    Each calls `load` once, for its models. That and the tasks must survive pickling, as a `partial`
    of a module's function does.
    """

    def __init__(self, load: Callable[[], object], size: int, timeout_s: float) -> None:
        if not timeout_s > 0:
            raise OptionError("the timeout must be more than 0 s")
        self.size, self._load, self._timeout_s = size, load, timeout_s
        self.losses: Counter[str] = Counter(crashed=0, failed=0, stopped=0)
        """The workers that were given up, by cause."""
        self._is_closed = False
        self._begin()
        _POOLS.add(self)

    def _begin(self) -> None:
        self._lock, self._places = threading.RLock(), threading.Semaphore(self.size)
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._finalizer = weakref.finalize(self, _dismiss, self._idle, self._busy)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Tasks that are running raise `Stopped`."""
        with self._lock:
            self._is_closed = True
            self._finalizer()

    def start(self, count: int) -> None:
        """Have this many, without waiting for them, so that they load side by side."""
        with self._lock:
            while len(self._idle) + len(self._busy) < min(count, self.size):
                self._idle.insert(0, Worker(self._load))

    def run[Out](
        self,
        task: Callable[..., Out],
        files: Sequence[File | None] = (),
        on_frame: OnFrame | None = None,
        stop: threading.Event | None = None,
    ) -> Out:
        """What `task(models, on_frame, *files)` returns in a worker.

        Each call of `on_frame` there counts as progress. Raises `WorkerError` if the task hangs or
        crashes, `Stopped` once `stop` is set, and any `FaketraceError` of the task or of loading.
        """

        def check() -> None:
            if self._is_closed or (stop and stop.is_set()):
                raise Stopped("the work was stopped, or its workers were closed")

        crashes = false_starts = 0
        with self._places:
            while True:
                with self._lock:
                    check()
                    worker = self._take()
                cause = "stopped"
                try:
                    return worker.run(task, files, on_frame, self._timeout_s, check)
                except WorkerError:
                    cause = "failed"
                    raise
                except Ended as ended:
                    cause = "crashed"
                    check()
                    crashes += worker.has_begun
                    false_starts += not worker.has_begun
                    if crashes == _MAX_CRASHES:
                        message = (
                            f"the work crashed or ran out of memory, twice (exit code {ended})"
                        )
                        raise WorkerError(message) from None
                    if false_starts == _MAX_FALSE_STARTS:
                        message = f"the workers ended while they loaded (exit code {ended})"
                        raise WorkerError(message) from None
                finally:
                    self._give_back(worker, cause)

    def _take(self) -> Worker:
        while self._idle and not self._idle[-1].is_usable:
            self._idle.pop().close()
            self.losses["crashed"] += 1
        worker = self._idle.pop() if self._idle else Worker(self._load)
        self._busy.add(worker)
        return worker

    def _give_back(self, worker: Worker, cause: str) -> None:
        with self._lock:
            self._busy.discard(worker)
            if worker.is_usable and not self._is_closed:
                self._idle.append(worker)
                return
            self.losses[cause] += 1
        worker.close()

    def _after_fork(self) -> None:
        """Two processes that shared a worker would get each other's answers."""
        self._finalizer.detach()
        for worker in (*self._idle, *self._busy):
            worker.disown()
            _DISOWNED.append(worker)
        self._begin()


def pool_for_threads(load: Callable[[], object], timeout_s: float) -> Pool:
    """A worker for each core, and two at least, so that a hung file holds up no other thread."""
    return Pool(load, max(2, cores()), timeout_s)


def _dismiss(idle: list[Worker], busy: set[Worker]) -> None:
    for worker in (*idle, *busy):
        worker.kill()
    while idle:
        idle.pop().close()


def _after_fork() -> None:
    for pool in _POOLS:
        pool._after_fork()


_POOLS: weakref.WeakSet[Pool] = weakref.WeakSet()
_DISOWNED: list[Worker] = []  # closing their pipes would wait for threads that a fork lacks
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
