import threading
from concurrent.futures import CancelledError

import pytest

from minerisk.utils.parallel import CancellablePool, raise_if_cancelled


def test_jobs_run_side_by_side_and_come_back_in_order():
    both = threading.Barrier(2, timeout=60)

    def job(index):
        both.wait()
        return index**2

    with CancellablePool(2) as pool:
        assert pool.run_batch(job, 6) == [0, 1, 4, 9, 16, 25]


def test_ctrl_c_stops_the_other_threads():
    both, stopped = threading.Barrier(2, timeout=60), threading.Event()

    def job(index):
        both.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        try:
            for _ in range(60_000):
                raise_if_cancelled()
                stopped.wait(0.001)
        finally:
            stopped.set()

    caller = threading.current_thread()
    with pytest.raises(KeyboardInterrupt), CancellablePool(2) as pool:
        pool.run_batch(job, 2)
    assert stopped.wait(30)


def test_an_error_in_another_thread_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def job(index):
        both.wait()
        return 1 / (threading.current_thread() is caller)

    with pytest.raises(ZeroDivisionError), CancellablePool(2) as pool:
        pool.run_batch(job, 2)


def test_a_pool_inside_a_cancelled_job_stops_too():
    started, release = threading.Event(), threading.Event()

    def job():
        started.set()
        release.wait(60)
        with CancellablePool(2) as nested:
            return nested.run_batch(str, 4)

    with pytest.raises(KeyboardInterrupt), CancellablePool(1) as pool:
        running, waiting = pool.submit(job), pool.submit(job)
        started.wait(60)
        raise KeyboardInterrupt
    release.set()
    assert isinstance(running.exception(60), CancelledError)
    assert waiting.cancelled()
