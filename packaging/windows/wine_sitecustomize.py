"""Makes up for ways in which Wine 8 differs from Windows. Only the tests' Python runs this."""

import _winapi
import socket
import time
from contextlib import nullcontext
from functools import partial
from threading import RLock

# Windows' clock ticks 64 times a second, and Wine's may tick at every reading. dask waits for five
# equal readings, and so would wait for ever. A partial, like a built-in, never becomes a method.
time.time = partial(lambda exact: exact() * 64 // 1 / 64, time.time)

# Wine lacks this function. Without it, shutil copies a file by reading and writing.
del _winapi.CopyFile2

_send, _sending = socket.socket.send, RLock()


def _send_in_turn(self: socket.socket, *arguments: object) -> int:
    """Wine calls a non-blocking socket full while another thread is sending on it.

    asyncio then drops the byte that wakes its loop, and a test's client waits for ever.
    """
    with nullcontext() if self.getblocking() else _sending:
        return _send(self, *arguments)


socket.socket.send = _send_in_turn
