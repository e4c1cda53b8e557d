"""How often minerisk's own processes search for garbage."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Importing and compiling make many objects and little garbage. None is sought on exit."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
