"""This computer's cores, for independent jobs that each use one."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

MOST_THREADS = 8


@contextmanager
def threads() -> Iterator[Executor]:
    """A pool that drops its waiting jobs, and waits for none, when its user stops."""
    from joblib import cpu_count  # It knows a container's share of the cores, but loads slowly.

    executor = ThreadPoolExecutor(min(cpu_count(), MOST_THREADS))
    with threadpool_limits(1):
        try:
            yield executor
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
