"""Running independent fits on this computer's cores, or on a cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from minerisk.messages import InputError, Progress, say
from minerisk.utils.parallel import pool_on_all_cores, wait_for

T = TypeVar("T")
CONNECT_SECONDS = 10


def run_fits(
    jobs: Sequence[Callable[[], T]],
    progress: Progress | None,
    scheduler: str | None,
    timed: Callable[[int, float], None] | None = None,
) -> list[T]:
    """The jobs' results in order. Each runs on one core, so the cores change no result.

    `timed` is told the position and the seconds of each job that finishes.
    """

    def report(done: int) -> None:
        if progress:
            message = say("Fitting and testing: {done} of {total}", done=done, total=len(jobs))
            progress(message, done / len(jobs))

    with _cluster(scheduler) if scheduler else pool_on_all_cores() as executor:
        report(0)
        futures = {executor.submit(_run, job, bool(scheduler)): i for i, job in enumerate(jobs)}
        results: dict[int, T] = {}
        for done in wait_for(futures):
            for future in done:
                results[futures[future]], seconds = future.result()
                if timed:
                    timed(futures[future], seconds)
            report(len(results))
        return [results[index] for index in range(len(jobs))]


def _run(job: Callable[[], T], remote: bool) -> tuple[T, float]:
    if remote:
        threadpool_limits(1)
    start = time.thread_time()
    return job(), time.thread_time() - start


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    """Tasks carry their own data, so the scheduler can rerun those of a worker that is lost."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs the cluster extra: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError("No dask scheduler answers at {address}.", address=address) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                "The scheduler at {address} has no workers.", address=address
            ) from error
        yield client.get_executor(pure=False)
