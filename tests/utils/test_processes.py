import multiprocessing
import os
import time

import pytest

from minerisk.utils.processes import worker_process


def test_work_runs_in_another_process():
    with worker_process() as pool:
        assert pool.submit(os.getpid).result() != os.getpid()


def test_an_interruption_does_not_wait_for_the_workers():
    before = multiprocessing.active_children()
    with pytest.raises(KeyboardInterrupt), worker_process() as pool:
        pool.submit(time.sleep, 3600)
        raise KeyboardInterrupt
    assert set(multiprocessing.active_children()) <= set(before)
