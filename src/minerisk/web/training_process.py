"""Training in a process of its own.

The app then stays responsive, Cancel works in the middle of a fit, and the memory that training
took goes back to the system.
"""

import logging
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import PurePath
from threading import Lock, Thread
from typing import Any, Literal

from minerisk.messages import InputError, Message, say
from minerisk.tables.table import Upload
from minerisk.workflow.model import Model
from minerisk.workflow.persistence.load import load
from minerisk.workflow.training import train


@dataclass
class Run:
    table_key: str
    table_name: str
    process: BaseProcess
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    message: Message = field(default_factory=lambda: say("Starting…"))
    share: float = 0.0
    warning: Message | None = None
    model_key: str | None = None


class Trainer:
    """Runs one training at a time. ``keep`` takes a model's name, itself and its size."""

    def __init__(self, keep: Callable[[str, Model, int], str]) -> None:
        self.run: Run | None = None
        self._keep = keep
        self._lock = Lock()

    @property
    def busy(self) -> bool:
        return self.run is not None and self.run.state == "running"

    def start(self, table_key: str, upload: Upload, options: dict[str, Any]) -> None:
        with self._lock:
            if self.run and self.busy:
                raise InputError(
                    "A model is already being trained on {table}. Wait for it, or cancel it "
                    "from the start page.",
                    table=self.run.table_name,
                )
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs,), daemon=True)
            process.start()
            theirs.close()
            self.run = Run(table_key, upload.name, process)
            Thread(target=self._follow, args=(self.run, ours, upload, options), daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            if self.run and self.busy:
                self.run.message, self.run.state = say("Training was cancelled."), "cancelled"
                self.run.process.kill()

    def _follow(self, run: Run, pipe: Connection, upload: Upload, options: dict[str, Any]) -> None:
        failure = say(
            "Training stopped unexpectedly, perhaps for lack of memory. Try again, or with a "
            "smaller table."
        )
        try:
            with pipe, suppress(EOFError, OSError):
                pipe.send((upload, options))
                while isinstance(news := pipe.recv(), dict):
                    self._update(run, news)
                self._finish(run, Upload(PurePath(upload.name).stem + ".model", news))
        except InputError as error:
            failure = error.message
        finally:
            self._update(run, {"message": failure, "state": "failed"})
            run.process.join()

    def _update(self, run: Run, news: dict[str, object]) -> None:
        with self._lock:
            if run.state == "running":
                vars(run).update(news)

    def _finish(self, run: Run, file: Upload) -> None:
        model = load(file)
        with self._lock:
            if run.state == "running":
                run.model_key = self._keep(file.name, model, len(file.data))
                run.share, run.state = 1.0, "done"


class _Warnings(logging.Handler):
    """Passes on the workflow's warnings, such as that a method will take hours."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(logging.WARNING)
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        for value in record.args or ():
            if isinstance(value, Message):
                self._pipe.send({"warning": value})


def _work(pipe: Connection) -> None:
    """Send news for the fields of a Run and then, if all goes well, the model file's bytes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle.
    logging.getLogger("minerisk").addHandler(_Warnings(pipe))

    def progress(message: Message, share: float) -> None:
        pipe.send({"message": message, "share": share})

    with pipe, suppress(EOFError, ConnectionError):  # The server has gone.
        upload, options = pipe.recv()
        try:
            pipe.send(train(upload, progress=progress, **options).to_bytes())
        except InputError as error:
            pipe.send({"message": error.message, "state": "failed"})
