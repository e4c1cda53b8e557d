from numba.core.compiler_lock import global_compiler_lock

from minerisk.utils import fit_time


def test_time_in_the_compiler_is_not_counted(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(fit_time.time, "thread_time", lambda: now[0])
    start = fit_time.fit_time()
    now[0] += 1
    with global_compiler_lock:
        now[0] += 10
        with global_compiler_lock:
            now[0] += 20
    now[0] += 2
    assert round(fit_time.fit_time() - start) == 3
