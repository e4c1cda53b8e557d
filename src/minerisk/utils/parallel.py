"""Threads that share a batch of jobs, and all stop soon after Ctrl-C or an error in one."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Self, TypeVar

_Result = TypeVar("_Result")
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
_POLL_SECONDS = 0.1  # On Windows, Ctrl-C does not interrupt a wait that has no timeout.


def checkpoint() -> None:
    """Raise if this thread's crew has stopped. Long computations call this between slices."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise CancelledError


class Crew:
    """The calling thread, which alone hears Ctrl-C, and `size - 1` more."""

    def __init__(self, size: int) -> None:
        self._others = size - 1
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(max(1, size - 1), initializer=self._enlist)

    def _enlist(self) -> None:
        _stop.set(self._stop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._stop.set()
        # After Ctrl-C, do not wait for a thread inside another library's long call.
        self._pool.shutdown(wait=kind is None)

    def map(self, job: Callable[[int], _Result], count: int) -> list[_Result]:
        """The results of job(0) to job(count - 1), in that order whoever ran them."""
        results: dict[int, _Result] = {}
        queue = iter(range(count))

        def work() -> None:
            for index in queue:
                checkpoint()
                results[index] = job(index)

        running = {self._pool.submit(work) for _ in range(min(self._others, count - 1))}
        work()
        while running:
            done, running = wait(running, _POLL_SECONDS)
            for future in done:
                future.result()
        return [results[index] for index in range(count)]
