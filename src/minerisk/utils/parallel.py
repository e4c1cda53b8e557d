"""A thread pool whose jobs all stop soon after Ctrl-C or an error."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

MOST_THREADS = 8

_Result = TypeVar("_Result")
_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)
_POLL_SECONDS = 0.2  # On Windows, Ctrl-C does not interrupt a wait that has no timeout.


def raise_if_cancelled() -> None:
    """Raise if this thread's pool has been left. Long computations call this now and then."""
    if (cancelled := _cancelled.get()) and cancelled.is_set():
        raise CancelledError


def wait_for(futures: Iterable[Future[Any]]) -> Iterator[set[Future[Any]]]:
    """Yield those newly finished, several times a second. Raise the first error at once."""
    running = set(futures)
    while running:
        raise_if_cancelled()
        done, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
        for future in done:
            future.result()
        yield done


class CancellablePool(ThreadPoolExecutor):
    """Leaving its `with` block drops waiting jobs, and stops others at `raise_if_cancelled`."""

    def __init__(self, size: int) -> None:
        self._size, self._cancelled = size, threading.Event()
        super().__init__(size, initializer=_cancelled.set, initargs=(self._cancelled,))

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._cancelled.set()
        # After Ctrl-C, do not wait for a thread inside another library's long call.
        self.shutdown(wait=kind is None, cancel_futures=True)

    def run_batch(self, job: Callable[[int], _Result], count: int) -> list[_Result]:
        """job(0) to job(count - 1), in order. For short jobs: the caller is one of the threads."""
        results: dict[int, _Result] = {}
        queue = iter(range(count))

        def work() -> None:
            for index in queue:
                raise_if_cancelled()
                results[index] = job(index)

        others = [self.submit(work) for _ in range(min(self._size, count) - 1)]
        work()
        list(wait_for(others))
        return [results[index] for index in range(count)]


def usable_cores() -> int:
    """The cores that this process may run on, up to ``MOST_THREADS``."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


@contextmanager
def pool_on_all_cores() -> Iterator[CancellablePool]:
    """Each job gets one core, BLAS included, so the number of cores changes no result."""
    with threadpool_limits(1), CancellablePool(usable_cores()) as pool:
        yield pool
