"""Training or comparing in a process of its own.

The app then stays responsive, Cancel works in the middle of a fit, and the memory that the job
took goes back to the system.
"""

import logging
import signal
from contextlib import suppress
from multiprocessing.connection import Connection

from minerisk.messages import InputError, Message
from minerisk.workflow.comparison import compare
from minerisk.workflow.training import train


class _Warnings(logging.Handler):
    """Passes on the workflow's warnings, such as that a method will take hours."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(logging.WARNING)
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        for value in record.args or ():
            if isinstance(value, Message):
                self._pipe.send({"warning": value})


def work(pipe: Connection) -> None:
    """Send changes to the job's figures, then a model file, a comparison or a refusal."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle.
    logging.getLogger("minerisk").addHandler(_Warnings(pipe))

    def progress(message: Message, share: float) -> None:
        pipe.send({"message": message, "share": share})

    with pipe, suppress(EOFError, ConnectionError):  # The server has gone.
        pipe.send("ready")
        kind, upload, options = pipe.recv()
        try:
            if kind == "train":
                pipe.send(train(upload, progress=progress, **options).to_bytes())
            else:
                pipe.send(compare(upload, progress=progress, **options))
        except InputError as error:
            pipe.send(error)
