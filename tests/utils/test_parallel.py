import threading

import pytest

from minerisk.utils.parallel import Crew, checkpoint


def test_jobs_run_side_by_side_and_come_back_in_order():
    both = threading.Barrier(2, timeout=60)

    def job(index):
        both.wait()
        return index**2

    with Crew(2) as crew:
        assert crew.map(job, 6) == [0, 1, 4, 9, 16, 25]


def test_ctrl_c_stops_the_other_threads():
    both, stopped = threading.Barrier(2, timeout=60), threading.Event()

    def job(index):
        both.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        try:
            for _ in range(60_000):
                checkpoint()
                stopped.wait(0.001)
        finally:
            stopped.set()

    caller = threading.current_thread()
    with pytest.raises(KeyboardInterrupt), Crew(2) as crew:
        crew.map(job, 2)
    assert stopped.wait(30)


def test_an_error_in_another_thread_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def job(index):
        both.wait()
        return 1 / (threading.current_thread() is caller)

    with pytest.raises(ZeroDivisionError), Crew(2) as crew:
        crew.map(job, 2)
