"""A clock for timing fits, which stands still while numba compiles or loads a solver."""

import threading
import time

from numba.core import event


class _Compiling(threading.local, event.Listener):  # type: ignore[misc]
    """Each thread's CPU seconds inside the compiler's lock, which may be taken again within."""

    depth, seconds = 0, 0.0

    def on_start(self, _: object) -> None:
        self.seconds -= 0 if self.depth else time.thread_time()
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
        self.seconds += 0 if self.depth else time.thread_time()


_compiling = _Compiling()
event.register("numba:compiler_lock", _compiling)


def fit_time() -> float:
    """This thread's CPU seconds, less those spent compiling."""
    return time.thread_time() - _compiling.seconds
